// The messages that wait for the running turn.

import type { QueuedPrompt } from "@horon/sdk";
import { CornerDownRight, ListEnd, Pencil, Play, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";
import { useLive } from "../conversation/live.ts";
import { useTurns } from "../conversation/turns.ts";
import { useConnection, useConnectionState } from "../state/connection.ts";
import { oneLine } from "../text/blanks.ts";
import { count } from "../text/format.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { isComposing, matchesKeys } from "../ui/keys.ts";
import { messageOf, notify, reportFailure } from "../ui/notices.ts";
import { touch } from "../ui/touch.ts";
import { useTask } from "../ui/useTask.ts";
import { extendDraft, focusComposer } from "./drafts.ts";
import { hold, type QueueEdit, reportUnlessGone, saveQueueEdit, stopHolding, useQueueEdit } from "./queueEdits.ts";
import { resourcesFor } from "./resources.ts";

export default function Queue({ session }: { session: string }): ReactNode {
  const connection = useConnection();
  const key = connection.keyOf(session);
  const queue = useLive(({ status }) => status.queue);
  const known = useLive((live) => live.ready && live.session === session);
  const running = useLive(({ status }) => status.phase !== null);
  const edit = useQueueEdit(key);
  const { busy, error, run, clear } = useTask();
  const close = () => {
    stopHolding(key);
    saveQueueEdit(key, undefined);
    clear();
    focusComposer();
  };
  const finish = ({ id }: QueuedPrompt, text: string | undefined) =>
    run(async () => {
      const resources = text === undefined ? [] : await resourcesFor(connection, session, text);
      const released = connection.call("queue.edit", { session, id, text, resources, hold_ms: 0 });
      await (text === undefined ? released.catch(reportUnlessGone) : released);
      close();
    });
  const orphan = known && !busy && edit && !queue.some(({ id }) => id === edit.id) ? edit : undefined;
  useEffect(() => {
    if (!orphan) return;
    extendDraft(key, orphan);
    close();
    notify("The message left the queue before your edit was saved. What you typed is in the composer.");
  });

  if (queue.length === 0) return null;
  return (
    <ul className="queue" aria-label="Queued messages">
      {queue.map((prompt, index) =>
        prompt.id === edit?.id ? (
          <Editor key={prompt.id} {...{ session, prompt, edit, error }} onDone={(text) => finish(prompt, text)} />
        ) : (
          <Queued key={prompt.id} {...{ session, prompt, running }} first={index === 0} editable={!edit} />
        ),
      )}
    </ul>
  );
}

interface QueuedProps {
  session: string;
  prompt: QueuedPrompt;
  running: boolean;
  first: boolean;
  editable: boolean;
}

function Queued({ session, prompt, running, first, editable }: QueuedProps): ReactNode {
  const { call, keyOf } = useConnection();
  const { readImages, sendQueued } = useTurns(session);
  const { id, text } = prompt;
  const steering = running && prompt.delivery === "steer";
  const remove = async () => {
    const images = await readImages(prompt.images);
    await call("queue.withdraw", { session, id });
    focusComposer();
    const run = () => extendDraft(keyOf(session), { text, images });
    notify("Removed from the queue.", { label: "Restore as draft", run });
  };
  const edit = () => saveQueueEdit(keyOf(session), { id, text });
  const deliver = () =>
    call("queue.edit", { session, id, delivery: steering ? "queue" : "steer" }).catch(reportFailure);
  return (
    <li>
      {steering ? <CornerDownRight /> : <ListEnd />}
      <span className="truncate">{oneLine(text)}</span>
      <span className="queue-note spacer">
        {prompt.images.length > 0 && `${count(prompt.images.length, "image")} · `}
        {steering ? "at the next step" : running ? "after this turn" : "waiting"}
      </span>
      {running && (
        <Button small variant="ghost" onClick={deliver}>
          {steering ? "Queue instead" : "Steer now"}
        </Button>
      )}
      {!running && first && (
        <Button small variant="ghost" icon={Play} onClick={sendQueued}>
          Send now
        </Button>
      )}
      <IconButton small icon={Pencil} label="Edit the queued message" disabled={!editable} onClick={edit} />
      <IconButton small icon={X} label="Remove from the queue" onClick={() => remove().catch(reportFailure)} />
    </li>
  );
}

interface EditorProps {
  session: string;
  prompt: QueuedPrompt;
  edit: QueueEdit;
  error: unknown;
  /** Without a text, the message stays as it was. */
  onDone: (text: string | undefined) => void;
}

function Editor({ session, prompt, edit: { id, text }, error, onDone }: EditorProps): ReactNode {
  const connection = useConnection();
  const connected = useConnectionState().status === "connected";
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (connected) hold(connection, session, id);
  }, [connected, connection, session, id]);
  useEffect(() => {
    const end = field.current?.value.length ?? 0;
    field.current?.focus();
    field.current?.setSelectionRange(end, end);
    field.current?.parentElement?.scrollIntoView({ block: "nearest" });
  }, []);
  const changed = text !== prompt.text;
  const blank = changed && text.trim() === "";
  const save = () => !blank && onDone(changed ? text : undefined);
  const press = (event: KeyboardEvent) => {
    if (isComposing(event.nativeEvent)) return;
    if (matchesKeys(event, "escape")) onDone(undefined);
    else if (matchesKeys(event, "enter") && !touch && event.target === field.current) save();
    else return;
    event.preventDefault();
  };
  return (
    <li className="queue-editor" onKeyDown={press}>
      <textarea
        ref={field}
        className="input"
        aria-label="Queued message"
        rows={Math.max(2, text.split("\n", 4).length)}
        value={text}
        onChange={({ target }) => saveQueueEdit(connection.keyOf(session), { id, text: target.value })}
      />
      <p className={`spacer ${error ? "bad" : "faint"}`} role={error ? "alert" : undefined}>
        {error ? messageOf(error) : "It keeps its place, and waits until you have finished."}
      </p>
      <Button small variant="ghost" keys="escape" onClick={() => onDone(undefined)}>
        Cancel
      </Button>
      <Button small keys="enter" disabled={blank} onClick={save}>
        Save
      </Button>
    </li>
  );
}
