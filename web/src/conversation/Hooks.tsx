// The runs of hooks. One that passed with nothing to say takes no line of its own.

import type { HookRun } from "@horon/sdk";
import { Webhook } from "lucide-react";
import type { ReactNode } from "react";
import { oneLine } from "../text/blanks.ts";
import { count, formatDuration } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Fold } from "./Fold.tsx";
import { isQuiet } from "./rows.ts";
import { Output } from "./tools/card.tsx";

/** A hook's number among the runs of its row. */
type Numbered = [index: number, run: HookRun];

/** The runs that belong to no call. */
export function Hooks({ id, runs }: { id: string; runs: HookRun[] }): ReactNode {
  const quiet = runs.filter(isQuiet);
  return (
    <>
      {quiet.length > 1 ? (
        <Fold id={`${id}:hooks`} icon={<Webhook />} summary={`${count(quiet.length, "hook")} passed`}>
          <div className="nested">
            <HookLines id={id} runs={runs} quiet />
          </div>
        </Fold>
      ) : (
        <HookLines id={id} runs={runs} quiet />
      )}
      <HookLines id={id} runs={runs} />
    </>
  );
}

/** A line for each run that has something to say, or with `quiet` for each other one. */
export function HookLines({ id, runs, quiet = false }: { id: string; runs: HookRun[]; quiet?: boolean }): ReactNode {
  const shown: Numbered[] = [...runs.entries()].filter(([, run]) => isQuiet(run) === quiet);
  return shown.map(([index, run]) => <HookLine key={index} id={`${id}:hook:${index}`} run={run} />);
}

function HookLine({ id, run }: { id: string; run: HookRun }): ReactNode {
  const { event, outcome, verdict, duration_ms: took } = run;
  const output = run.output.trim();
  const command = revealHidden(run.command);
  const stopped = outcome === "blocked" || outcome === "failed";

  return (
    <div className="hook" data-outcome={outcome}>
      <Fold
        id={id}
        icon={<Webhook />}
        summary={
          <>
            {event} hook <span className={stopped ? "bad" : undefined}>{verdict}</span>
            {stopped ? ": " : " "}
            {stopped && output ? (
              <span className="subject">{output.slice(0, 300).split("\n", 1)[0]}</span>
            ) : (
              <code>{oneLine(command)}</code>
            )}
          </>
        }
        outcome={took >= 1000 && formatDuration(took)}
      >
        <div className="card">
          <Output text={`$ ${command}`} />
          {output && <Output text={output} />}
        </div>
      </Fold>
    </div>
  );
}
