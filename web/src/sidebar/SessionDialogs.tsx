import type { SessionInfo } from "@horon/sdk";
import { type FormEvent, type ReactNode, useId, useState } from "react";
import { useDraft } from "../composer/drafts.ts";
import { client, useQuery } from "../state/client.ts";
import { useHome } from "../state/home.ts";
import { noteSession, titleOf } from "../state/sessions.ts";
import { closeOverlay } from "../state/view.ts";
import { withTilde } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Field } from "../ui/Field.tsx";
import { Losses } from "../ui/Losses.tsx";
import { messageOf } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";

export function RenameSession({ session }: { session: SessionInfo }): ReactNode {
  const form = useId();
  const [title, setTitle] = useState(titleOf(session));
  const [error, setError] = useState<string>();
  const rename = (event: FormEvent) => {
    event.preventDefault();
    client
      .call("session.update", { session: session.id, tags: { title: title.trim() || null } })
      .then(noteSession)
      .then(closeOverlay, (error: unknown) => setError(messageOf(error)));
  };
  const footer = (
    <>
      <Button onClick={closeOverlay}>Cancel</Button>
      <Button variant="primary" type="submit" form={form}>
        Rename
      </Button>
    </>
  );
  return (
    <Dialog title="Rename session" onClose={closeOverlay} footer={footer}>
      <form id={form} onSubmit={rename}>
        <Field label="Title" value={title} error={error} onChange={({ target }) => setTitle(target.value)} />
      </form>
    </Dialog>
  );
}

export function DeleteSession({ session }: { session: SessionInfo }): ReactNode {
  const [error, setError] = useState<unknown>();
  const named = useQuery("session.losses", { session: session.id }, session.last_seq);
  const left = named.data?.worktree_left;
  const home = useHome();
  const draft = useDraft(session.id);
  const unsent = draft.text.trim() || draft.images.length > 0 ? [{ summary: "your unsent message", items: [] }] : [];
  const remove = () => client.call("session.delete", { session: session.id }).then(closeOverlay, setError);
  const footer = (
    <>
      <Button onClick={closeOverlay}>Cancel</Button>
      <Button variant="danger" disabled={!named.data && !named.error} onClick={remove}>
        Delete
      </Button>
    </>
  );
  return (
    <Dialog title="Delete this session?" onClose={closeOverlay} footer={footer}>
      <p>
        <strong>{titleOf(session)}</strong> is deleted. The project's files stay as they are.
        {left &&
          ` So do its worktree, at ${withTilde(left, home)}, and its branch: remove them from Changes first if you are done with them.`}
      </p>
      {named.data && <Losses title="Lost for good" losses={[...named.data.losses, ...unsent]} />}
      {named.error && <Failure title="Its contents could not be listed" error={named.error} onRetry={named.reload} />}
      {error !== undefined && <Failure title="It was not deleted" error={error} />}
    </Dialog>
  );
}
