// A session's prompts that wait for its computer.

import { Clock, Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { useStore } from "zustand";
import { useComputer, useConnectionState } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { IconButton } from "../ui/Button.tsx";
import { reportFailure } from "../ui/notices.ts";
import { useLasting } from "../ui/useLasting.ts";
import { outboxes } from "./computers.ts";
import type { Outbox } from "./outbox.ts";

/** A prompt that is delivered sooner is never listed. */
const GRACE_MS = 400;

export function UnsentList({ session }: { session: string }): ReactNode {
  const outbox = outboxes.get(useComputer().id);
  return outbox && <List outbox={outbox} session={session} />;
}

function List({ outbox, session }: { outbox: Outbox; session: string }): ReactNode {
  const { name } = useComputer();
  const connected = useConnectionState().status === "connected";
  const unsent = useStore(outbox.store).filter(({ prompt }) => prompt.session === session);
  const any = unsent.length > 0;
  const late = useLasting(any, GRACE_MS);
  if (!any || (connected && !late)) return null;
  const waiting = connected
    ? "Sending…"
    : `Waits on this device. It goes when Horon is open here and ${name} can be reached.`;
  return (
    <ul className="unsent" aria-label="Waiting messages">
      {unsent.map(({ prompt, stage }) => (
        <li key={prompt.id}>
          <Clock />
          <div className="spacer">
            <p className="truncate">{prompt.text.slice(0, 300) || count(prompt.images?.length ?? 0, "image")}</p>
            <small>{stage === "posted" ? `Waits at the relay until ${name} wakes.` : waiting}</small>
          </div>
          {stage === "held" && (
            <IconButton
              icon={Pencil}
              label="Edit the waiting message"
              onClick={() => outbox.takeBack(prompt).catch(reportFailure)}
            />
          )}
        </li>
      ))}
    </ul>
  );
}
