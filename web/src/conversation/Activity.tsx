// The line under the last row that says what a running turn is doing. Its room is always kept, so that the end of a
// turn moves nothing.

import { type ReactNode, useEffect, useState } from "react";
import { useConnectionState } from "../state/connection.ts";
import { oneLine } from "../text/blanks.ts";
import { formatDuration } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Spinner } from "../ui/states.tsx";
import { useLive } from "./live.ts";
import { holdsTurn, type Phase } from "./status.ts";

const WORDS = {
  working: "Working",
  waiting: "Waiting for the model",
  thinking: "Thinking",
  compacting: "Shortening the context",
};

export function Activity(): ReactNode {
  const phase = useLive(({ status: { phase, approvals } }) => {
    // A turn that was joined midway is only known to be "working", and its command may be the one that waits for a host.
    const held = phase?.type === "working" ? approvals.length > 0 : approvals.some(holdsTurn);
    return held ? null : phase;
  });
  const connected = useConnectionState().status === "connected";
  const hook = useLive(({ status }) => status.hooks[0]);
  const text = connected && phase && (hook ? `Running a ${hook.event} hook` : describe(phase));
  return (
    <div className="activity">
      {text && <Spinner />}
      <span role="status">{text}</span>
      {text && hook && <code className="truncate">{revealHidden(oneLine(hook.command))}</code>}
      {text && phase.type === "retrying" && <Countdown until={phase.since + phase.delayMs} />}
      {text && phase.type !== "retrying" && <Elapsed since={hook?.time ?? phase.since} />}
    </div>
  );
}

/** Null where the rows themselves show the work. */
function describe(phase: Phase): string | null {
  switch (phase.type) {
    case "writing":
    case "tools":
      return null;
    case "drafting":
      return phase.title;
    case "retrying":
      return `${phase.reason.replace(/\.?\s*$/, ".")} Trying again (${phase.attempt} of ${phase.attempts})`;
    default:
      return WORDS[phase.type];
  }
}

export function Elapsed({ since }: { since: number }): ReactNode {
  const elapsed = useClock() - since;
  return elapsed >= 1000 && <span className="clock">{formatDuration(elapsed)}</span>;
}

function Countdown({ until }: { until: number }): ReactNode {
  const left = until - useClock();
  return <span className="clock">{left >= 500 ? `in ${formatDuration(left)}` : "now"}</span>;
}

function useClock(): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}
