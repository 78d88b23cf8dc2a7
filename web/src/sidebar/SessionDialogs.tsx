import type { SessionInfo } from "@horon/sdk";
import { type FormEvent, type ReactNode, useId, useState } from "react";
import { client } from "../state/client.ts";
import { noteSession, titleOf } from "../state/sessions.ts";
import { closeOverlay } from "../state/view.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Field } from "../ui/Field.tsx";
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
  const remove = () => client.call("session.delete", { session: session.id }).then(closeOverlay, setError);
  const footer = (
    <>
      <Button onClick={closeOverlay}>Cancel</Button>
      <Button variant="danger" onClick={remove}>
        Delete
      </Button>
    </>
  );
  return (
    <Dialog title="Delete this session?" onClose={closeOverlay} footer={footer}>
      <p>
        <strong>{titleOf(session)}</strong> and its record of what was sent are removed for good.{" "}
        {session.activity !== "idle" && "Its running turn is stopped. "}
        The project's files stay as they are.
      </p>
      {error !== undefined && <Failure title="It was not deleted" error={error} />}
    </Dialog>
  );
}
