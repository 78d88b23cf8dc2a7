// How a turn ended and what it cost, if there is anything to say. Only the session's last ending offers to go on.

import type { EventOf } from "@horon/sdk";
import { CirclePause, FileDiff, Play } from "lucide-react";
import { type ReactNode, use } from "react";
import { describeUsage } from "../cost/words.ts";
import { showPane } from "../state/view.ts";
import { count } from "../text/format.ts";
import { baseName } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Failure, withCode } from "../ui/states.tsx";
import { RowContext } from "./context.ts";
import { Remedy, titleFor } from "./Remedy.tsx";
import { useTurns } from "./turns.ts";

const PAUSES: Record<string, string> = {
  cancelled: "Stopped",
  limit: "Stopped at the limit of steps",
  interrupted: "Interrupted: the daemon stopped during this turn",
};

export function Ending({ turn, last }: { turn: EventOf<"turn_ended">; last: boolean }): ReactNode {
  const { resume } = useTurns(use(RowContext).session);
  const { status, error, usage, changed_files: files } = turn;
  const pause = status === "limit" && error?.code === "cost_limit" ? withCode(error.message) : PAUSES[status];
  return (
    <div className="ending" data-last={last}>
      {files.length > 0 && (
        <div className="ending-line">
          <FileDiff />
          <strong>{count(files.length, "file")} changed</strong>
          <span className="truncate faint spacer">{files.map(baseName).join(", ")}</span>
          <Button small onClick={() => showPane("changes")}>
            Review
          </Button>
        </div>
      )}
      {pause && (
        <div className="ending-line">
          <CirclePause />
          <span className="spacer">{pause}</span>
          {last && error?.code === "cost_limit" && <Remedy small code={error.code} />}
          {last && (
            <Button small icon={Play} onClick={resume}>
              Continue
            </Button>
          )}
        </div>
      )}
      {status === "failed" && (
        <Failure
          title={titleFor(error?.code) ?? "The turn failed"}
          error={error ?? "No cause was recorded."}
          // Going on would not send a message that a hook has refused.
          onRetry={last && error?.code !== "hook" ? resume : undefined}
        >
          {last && <Remedy code={error?.code} />}
        </Failure>
      )}
      {usage.known_cost_usd > 0 && <p className="ending-cost">Turn: {describeUsage(usage)}</p>}
    </div>
  );
}
