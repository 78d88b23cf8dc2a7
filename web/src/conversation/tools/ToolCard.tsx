// A card for each tool: one line that says what it did, which unfolds to the evidence.

import { Blocks, Bot, FolderSearch, Globe, ImagePlus, ListChecks, MessagesSquare, Search, Wrench } from "lucide-react";
import { memo, type ReactNode, use } from "react";
import { Code } from "../../code/Code.tsx";
import { Diff } from "../../code/Diff.tsx";
import { safeAddress } from "../../markdown/links.ts";
import { useNative } from "../../native/context.ts";
import { openSession } from "../../state/view.ts";
import { oneLine } from "../../text/blanks.ts";
import { count, formatDuration } from "../../text/format.ts";
import { relativeTo } from "../../text/paths.ts";
import { Button, CopyButton } from "../../ui/Button.tsx";
import { reportFailure } from "../../ui/notices.ts";
import { Spinner } from "../../ui/states.tsx";
import { Elapsed } from "../Activity.tsx";
import { Fold } from "../Fold.tsx";
import { HookLines } from "../Hooks.tsx";
import { Picture } from "../Picture.tsx";
import { Place } from "../place.ts";
import { type Call, isQuiet } from "../rows.ts";
import { progressOf, Steps } from "../Steps.tsx";
import { type Card, Output } from "./card.tsx";
import { argument, gist, tense, toolName, type Verb } from "./describe.ts";
import { edit, Found, patch, read } from "./files.tsx";
import { proposedPlan, questions } from "./questions.tsx";
import { command, job } from "./shell.tsx";

const STATES: Partial<Record<Call["state"], ReactNode>> = {
  asking: <span className="needs-you">needs approval</span>,
  error: <span className="bad">failed</span>,
  denied: "denied",
  interrupted: "interrupted",
};

const LISTING: Verb = ["List", "Listing", "Listed"];
const SEARCHING: Verb = ["Search for", "Searching for", "Searched for"];
/** By the `output` that `grep` was asked for. */
const SEARCHES = new Map<string, Verb>([
  ["files", ["Look for files with", "Looking for files with", "Looked for files with"]],
  ["count", ["Count", "Counting", "Counted"]],
]);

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
  ["brave_search", webSearch],
  ["generate_image", generatedImage],
  ["spawn_worker", worker],
  ["mcp_search", toolSearch],
  ["mcp_call", mcpCall],
]);

export const ToolCard = memo(function ToolCard({ call }: { call: Call }): ReactNode {
  const { cwd } = use(Place);
  const card = CARDS.get(call.name) ?? (call.name.startsWith("mcp__") ? mcpCall : generic);
  const { icon: Icon, verb, subject, result, body, nested, open } = card(call, cwd);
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
            {result || STATES[call.state]}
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

function search(call: Call, cwd: string): Card {
  const names = call.name === "glob";
  const sought = names ? LISTING : (SEARCHES.get(argument(call, "output")) ?? SEARCHING);
  const countsFiles = names || argument(call, "output") === "files";
  const where = relativeTo(cwd, argument(call, "path"));
  const found = call.view?.type === "matches" ? call.view.count : undefined;
  return {
    icon: names ? FolderSearch : Search,
    verb: tense(call, sought),
    subject: (
      <>
        <code>{argument(call, "pattern")}</code>
        {where && where !== "." && ` in ${where}`}
      </>
    ),
    result: found !== undefined && (countsFiles ? count(found, "file") : count(found, "match", "matches")),
    body: found !== undefined && call.output && <Found text={call.output} />,
  };
}

function plan(call: Call): Card {
  const steps = call.view?.type === "plan" ? call.view.steps : undefined;
  return {
    icon: ListChecks,
    verb: tense(call, ["Update the plan", "Updating the plan", "Updated the plan"]),
    result: steps && progressOf(steps),
    body: steps && <Steps steps={steps} />,
  };
}

function fetchedPage(call: Call): Card {
  const url = argument(call, "url");
  const address = call.state === "ok" && safeAddress(url);
  return {
    icon: Globe,
    verb: tense(call, ["Fetch", "Fetching", "Fetched"]),
    subject: url.slice(0, 300),
    result: call.state === "ok" && Number(argument(call, "offset")) > 0 && "a later part",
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

function webSearch(call: Call): Card {
  return {
    icon: Globe,
    verb: `${tense(call, ["Search", "Searching", "Searched"])} the web for`,
    subject: argument(call, "query").slice(0, 300),
    result: call.view?.type === "matches" && count(call.view.count, "result"),
  };
}

function generatedImage(call: Call, cwd: string): Card {
  const view = call.view?.type === "image" ? call.view : undefined;
  const prompt = argument(call, "prompt");
  return {
    icon: ImagePlus,
    verb: tense(call, ["Make", "Making", "Made"]),
    subject: relativeTo(cwd, view?.path ?? argument(call, "path")),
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
    verb: "Worker:",
    subject: oneLine(task),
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

function toolSearch(call: Call): Card {
  return {
    icon: Blocks,
    verb: `${tense(call, ["Search", "Searching", "Searched"])} the tools for`,
    subject: argument(call, "query").slice(0, 300) || "their names",
  };
}

/** A call of an MCP server's tool. One made through `mcp_call` is shown as the tool that it names. */
function mcpCall(given: Call): Card {
  const through = given.name === "mcp_call" && argument(given, "tool");
  const inner = through && ((given.arguments as { arguments?: unknown }).arguments ?? {});
  const call = through ? { ...given, name: through.slice(0, 100), arguments: inner } : given;
  const name = toolName(call.name);
  const image = call.view?.type === "image" ? call.view.image : undefined;
  const sent = JSON.stringify(call.arguments, null, 2) ?? "{}";
  return {
    icon: Blocks,
    verb: `${tense(call, ["Call", "Calling", "Called"])} ${name}`,
    subject: gist(call),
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
    verb: toolName(call.name),
    subject: gist(call),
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
