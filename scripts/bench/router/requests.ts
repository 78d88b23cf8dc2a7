// The chat requests that the benchmark sends.

import type { Api } from "../../../tests/harness/formats/format.ts";
import { AUDIT, fingerprint, type Kind, label, MARKER, SLOT } from "./script.ts";

const TOOLS = ["read", "write", "edit", "bash", "grep", "glob", "fetch", "task"];
const STEPS = 64;

export interface Case {
  /** The format of the account that answers. The proxies have a model of this name. */
  api: Api;
  kind: Kind;
  stream: boolean;
}

/** A body in two parts, between which each request has its number. */
export interface Template extends Case {
  before: Buffer;
  after: Buffer;
  /** What the reply to the audit opens with, if the request arrived whole. */
  audit: string;
}

export function template(wanted: Case, model: string): Template {
  // With the number in its first message, each request is a new conversation, which the router has to record.
  const prompt = { role: "user", content: `${MARKER}${wanted.kind} ${SLOT}] Find out why the build fails.` };
  const body = JSON.stringify({
    model,
    max_tokens: 4_096,
    ...(wanted.stream ? { stream: true, stream_options: { include_usage: true } } : {}),
    ...(wanted.kind === "step" ? conversation(prompt) : { messages: [prompt] }),
  });
  const [before = "", after = ""] = body.split(SLOT);
  const audit = fingerprint("chat", JSON.parse(before + label(AUDIT) + after)).slice(0, SLOT.length);
  return { ...wanted, before: Buffer.from(before), after: Buffer.from(after), audit };
}

/** About 200 kB: a coding agent's instructions and tools, and the files that it has read. */
function conversation(prompt: object): object {
  const parameters = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
  const tools = TOOLS.map((name) => ({
    type: "function",
    function: { name, description: `The tool ${name} works on the project's files. `.repeat(10), parameters },
  }));
  const steps = Array.from({ length: STEPS }, (_, step) => {
    const called = { name: "read", arguments: JSON.stringify({ path: `src/part${step}.ts` }) };
    const id = `call_earlier_${step}`;
    const lines = Array.from(
      { length: 50 },
      (_, line) => `${line}\t  const name${line} = look("part ${step}", { depth: 3 });`,
    );
    return [
      {
        role: "assistant",
        content: `I will read part ${step}.`,
        tool_calls: [{ id, type: "function", function: called }],
      },
      { role: "tool", tool_call_id: id, content: lines.join("\n") },
    ];
  });
  const system = { role: "system", content: "You are a coding agent, and you read before you write.\n".repeat(100) };
  return { tools, messages: [system, prompt, ...steps.flat()] };
}
