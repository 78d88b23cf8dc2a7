// A card for each tool: one line that says what it did, which unfolds to the evidence.

import { Blocks, Bot, FolderSearch, Globe, ImagePlus, ListChecks, MessagesSquare, Search, Wrench } from "lucide-react";
import { memo, type ReactNode, use } from "react";
import { Code } from "../../code/Code.tsx";
import { Diff } from "../../code/Diff.tsx";
import { useNative } from "../../native/context.ts";
import { openSession } from "../../state/view.ts";
import { count, formatDuration } from "../../text/format.ts";
import { relativeTo } from "../../text/paths.ts";
import { safeAddress } from "../../text/urls.ts";
import { Button, CopyButton } from "../../ui/Button.tsx";
import { reportFailure } from "../../ui/notices.ts";
import { Spinner } from "../../ui/states.tsx";
import { Elapsed } from "../Activity.tsx";
import { RowContext } from "../context.ts";
import { Fold } from "../Fold.tsx";
import { HookLines } from "../Hooks.tsx";
import { Picture } from "../Picture.tsx";
import { type Call, isQuiet } from "../rows.ts";
import { Steps } from "../Steps.tsx";
import { type Card, Output } from "./card.tsx";
import { argument, verbOf } from "./describe.ts";
import { edit, Found, patch, read } from "./files.tsx";
import { proposedPlan, questions } from "./questions.tsx";
import { command, job } from "./shell.tsx";

/** For a call of whose end the daemon has said nothing. */
const STATES: Partial<Record<Call["state"], ReactNode>> = {
  asking: <span className="needs-you">needs approval</span>,
  error: <span className="bad">failed</span>,
  denied: "denied",
  interrupted: "interrupted",
};

const CARDS = new Map<string, (call: Call, cwd: string) => Card>([
  ["bash", command],
  ["job", job],
  ["read", read],
  ["edit", edit],
  ["write", edit],
  ["apply_patch", patch],
  ["grep", search],
  ["glob", search],
  ["plan", plan],
  ["ask_user", questions],
  ["propose_plan", proposedPlan],
  ["fetch_url", fetchedPage],
  ["brave_search", () => ({ icon: Globe })],
  ["generate_image", generatedImage],
  ["spawn_worker", worker],
  ["mcp_search", () => ({ icon: Blocks })],
  ["mcp_call", mcpCall],
]);

export const ToolCard = memo(function ToolCard({ call }: { call: Call }): ReactNode {
  const { cwd } = use(RowContext);
  const card = CARDS.get(call.name) ?? (call.name.startsWith("mcp__") ? mcpCall : generic);
  const { icon: Icon, verb = verbOf(call), subject = subjectOf(call), result, body, nested, open } = card(call, cwd);
  const running = call.state === "running";
  const took = call.durationMs !== undefined && call.durationMs >= 1000 && formatDuration(call.durationMs);
  const details = body || (call.output && <Output text={call.output} />);
  const evidence = nested ? <div className="nested">{nested}</div> : details && <div className="card">{details}</div>;
  const { hooks = [] } = call;
  const passed = hooks.filter(isQuiet);
  return (
    <>
      <Fold
        id={call.id}
        icon={running ? <Spinner /> : <Icon />}
        summary={
          <>
            {verb} <span className="subject">{subject}</span>
          </>
        }
        outcome={
          <>
            {result || outcomeOf(call)}
            {passed.length > 0 && (
              <span title={passed.map(({ event, command }) => `${event} hook passed: ${command}`).join("\n")}>
                {count(passed.length, "hook")}
              </span>
            )}
            {running && call.started !== undefined ? <Elapsed since={call.started} /> : took && <span>{took}</span>}
          </>
        }
        open={open}
      >
        {/* A card that opens by itself would show these lines at every call. */}
        {passed.length > 0 && !open ? (
          <>
            {evidence}
            <div className="nested">
              <HookLines id={call.id} runs={hooks} quiet />
            </div>
          </>
        ) : (
          evidence
        )}
      </Fold>
      {passed.length < hooks.length && (
        <div className="nested">
          <HookLines id={call.id} runs={hooks} />
        </div>
      )}
    </>
  );
});

function subjectOf({ words: { subject, literal, place } }: Call): ReactNode {
  return (
    <>
      {literal ? <code>{subject}</code> : subject}
      {place && ` ${place}`}
    </>
  );
}

function outcomeOf({ state, result }: Call): ReactNode {
  if (!result) return STATES[state];
  return (
    <>
      {result.failure && <span className="bad">{result.failure}</span>}
      {result.outcome && <span>{result.outcome}</span>}
    </>
  );
}

function search({ name, view, output }: Call): Card {
  return {
    icon: name === "glob" ? FolderSearch : Search,
    body: view?.type === "matches" && output && <Found text={output} />,
  };
}

function plan({ view }: Call): Card {
  return { icon: ListChecks, body: view?.type === "plan" && <Steps steps={view.steps} /> };
}

function fetchedPage(call: Call): Card {
  const address = call.state === "ok" && safeAddress(argument(call, "url"));
  return {
    icon: Globe,
    body: address && (
      <>
        <Output text={call.output} />
        <div className="card-bar">
          <span className="spacer">As the model read it</span>
          <OpenLink address={address} />
        </div>
      </>
    ),
  };
}

function generatedImage(call: Call, cwd: string): Card {
  const view = call.view?.type === "image" ? call.view : undefined;
  const prompt = argument(call, "prompt");
  return {
    icon: ImagePlus,
    subject: view && relativeTo(cwd, view.path),
    open: view !== undefined,
    body: view && (
      <>
        <Picture image={view.image} label={prompt.slice(0, 300)} />
        <Output text={prompt} />
      </>
    ),
  };
}

function worker(call: Call): Card {
  const { worker } = call;
  const task = argument(call, "task");
  return {
    icon: Bot,
    open: worker !== undefined && call.state === "running",
    body: (
      <>
        <Output text={call.output || task} />
        {worker !== undefined && (
          <div className="card-bar">
            <span className="spacer">{call.output ? "Its answer" : "Its task"}</span>
            <Button small variant="ghost" icon={MessagesSquare} onClick={() => openSession(worker)}>
              Open its conversation
            </Button>
          </div>
        )}
      </>
    ),
  };
}

/** A call of an MCP server's tool. One made through `mcp_call` shows the arguments of the tool that it names. */
function mcpCall(call: Call): Card {
  const through = call.name === "mcp_call" && argument(call, "tool");
  const given = through ? ((call.arguments as { arguments?: unknown }).arguments ?? {}) : call.arguments;
  const image = call.view?.type === "image" ? call.view.image : undefined;
  // Its verb ends in the tool's name.
  const name = call.words.asked.replace(/^\S+ /, "") || call.name;
  const sent = JSON.stringify(given, null, 2) ?? "{}";
  return {
    icon: Blocks,
    open: image !== undefined,
    body: (
      <>
        {sent !== "{}" && <Code code={sent} language="json" wrap />}
        {image && <Picture image={image} label={`The image from ${name}`} />}
        {call.output && <Output text={call.output} />}
        <div className="card-bar">
          <span className="spacer">From an MCP server, outside the sandbox</span>
          {call.output && <CopyButton text={call.output} label="Copy the result" />}
        </div>
      </>
    ),
  };
}

function generic(call: Call): Card {
  const { arguments: all, view } = call;
  return {
    icon: Wrench,
    open: view?.type === "image",
    body: (
      <>
        <Code code={typeof all === "string" ? all : (JSON.stringify(all, null, 2) ?? "")} language="json" wrap />
        {view?.type === "image" && <Picture image={view.image} label={view.path} />}
        {view?.type === "edit" && <Diff diff={view.diff} />}
        {call.output && <Output text={call.output} />}
      </>
    ),
  };
}

function OpenLink({ address }: { address: string }): ReactNode {
  const { openLink } = useNative();
  return (
    <Button small variant="ghost" onClick={() => openLink(address).catch(reportFailure)}>
      Open in the browser
    </Button>
  );
}
