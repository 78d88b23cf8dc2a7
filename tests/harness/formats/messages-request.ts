// How a request in the Messages format is read, and what Anthropic refuses in one.

import type { IncomingHttpHeaders } from "node:http";
import { digest, type Entry, Invalid, type Segment } from "./format.ts";
import { REAL_MODELS } from "./models.ts";

export interface MessagesBlock {
  type?: string;
  text?: string;
  thinking?: string;
  signature?: string;
  data?: string;
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
  is_error?: boolean;
  content?: string | MessagesBlock[];
  source?: { type: string; media_type: string; data: string };
  cache_control?: unknown;
}

export interface MessagesBody {
  model: string;
  max_tokens: number;
  system?: string | MessagesBlock[];
  messages: { role: "user" | "assistant"; content: string | MessagesBlock[] }[];
  tools?: { name: string; input_schema: { type?: string }; cache_control?: unknown }[];
  thinking?: { type: string; budget_tokens?: number; display?: string };
  output_config?: { effort?: string };
  cache_control?: unknown;
  stream?: boolean;
  [other: string]: unknown;
}

const OTHERS_PARAMETERS = ["stream_options", "reasoning_effort", "reasoning", "store", "include", "prompt_cache_key"];
const EFFORTS = ["low", "medium", "high", "xhigh", "max"];
const BLOCK_TYPES = {
  user: ["text", "image", "document", "tool_result"],
  assistant: ["text", "thinking", "redacted_thinking", "tool_use", "server_tool_use"],
};

export function blocksOf(content: string | MessagesBlock[] = []): MessagesBlock[] {
  return Array.isArray(content) ? content : [{ type: "text", text: content }];
}

const isThinking = ({ type }: MessagesBlock) => type === "thinking" || type === "redacted_thinking";
const withInner = (block: MessagesBlock) => [block, ...(Array.isArray(block.content) ? block.content : [])];

/** A block as the model reads it: without cache marks, and with a string as the text block that it stands for. */
function plain({ cache_control: _, content, ...block }: MessagesBlock): MessagesBlock {
  return content === undefined ? block : { ...block, content: blocksOf(content).map(plain) };
}

export function entries({ system, messages }: MessagesBody): Entry[] {
  const entry = (role: Entry["role"], blocks: MessagesBlock[]): Entry => ({
    role,
    text: blocks.map((block) => block.text ?? "").join(""),
    images: blocks.flatMap(({ source }) => (source ? `data:${source.media_type};base64,${source.data}` : [])),
  });
  const spoken = messages.flatMap(({ role, content }) => {
    const results = blocksOf(content).filter(({ type }) => type === "tool_result");
    const rest = blocksOf(content).filter(({ type }) => type !== "tool_result");
    const own = rest.length > 0 ? [entry(role, rest)] : [];
    return [...results.map((result) => entry("tool", blocksOf(result.content))), ...own];
  });
  return system ? [entry("system", blocksOf(system)), ...spoken] : spoken;
}

export function segments(body: MessagesBody): Segment[] {
  const segment = (block: MessagesBlock, ...setting: unknown[]) => ({
    content: [...setting, plain(block)],
    marked: withInner(block).some((it) => it.cache_control),
  });
  const head = [...(body.tools ?? []), ...blocksOf(body.system)].map((block) => segment(block));
  const blocks = body.messages.flatMap(({ content }) => blocksOf(content));
  // Another way of thinking keeps the tools and the system prompt cached, but no message.
  const spoken = blocks.map((block, index) => segment(block, ...(index ? [] : [body.thinking, body.output_config])));
  const last = spoken.at(-1);
  if (last && body.cache_control) last.marked = true;
  return [...head, ...spoken];
}

/** Reads a conversation block by block, and signs thinking for the place that it has reached. */
export class Binding {
  #prefix: string;
  #earlier = "first";

  constructor(secret: string, body?: MessagesBody) {
    this.#prefix = digest(secret, body?.model, [...(body?.tools ?? []), ...blocksOf(body?.system)].map(plain));
  }

  pass(role: string, block: MessagesBlock): void {
    if (isThinking(block)) this.#earlier = (block.signature ?? block.data)?.split(".")[0] ?? "";
    else this.#prefix = digest(this.#prefix, role, plain(block));
  }

  /** The second half names the thinking before it. */
  sign(thinking: string): string {
    return `${digest(this.#prefix, thinking)}.${this.#earlier}`;
  }

  /** The oldest thinking may be left out, but none from the middle. */
  accepts(block: MessagesBlock): boolean {
    const [given, expected] = [block.signature ?? block.data ?? "", this.sign(block.thinking ?? "")];
    return given === expected || (this.#earlier === "first" && given.split(".")[0] === expected.split(".")[0]);
  }
}

function checkHeaders(headers: IncomingHttpHeaders): void {
  // The official client sends its key as a bearer token, so the service takes both.
  if (!headers["x-api-key"] && !headers.authorization)
    throw new Invalid("x-api-key header is required", { status: 401 });
  if (!headers["anthropic-version"]) throw new Invalid("anthropic-version: header is required");
}

export function check(body: MessagesBody, headers: IncomingHttpHeaders, secret: string): void {
  checkHeaders(headers);
  checkParameters(body);
  checkThinking(body);
  const binding = new Binding(secret, body);
  for (const [index, block] of blocksOf(body.system).entries()) checkBlock(block, `system.${index}`);
  for (const [number, { role, content }] of body.messages.entries()) {
    if (!(role in BLOCK_TYPES)) throw new Invalid(`messages: Unexpected role "${role}".`);
    if (content.length === 0) throw new Invalid(`messages.${number}: all messages must have non-empty content`);
    for (const [index, block] of blocksOf(content).entries()) {
      const place = `messages.${number}.content.${index}`;
      if (!BLOCK_TYPES[role].includes(block.type ?? "")) {
        throw new Invalid(`${place}: Input tag '${block.type}' does not match any of the expected tags`);
      }
      for (const inner of withInner(block)) checkBlock(inner, place);
      if (isThinking(block) && !binding.accepts(block)) {
        const field = block.type === "thinking" ? "signature" : "data";
        throw new Invalid(`${place}: Invalid \`${field}\` in \`${block.type}\` block`);
      }
      binding.pass(role, block);
    }
    if (blocksOf(content).slice(-1).some(isThinking)) {
      throw new Invalid(`messages.${number}: The final block in an assistant message cannot be \`thinking\`.`);
    }
  }
  checkPairs(body);
  checkMarks(body);
}

function checkParameters(body: MessagesBody): void {
  const extra = OTHERS_PARAMETERS.find((name) => name in body);
  if (extra) throw new Invalid(`${extra}: Extra inputs are not permitted`);
  if (!Number.isInteger(body.max_tokens)) throw new Invalid("max_tokens: Field required");
  const most = REAL_MODELS[body.model]?.maxTokens ?? Number.POSITIVE_INFINITY;
  if (body.max_tokens > most) {
    const rule = `which is the maximum allowed number of output tokens for ${body.model}`;
    throw new Invalid(`max_tokens: ${body.max_tokens} > ${most}, ${rule}`);
  }
  if (!body.messages?.length) throw new Invalid("messages: at least one message is required");
  if (body.messages.at(-1)?.role === "assistant") {
    const rule = "The conversation must end with a user message.";
    throw new Invalid(`This model does not support assistant message prefill. ${rule}`);
  }
  const wrong = body.tools?.findIndex((tool) => tool.input_schema?.type !== "object") ?? -1;
  if (wrong >= 0) throw new Invalid(`tools.${wrong}.custom.input_schema.type: Input should be 'object'`);
}

function checkThinking({ model, thinking, output_config, max_tokens }: MessagesBody): void {
  const real = REAL_MODELS[model];
  if (thinking && real?.thinking?.includes(thinking.type) === false) {
    throw new Invalid(`"thinking.type.${thinking.type}" is not supported for this model.`);
  }
  if (thinking?.type === "enabled") {
    const budget = thinking.budget_tokens ?? 0;
    if (budget < 1_024)
      throw new Invalid("thinking.enabled.budget_tokens: Input should be greater than or equal to 1024");
    if (budget >= max_tokens) throw new Invalid("`max_tokens` must be greater than `thinking.budget_tokens`.");
  }
  const effort = output_config?.effort;
  if (effort && real?.efforts.length === 0) throw new Invalid("This model does not support the effort parameter.");
  if (effort && !EFFORTS.includes(effort)) {
    throw new Invalid("output_config.effort: Input should be 'low', 'medium', 'high', 'xhigh' or 'max'");
  }
}

function checkBlock(block: MessagesBlock, place: string): void {
  if (block.type === "text" && !block.text?.trim()) {
    throw new Invalid(`${place}: text content blocks must contain non-whitespace text`);
  }
  if (block.type === "tool_use" && !/^[a-zA-Z0-9_-]+$/.test(block.id ?? "")) {
    throw new Invalid(`${place}.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'`);
  }
  if (block.type === "tool_use" && Object.prototype.toString.call(block.input) !== "[object Object]") {
    throw new Invalid(`${place}.tool_use.input: Input should be a valid dictionary`);
  }
  if (block.type === "image" && !/^image\/(jpeg|png|gif|webp)$/.test(block.source?.media_type ?? "")) {
    throw new Invalid(`${place}.image.source.base64.media_type: Input should be 'image/jpeg', 'image/png', …`);
  }
  if (block.is_error && !block.content?.length) {
    throw new Invalid(`${place}.tool_result: content cannot be empty if \`is_error\` is true`);
  }
  if (isThinking(block) && block.cache_control) {
    throw new Invalid(`${place}.${block.type}.cache_control: Extra inputs are not permitted`);
  }
}

function checkPairs({ messages }: MessagesBody): void {
  const seen = new Set<string>();
  const open = new Set<string>();
  for (const [number, { role, content }] of messages.entries()) {
    const checkAnswered = () => {
      if (open.size === 0) return;
      const found = `\`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${[...open].join(", ")}`;
      throw new Invalid(`messages.${number - 1}: ${found}.`);
    };
    // The service joins neighbouring messages of one role.
    if (role === "assistant" && messages[number - 1]?.role !== role) checkAnswered();
    for (const [index, { type, id = "", tool_use_id = "" }] of blocksOf(content).entries()) {
      const place = `messages.${number}.content.${index}`;
      if (type === "tool_use") {
        if (seen.has(id)) throw new Invalid(`${place}: \`tool_use\` ids must be unique`);
        seen.add(id);
        open.add(id);
      } else if (type === "tool_result" && !open.delete(tool_use_id)) {
        throw new Invalid(`${place}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${tool_use_id}.`);
      } else if (role === "user" && type !== "tool_result") checkAnswered();
    }
    if (number === messages.length - 1) checkAnswered();
  }
}

function checkMarks({ tools = [], system, messages, cache_control }: MessagesBody): void {
  const blocks = [...tools, ...blocksOf(system), ...messages.flatMap(({ content }) => blocksOf(content))];
  const marks = [{ cache_control }, ...blocks.flatMap(withInner)].filter((block) => block.cache_control).length;
  if (marks > 4) throw new Invalid(`A maximum of 4 blocks with cache_control may be provided. Found ${marks}.`);
}
