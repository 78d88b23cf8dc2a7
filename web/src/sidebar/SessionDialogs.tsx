// The dialogs that rename a session and delete it.

import type { SessionInfo } from "@horon/sdk";
import { type ReactNode, useId, useState } from "react";
import { useDraft } from "../composer/drafts.ts";
import { useCall, useConnection, useHome } from "../state/connection.ts";
import { titleOf } from "../state/sessions.ts";
import { closeOverlay, showOverlay } from "../state/view.ts";
import { withTilde } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Field } from "../ui/Field.tsx";
import { Form } from "../ui/Form.tsx";
import { Losses } from "../ui/Losses.tsx";
import { messageOf, notify } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";
import { RemoveWorktree } from "../worktrees/RemoveWorktree.tsx";

export function RenameSession({ session }: { session: SessionInfo }): ReactNode {
  const { call, sessions } = useConnection();
  const form = useId();
  const [title, setTitle] = useState(titleOf(session));
  const [error, setError] = useState<string>();
  const rename = () =>
    call("session.update", { session: session.id, tags: { title: title.trim() || null } })
      .then(sessions.note)
      .then(closeOverlay, (error: unknown) => setError(messageOf(error)));
  const footer = (
    <Button variant="primary" type="submit" form={form}>
      Rename
    </Button>
  );
  return (
    <Dialog title="Rename session" onClose={closeOverlay} cancel="Cancel" footer={footer}>
      <Form id={form} onSubmit={rename}>
        <Field label="Title" value={title} error={error} onChange={({ target }) => setTitle(target.value)} />
      </Form>
    </Dialog>
  );
}

export function DeleteSession({ session }: { session: SessionInfo }): ReactNode {
  const { id, call, keyOf } = useConnection();
  const found = useCall("session.losses", { session: session.id });
  const left = found.data?.worktree_left;
  const home = useHome();
  const draft = useDraft(keyOf(session.id));
  const unsent = draft.text.trim() || draft.images.length > 0 ? [{ summary: "your unsent message", items: [] }] : [];
  const [removing, setRemoving] = useState(false);
  if (removing && session.worktree) {
    return <RemoveWorktree cwd={session.project} branch={session.worktree} onClose={() => setRemoving(false)} />;
  }
  const remove = async () => {
    await call("session.delete", { session: session.id });
    const run = () => showOverlay({ type: "worktrees", project: session.project, computer: id });
    if (left) notify("The session is deleted. Its worktree stays.", { label: "Worktrees", run });
  };
  return (
    <Confirm
      title="Delete this session?"
      action="Delete"
      failureTitle="It was not deleted"
      danger
      disabled={!found.data && !found.error}
      onConfirm={remove}
      onClose={closeOverlay}
    >
      <p>
        <strong>{titleOf(session)}</strong> is deleted. The project's files stay as they are.
        {left && ` So does its worktree, at ${withTilde(left, home)}, which you can merge or remove under Worktrees.`}
      </p>
      {left && session.worktree && (
        <div>
          <Button onClick={() => setRemoving(true)}>Remove the worktree first…</Button>
        </div>
      )}
      {found.data && <Losses title="Lost for good" losses={[...found.data.losses, ...unsent]} />}
      {found.error && <Failure title="Its contents could not be listed" error={found.error} onRetry={found.reload} />}
    </Confirm>
  );
}
