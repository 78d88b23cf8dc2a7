// The cards for commands, and for the jobs that they leave running.

import { Keyboard, SquareTerminal, Terminal } from "lucide-react";
import type { ReactNode } from "react";
import { Code } from "../../code/Code.tsx";
import { showPane } from "../../state/view.ts";
import { oneLine, revealAll } from "../../text/blanks.ts";
import { revealHidden } from "../../text/hidden.ts";
import { relativeTo } from "../../text/paths.ts";
import { Button, CopyButton } from "../../ui/Button.tsx";
import type { Call } from "../rows.ts";
import { type Card, Output } from "./card.tsx";
import { argument, asKeys, flag, tense } from "./describe.ts";

/** The line has room for about this much of a command or an input. */
const SHORT = 60;

export function command(call: Call, cwd: string): Card {
  const text = argument(call, "command");
  const view = call.view?.type === "command" ? call.view : undefined;
  const failed = view?.exit_code ? <span className="bad">exit {view.exit_code}</span> : undefined;
  const job = view?.job ?? undefined;
  const long = text.length > SHORT || text.includes("\n");
  const folder = relativeTo(cwd, argument(call, "workdir")).slice(0, 300);
  const where = folder && folder !== "." && folder !== cwd ? ` in ${folder}` : "";
  const how = flag(call, "terminal") ? "in a terminal" : "in the background";
  return {
    icon: Terminal,
    verb: tense(view?.exit_code == null ? call : { ...call, state: "ok" }, ["Run", "Running", "Ran"]),
    subject: (
      <>
        <code>{revealHidden(oneLine(text.trim().replace(/\n\s*/g, " ↵ ")))}</code>
        {where}
      </>
    ),
    result:
      job === undefined ? (
        failed
      ) : (
        <>
          {failed}
          <span>{view?.exit_code == null ? `${how} as job ${job}` : `left job ${job} running`}</span>
        </>
      ),
    open: call.state === "running" && call.output !== "",
    body: (
      <>
        {long && <Code code={revealAll(text)} language="bash" wrap />}
        {call.output && <Output text={call.output} fromEnd />}
        <div className="card-bar">
          <span className="truncate spacer">
            {view && (view.sandboxed ? "In the sandbox" : "Outside the sandbox")}
            {view && where && `,${where}`}
          </span>
          {job !== undefined && <ShowJob />}
          <CopyButton text={text} label="Copy the command" />
        </div>
      </>
    ),
  };
}

export function job(call: Call): Card {
  const id = argument(call, "id").slice(0, 20);
  if (!id) return { icon: SquareTerminal, verb: `${tense(call, ["List", "Listing", "Listed"])} the jobs` };
  const input = argument(call, "input");
  const until = argument(call, "until");
  const keys = asKeys(input);
  const stops = flag(call, "stop");
  const body = (
    <>
      {keys.length > SHORT && <Code code={keys.replaceAll("↵", "↵\n").trimEnd()} language="" wrap />}
      {call.output && <Output text={call.output} fromEnd />}
      <div className="card-bar">
        <span className="truncate spacer">
          {until && (
            <>
              Until it prints <code>{asKeys(until.slice(0, 300))}</code>
            </>
          )}
        </span>
        <ShowJob />
      </div>
    </>
  );
  const card = { icon: SquareTerminal, body, result: stops && call.state === "ok" && input && "then stopped it" };
  if (input) {
    const verb = `${tense(call, ["Type", "Typing", "Typed"])} into job ${id}:`;
    return { ...card, icon: Keyboard, verb, subject: <code>{keys.slice(0, 300)}</code> };
  }
  if (stops) return { ...card, verb: `${tense(call, ["Stop", "Stopping", "Stopped"])} job ${id}` };
  if (!until && !Number(argument(call, "wait"))) {
    return { ...card, verb: `${tense(call, ["Check on", "Checking on", "Checked on"])} job ${id}` };
  }
  return {
    ...card,
    verb: `${tense(call, ["Wait", "Waiting", "Waited"])} for job ${id}${until && " to print"}`,
    subject: until && <code>{asKeys(until.slice(0, 300))}</code>,
  };
}

function ShowJob(): ReactNode {
  return (
    <Button small variant="ghost" onClick={() => showPane("jobs")}>
      Show the job
    </Button>
  );
}
