// The messages that wait for the running turn.

import type { QueuedPrompt } from "@horon/sdk";
import { CornerDownRight, ListEnd, Pencil, Play, X } from "lucide-react";
import type { ReactNode } from "react";
import { useLive } from "../conversation/live.ts";
import { useTurns } from "../conversation/turns.ts";
import { useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { notify, reportFailure } from "../ui/notices.ts";
import { extendDraft, focusComposer } from "./drafts.ts";

export default function Queue({ session }: { session: string }): ReactNode {
  const queue = useLive(({ status }) => status.queue);
  const running = useLive(({ status }) => status.phase !== null);
  if (queue.length === 0) return null;
  return (
    <ul className="queue" aria-label="Queued messages">
      {queue.map((prompt, index) => (
        <Queued key={prompt.id} session={session} prompt={prompt} running={running} first={index === 0} />
      ))}
    </ul>
  );
}

function Queued(props: { session: string; prompt: QueuedPrompt; running: boolean; first: boolean }): ReactNode {
  const { call, keyOf } = useConnection();
  const { session, prompt, running } = props;
  const { readImages, resume } = useTurns(session);
  const { id, text } = prompt;
  const steering = running && prompt.delivery === "steer";
  /** Takes it out of the queue, so that it cannot leave half edited. Gives the way to put it into the composer. */
  const withdraw = async () => {
    const images = await readImages(prompt.images);
    await call("queue.withdraw", { session, id });
    focusComposer();
    return () => extendDraft(keyOf(session), { text, images });
  };
  const edit = () => withdraw().then((restore) => restore(), reportFailure);
  const remove = () =>
    withdraw().then((run) => notify("Removed from the queue.", { label: "Restore as draft", run }), reportFailure);
  const deliver = () =>
    call("queue.edit", { session, id, delivery: steering ? "queue" : "steer" }).catch(reportFailure);
  return (
    <li>
      {steering ? <CornerDownRight /> : <ListEnd />}
      <span className="truncate">{text.slice(0, 300)}</span>
      <span className="queue-note spacer">
        {prompt.images.length > 0 && `${count(prompt.images.length, "image")} · `}
        {steering ? "at the next step" : running ? "after this turn" : "waiting"}
      </span>
      {running && (
        <Button small variant="ghost" onClick={deliver}>
          {steering ? "Queue instead" : "Steer now"}
        </Button>
      )}
      {!running && props.first && (
        <Button small variant="ghost" icon={Play} onClick={resume}>
          Send now
        </Button>
      )}
      <IconButton small icon={Pencil} label="Edit the queued message" onClick={edit} />
      <IconButton small icon={X} label="Remove from the queue" onClick={remove} />
    </li>
  );
}
