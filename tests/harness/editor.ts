// An editor: the official ACP client on `horon-agent acp`, with all that passes between them checked against the
// protocol's schema.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import * as acp from "@agentclientprotocol/sdk";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished } from "vitest";
import type { Installation } from "./installation.ts";
import type { Program } from "./program.ts";

const file = createRequire(import.meta.url).resolve("@agentclientprotocol/sdk/schema/v1/schema.json");
const definitions: Record<string, Record<string, unknown>> = JSON.parse(readFileSync(file, "utf8")).$defs;
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema({ $defs: definitions }, "acp");

/** The schema's root accepts anything as an extension, so each message is held to the definition for its method. */
function faults(value: unknown, method: string | undefined, kind: RegExp): string[] {
  const name = Object.keys(definitions).find((name) => definitions[name]?.["x-method"] === method && kind.test(name));
  if (!name) return [`The schema has no ${kind} for ${method}.`];
  return ajv.validate(`acp#/$defs/${name}`, value) ? [] : [`${name}: ${ajv.errorsText()} in ${JSON.stringify(value)}`];
}

const messages = (text: string) =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

type Update<Kind> = Extract<acp.SessionUpdate, { sessionUpdate: Kind }>;

export class Editor {
  readonly program: Program;
  readonly agent: acp.ClientContext;
  readonly questions: acp.RequestPermissionRequest[] = [];
  /** Gives the id of an option, or nothing for `cancelled`. */
  answer: (signal: AbortSignal) => Promise<string | undefined> | string | undefined = () => "allow";
  readonly forms: acp.CreateElicitationRequest[] = [];
  fillIn: () => acp.CreateElicitationResponse = () => ({ action: "decline" });
  #sent = "";

  constructor(horon: Installation, flags: string[] = []) {
    this.program = horon.start(["acp", ...flags], { input: null });
    const { stdin, stdout } = this.program.child;
    const output = new WritableStream<Uint8Array>({
      write: (chunk) => {
        this.#sent += Buffer.from(chunk);
        stdin.write(chunk);
      },
    });
    const input = new ReadableStream<Uint8Array>({
      start(controller) {
        stdout.on("data", (text) => controller.enqueue(Buffer.from(text))).on("end", () => controller.close());
      },
    });
    this.agent = acp
      .client({ name: "tests" })
      .onNotification("session/update", () => {})
      .onRequest("session/request_permission", async ({ params, signal }) => {
        this.questions.push(params);
        const optionId = await this.answer(signal);
        return { outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
      })
      .onRequest("elicitation/create", ({ params }) => {
        this.forms.push(params);
        return this.fillIn();
      })
      .connect(acp.ndJsonStream(output, input)).agent;
    onTestFinished(() => {
      const [sent, heard] = [messages(this.#sent), messages(this.program.stdout)];
      expect([...this.#faults(heard, sent), ...this.#faults(sent, heard)]).toEqual([]);
    });
  }

  static async start(
    horon: Installation,
    clientCapabilities: acp.ClientCapabilities = {},
    flags: string[] = [],
  ): Promise<Editor> {
    const editor = new Editor(horon, flags);
    await editor.agent.request("initialize", { protocolVersion: 1, clientCapabilities });
    return editor;
  }

  prompt(sessionId: string, ...prompt: (string | acp.ContentBlock)[]): Promise<acp.PromptResponse> {
    const blocks = prompt.map((part) => (typeof part === "string" ? { type: "text" as const, text: part } : part));
    return this.agent.request("session/prompt", { sessionId, prompt: blocks });
  }

  /** The updates of some kinds so far, as they were on the wire. */
  updates<Kind extends acp.SessionUpdate["sessionUpdate"]>(...kinds: Kind[]): Update<Kind>[] {
    const all = messages(this.program.stdout).flatMap(({ params }) => params?.update ?? []);
    return all.filter(({ sessionUpdate }) => kinds.includes(sessionUpdate));
  }

  text(kind: "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk" = "agent_message_chunk"): string {
    return this.updates(kind)
      .map(({ content }) => (content.type === "text" ? content.text : ""))
      .join("");
  }

  /** Each tool call with its updates applied, as the editor would show it. */
  get cards(): acp.ToolCallUpdate[] {
    const cards = new Map<string, acp.ToolCallUpdate>();
    for (const update of this.updates("tool_call", "tool_call_update")) {
      expect(cards.has(update.toolCallId)).toBe(update.sessionUpdate === "tool_call_update");
      cards.set(update.toolCallId, { ...cards.get(update.toolCallId), ...update });
    }
    return [...cards.values()];
  }

  #faults(side: ReturnType<typeof messages>, other: ReturnType<typeof messages>): string[] {
    return side.flatMap((message) => {
      if (message.jsonrpc !== "2.0") return [`Not JSON-RPC: ${JSON.stringify(message)}`];
      if (message.method) return faults(message.params, message.method, "id" in message ? /Request$/ : /Notification$/);
      if (message.error) return faults(message.error, undefined, /^Error$/);
      return faults(message.result, other.find(({ id, method }) => method && id === message.id)?.method, /Response$/);
    });
  }
}
