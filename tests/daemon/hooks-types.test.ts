// What hooks are told, checked by the compiler against the types that Claude Code publishes.

import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { homeHooks, KEEP, type Payload, told } from "../harness/hooks.ts";
import { type Call, call, expect, type Installation, REPOSITORY, say, test, whileAnswering } from "../harness/index.ts";
import { complete } from "../harness/turns.ts";

const PACKAGES = join(REPOSITORY, "tests/hook-types/node_modules");
const EVENTS = (
  "PermissionRequest PostCompact PostToolUse PreCompact PreToolUse SessionEnd SessionStart Stop SubagentStart " +
  "SubagentStop UserPromptSubmit"
).split(" ");
/** The types of each tool's input and response. Of the last four responses Horon knows only a part. */
const TOOLS: Record<string, [input: string, response: string]> = {
  Bash: ["T.BashInput", "T.BashOutput"],
  Read: ["T.FileReadInput", "T.FileReadOutput"],
  Write: ["T.FileWriteInput", "T.FileWriteOutput"],
  Edit: ["T.FileEditInput", "T.FileEditOutput"],
  Glob: ["T.GlobInput", "T.GlobOutput"],
  Grep: ["T.GrepInput", "T.GrepOutput"],
  WebFetch: ["T.WebFetchInput", "Partial<T.WebFetchOutput>"],
  Agent: ["T.AgentInput", "Partial<T.AgentOutput>"],
  TodoWrite: ["T.TodoWriteInput", "unknown"],
  AskUserQuestion: ["T.AskUserQuestionInput", "unknown"],
};

function typeOf({ hook_event_name: event, tool_name: tool }: Payload): string {
  if (!tool) return `S.${event}HookInput`;
  const [input, response] = TOOLS[tool] ?? ["never", "never"];
  const more = event === "PostToolUse" ? `; tool_response: ${response}` : "";
  return `S.${event}HookInput & { permission_mode: S.PermissionMode; tool_input: ${input}${more} }`;
}

/** Gives the compiler's complaints about each payload, by its index. */
async function compile(horon: Installation, payloads: Payload[]): Promise<string[]> {
  if (!existsSync(PACKAGES)) throw new Error(`${PACKAGES} is missing: run \`npm ci --prefix tests/hook-types\`.`);
  const imports =
    'import type * as S from "@anthropic-ai/claude-agent-sdk"; import type * as T from "@anthropic-ai/claude-agent-sdk/sdk-tools";';
  const lines = payloads.map((payload) => `(${JSON.stringify(payload)}) satisfies ${typeOf(payload)};`);
  const file = horon.write(join(horon.root, "types/payloads.ts"), [imports, ...lines].join("\n"));
  symlinkSync(PACKAGES, join(horon.root, "types/node_modules"), "junction");
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "preserve", "--pretty", "false"];
  const tsc = join(REPOSITORY, "node_modules/typescript/bin/tsc");
  const { stdout } = await horon.spawn(process.execPath, [tsc, ...flags, file]).finished;
  const complaints = stdout.split(/^(?=\S)/m);
  return payloads.map((_, index) => complaints.filter((it) => it.includes(`payloads.ts(${index + 2},`)).join(""));
}

test("the payloads of all events and of the usual tools have the published types", async ({ horon, endpoint }) => {
  homeHooks(horon, ...EVENTS.map((event): [string, string] => [event, KEEP]));
  const calls: Call[] = [
    ["write", { path: "a.txt", content: "one\n" }],
    ["read", { path: "a.txt", offset: 1, limit: 5 }],
    ["edit", { path: "a.txt", old_string: "one", new_string: "two", replace_all: true }],
    [
      "apply_patch",
      { input: "*** Begin Patch\n*** Update File: a.txt\n-two\n+three\n*** Add File: b.txt\n+b\n*** End Patch" },
    ],
    ["bash", { command: "ls", timeout: 5, reason: "To look.", workdir: ".", access: "full" }],
    ["glob", { pattern: "*.txt" }],
    ["grep", { pattern: "three", ignore_case: true, context: 1, output: "files", limit: 3 }],
    ["fetch_url", { url: `${endpoint.url}/models` }],
    ["plan", { steps: [{ text: "Look", status: "active" }] }],
    ["ask_user", { questions: [{ question: "Which?", choices: ["This", "That"] }] }],
    ["spawn_worker", { task: "Read it." }],
    ["read", { path: "a.txt" }],
  ];
  endpoint.script(...calls.map((one) => call(...one)));
  endpoint.fallback = say("word ".repeat(1_000));
  const session = await horon.session();
  const { client, id } = session;
  const talk = async () => {
    for (const text of ["one", "two", "three"]) await complete(session, text);
  };
  await whileAnswering(session, () => ({ decision: "allow" }), talk);
  await client.call("session.compact", { session: id });
  await session.events.next("turn_ended");

  const lines = horon
    .read(told(horon)[0]?.transcript_path ?? "")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines.slice(0, 3)).toMatchObject([
    { type: "user", message: { role: "user", content: "one" } },
    { type: "assistant", message: { content: [{ type: "tool_use", name: "Write", input: { file_path: "a.txt" } }] } },
    { type: "user", message: { content: [{ type: "tool_result", is_error: false }] } },
  ]);
  expect(lines.filter((line) => typeof line.message.content === "string")).toHaveLength(3);
  await client.call("session.delete", { session: id });

  const payloads = told(horon);
  const names = (field: string) => [...new Set(payloads.flatMap((it) => it[field] ?? []))].sort();
  expect([names("hook_event_name"), names("tool_name"), names("session_id")]).toEqual([
    EVENTS,
    Object.keys(TOOLS).sort(),
    [id],
  ]);
  const sample = payloads.find((it) => it.tool_name === "Bash") as Payload;
  expect(sample.tool_input).toEqual({
    command: "ls",
    timeout: 5_000,
    description: "To look.",
    dangerouslyDisableSandbox: true,
  });
  expect(payloads.findLast((it) => it.tool_name === "Read")).toMatchObject({ agent_type: "general-purpose" });
  expect(payloads.findLast((it) => it.tool_name === "Glob")?.tool_response).toMatchObject({
    numFiles: 2,
    truncated: false,
  });
  const controls = [
    { ...sample, novelty: 1 },
    { ...sample, tool_use_id: undefined },
    { ...sample, tool_input: { cmd: "ls" } },
    { ...sample, permission_mode: "workspace" },
  ];
  const complaints = await compile(horon, [...controls, ...payloads]);
  expect(complaints.slice(0, controls.length)).toEqual(controls.map(() => expect.stringContaining("error TS")));
  expect(complaints.slice(controls.length).filter(Boolean)).toEqual([]);
});
