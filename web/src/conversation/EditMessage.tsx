// Sends an earlier message again, changed: in place of all that followed it, or in a fork.

import { type FormEvent, type ReactNode, useId, useState } from "react";
import { changeDraft, extendDraft, useDraft } from "../composer/drafts.ts";
import { useConnection } from "../state/connection.ts";
import { useSession } from "../state/sessions.ts";
import { closeOverlay, type Overlay, openSession, showOverlay } from "../state/view.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { matchesKeys } from "../ui/keys.ts";
import { notify, reportFailure } from "../ui/notices.ts";
import { Switch } from "../ui/Switch.tsx";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { turnsOf } from "./turns.ts";

const UNDO = "Also take back what edits and commands have changed since";

function putCaretAtEnd(field: HTMLTextAreaElement | null): void {
  field?.setSelectionRange(field.value.length, field.value.length);
}

export function EditMessage({ session, seq, ...message }: Extract<Overlay, { type: "edit" }>): ReactNode {
  const connection = useConnection();
  const id = useId();
  const draftKey = `${connection.keyOf(session)}:${seq}`;
  const saved = useDraft(draftKey).text;
  const [text, setText] = useState(saved || message.text);
  const [undo, setUndo] = useState(false);
  const { busy, error, run } = useTask();
  const running = useSession(session)?.activity !== "idle";
  const ready = !busy && (text.trim() !== "" || message.images.length > 0);

  const rewind = async () => {
    await connection.call("session.rewind", { session, before: seq, undo_edits: undo, stop: true });
    return session;
  };
  const fork = async () => {
    const copy = await connection.call("session.fork", { session, before: seq, retitle: true });
    connection.sessions.note(copy);
    return copy.id;
  };
  const send = (branch: () => Promise<string>) =>
    ready &&
    run(async () => {
      const images = await turnsOf(connection, session).readImages(message.images);
      const target = await branch();
      openSession(target, null, connection.id);
      const { prompt } = turnsOf(connection, target);
      await prompt({ text, images }).catch((error: unknown) => {
        extendDraft(connection.keyOf(target), { text, images });
        reportFailure(error);
      });
      changeDraft(draftKey, { text: "" });
    });
  const type = ({ currentTarget: { value } }: FormEvent<HTMLTextAreaElement>) => {
    setText(value);
    changeDraft(draftKey, { text: value });
  };

  // The saved text is for a window that closes meanwhile. One that the person gives up does not come back unasked.
  const abandon = () => {
    closeOverlay();
    changeDraft(draftKey, { text: "" });
    if (text === message.text || busy) return;
    const run = () => {
      changeDraft(draftKey, { text });
      showOverlay({ ...message, session, seq, computer: connection.id });
    };
    notify("Discarded your edit.", { label: "Undo", run });
  };

  const footer = (
    <>
      <Button disabled={!ready || undo} onClick={() => send(fork)}>
        Send in a fork
      </Button>
      <Button variant="primary" keys="mod+enter" disabled={!ready} onClick={() => send(rewind)}>
        Send from here
      </Button>
    </>
  );
  return (
    <Dialog title="Edit message" size="medium" onClose={abandon} cancel="Cancel" footer={footer}>
      <p className="faint">
        Sending from here {running && "stops the running turn and "}takes back all that followed this message. A fork
        keeps both.
      </p>
      <textarea
        ref={putCaretAtEnd}
        className="input"
        aria-label="Edited message"
        rows={7}
        value={text}
        onChange={type}
        onKeyDown={(event) => matchesKeys(event, "mod+enter") && send(rewind)}
      />
      <div className="switch-line">
        <Switch id={id} label={UNDO} checked={undo} onChange={setUndo} />
        <label htmlFor={id}>{UNDO}</label>
      </div>
      {error !== undefined && <Failure title="Nothing was sent" error={error} />}
    </Dialog>
  );
}
