// The cards for commands, and for the jobs that they leave running.

import { Keyboard, SquareTerminal, Terminal } from "lucide-react";
import type { ReactNode } from "react";
import { Code } from "../../code/Code.tsx";
import { showPane } from "../../state/view.ts";
import { revealAll } from "../../text/blanks.ts";
import { Button, CopyButton } from "../../ui/Button.tsx";
import type { Call } from "../rows.ts";
import { type Card, Output } from "./card.tsx";
import { argument, asKeys } from "./describe.ts";

/** The line has room for about this much of a command or an input. */
const SHORT = 60;

export function command(call: Call): Card {
  const text = argument(call, "command");
  const view = call.view?.type === "command" ? call.view : undefined;
  const long = text.length > SHORT || text.includes("\n");
  const { place } = call.words;
  return {
    icon: Terminal,
    open: call.state === "running" && call.output !== "",
    body: (
      <>
        {long && <Code code={revealAll(text)} language="bash" wrap />}
        {call.output && <Output text={call.output} fromEnd />}
        <div className="card-bar">
          <span className="truncate spacer">
            {view && (view.sandboxed ? "In the sandbox" : "Outside the sandbox")}
            {view && place && `, ${place}`}
          </span>
          {view?.job != null && <ShowJob />}
          <CopyButton text={text} label="Copy the command" />
        </div>
      </>
    ),
  };
}

export function job(call: Call): Card {
  if (!argument(call, "id")) return { icon: SquareTerminal };
  const input = argument(call, "input");
  const until = argument(call, "until");
  const keys = asKeys(input);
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
  return { icon: input ? Keyboard : SquareTerminal, body };
}

function ShowJob(): ReactNode {
  return (
    <Button small variant="ghost" onClick={() => showPane("jobs")}>
      Show the job
    </Button>
  );
}
