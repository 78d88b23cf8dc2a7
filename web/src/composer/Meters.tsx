// A session's meters: its context, its cost and what it has sent. A new session has none, so they load on demand.

import type { ContextUse } from "@horon/sdk";
import { ArrowUpFromLine, FoldVertical } from "lucide-react";
import type { ReactNode } from "react";
import { useLive } from "../conversation/live.ts";
import { useTurns } from "../conversation/turns.ts";
import { CostMeter } from "../cost/CostMeter.tsx";
import { hostsOf } from "../sent/onward.ts";
import { useCall } from "../state/connection.ts";
import { useModelChoice } from "../state/settings.ts";
import { togglePane } from "../state/view.ts";
import { formatBytes, formatTokens, nameSome } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { Popover, PopoverAction } from "../ui/Popover.tsx";
import { ConfigHint } from "./ConfigHint.tsx";

export default function Meters({ session }: { session: string }): ReactNode {
  const context = useLive(({ status }) => status.context);
  return (
    <>
      {/* They stand at the right, so the one that comes last goes first and moves no other. */}
      <BytesSent session={session} />
      <CostMeter />
      {context && <ContextMeter session={session} {...context} />}
    </>
  );
}

function ContextMeter({ session, tokens, window, guessed }: ContextUse & { session: string }): ReactNode {
  const { compact } = useTurns(session);
  const running = useLive(({ status }) => status.phase !== null);
  const percent = Math.min(100, Math.round((100 * tokens) / Math.max(window, 1)));
  const label = guessed ? `Context: perhaps ${percent}% full, as its size is a guess` : `Context: ${percent}% full`;
  const trigger = (
    <Button small variant="ghost" className="context-meter" title={label} aria-label={label}>
      <svg className="ring" data-guessed={guessed} viewBox="0 0 16 16" aria-hidden>
        <circle cx="8" cy="8" r="6" pathLength="16" />
        <circle cx="8" cy="8" r="6" pathLength="100" strokeDasharray={`${percent} 100`} />
      </svg>
      {guessed ? `~${percent}%` : `${percent}%`}
    </Button>
  );
  return (
    <Popover title="Context" figure={`${guessed ? "perhaps " : ""}${percent}% full`} trigger={trigger}>
      <dl>
        <div>
          <dt>In use</dt>
          <dd>{formatTokens(tokens)} tokens</dd>
        </div>
        <div>
          <dt>{guessed ? "Window, guessed" : "Window"}</dt>
          <dd>{formatTokens(window)} tokens</dd>
        </div>
      </dl>
      {guessed && <WindowHint window={window} />}
      <PopoverAction icon={FoldVertical} disabled={running} onClick={compact}>
        Shorten the context now
      </PopoverAction>
    </Popover>
  );
}

function WindowHint({ window }: { window: number }): ReactNode {
  return (
    <ConfigHint profile={useModelChoice().data?.profile} line={`context_window = ${window}`}>
      Horon does not know this model's window at this endpoint. Put its real size, in tokens, into the profile:
    </ConfigHint>
  );
}

function BytesSent({ session }: { session: string }): ReactNode {
  const hosts = useCall("egress.list", { session, limit: 1 }).data?.hosts.filter(({ requests }) => requests > 0) ?? [];
  if (hosts.length === 0) return null;
  return (
    <Button
      small
      variant="ghost"
      className="bytes-sent"
      icon={ArrowUpFromLine}
      title={`Sent to ${nameSome([...new Set(hosts.flatMap(hostsOf))])}`}
      onClick={() => togglePane("sent")}
    >
      {formatBytes(hosts.reduce((sum, { bytes }) => sum + bytes, 0))} sent
    </Button>
  );
}
