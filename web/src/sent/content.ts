// Words one piece of a request: a message, an item or a list of tools, in the chat, Responses or Messages format.
// The formats' shapes do not collide, so each piece is read by its shape alone.

import { formatBytes } from "../text/format.ts";
import { field, isObject, parsed, plain, sizeOf } from "./json.ts";

export type Kind = "instructions" | "tools" | "user" | "assistant" | "result" | "other";

export interface Content {
  kind: Kind;
  title: string;
  text: string;
  /** One line that stands for the text while it is folded. */
  summary?: string;
  /** Pictures that it carries, as data URLs. */
  images?: string[];
}

/** A line for each call that has been read so far, by its id, so that a result can say what it answers. */
export type Calls = Map<unknown, string>;

type Fields = Record<string, unknown>;

const IMAGE = /^data:image\/(png|jpeg|gif|webp);base64,/;
const SUBJECTS = ["path", "command", "pattern", "url", "query"];
/** The daemon writes these in the person's role: the one before their first message, the other after unchecked edits. */
const OVERVIEW = /^<project>\n.*?\n<\/project>\s*/s;
const REMINDER = "You changed code and have run nothing since.";
const ROLES = new Map<unknown, [Kind, string]>([
  ["system", ["instructions", "Instructions"]],
  ["developer", ["instructions", "Instructions"]],
  ["user", ["user", "You"]],
  ["assistant", ["assistant", "Model"]],
  ["tool", ["result", "Result"]],
]);

export function isResult(block: unknown): boolean {
  return isObject(block) && block.type === "tool_result";
}

export function itemOf(item: unknown, calls: Calls): Content {
  const unknown: Content = { kind: "other", title: "Message", text: plain(item) };
  if (!isObject(item)) return unknown;
  const reader = new Reader(calls);
  const content = (kind: Kind, title: string, texts: string[], call?: unknown): Content => {
    if (kind === "user" && texts[0]?.startsWith(REMINDER)) {
      return { kind: "instructions", title: "Reminder", text: paragraphs(texts) };
    }
    // What the person said stands for their message without the fields around it.
    const said = () => texts.map((text) => text.replace(OVERVIEW, "")).find(Boolean);
    const summary = kind === "user" ? lineOf(said() ?? "") : calls.get(call);
    return { kind, title, text: paragraphs(texts), images: reader.images, summary };
  };
  const { type, ...fields } = item;
  switch (type) {
    case "reasoning":
      return content("assistant", "Reasoning", reader.reasoning(fields));
    case "function_call": {
      const { call_id, name, arguments: values, ...others } = fields;
      return content("assistant", "Model", [reader.call(call_id, name, values), ...listed(others)]);
    }
    case "function_call_output": {
      const { call_id, output, ...others } = fields;
      return content("result", "Result", [...reader.blocks(output), ...listed(others)], call_id);
    }
    case "tool_result": {
      const { tool_use_id, content: output, ...others } = fields;
      return content("result", "Result", [...reader.blocks(output), ...listed(others)], tool_use_id);
    }
    case "message":
    case undefined: {
      const { role, content: blocks, tool_calls, tool_call_id, ...others } = fields;
      const named = ROLES.get(role);
      if (!named) return unknown;
      const texts = [...reader.blocks(blocks), ...reader.chatCalls(tool_calls), ...listed(others)];
      return content(...named, texts, tool_call_id);
    }
    default:
      return unknown;
  }
}

export function lineOf(text: string): string {
  return text.slice(0, 200).replace(/\s+/g, " ").trim();
}

export function instructionsOf(content: unknown): Content {
  return itemOf({ role: "system", content }, new Map());
}

export function toolsOf(tools: unknown[]): Content {
  const names = tools.map((tool) => {
    const described = isObject(tool) && isObject(tool.function) ? tool.function : tool;
    return isObject(described) ? plain(described.name ?? described.type ?? "other") : "other";
  });
  return { kind: "tools", title: "Tools", summary: names.join(", "), text: JSON.stringify(tools, null, 2) };
}

/** Turns what one item holds into paragraphs, and collects its pictures and its calls on the way. */
class Reader {
  readonly images: string[] = [];
  readonly #calls: Calls;

  constructor(calls: Calls) {
    this.#calls = calls;
  }

  blocks(content: unknown): string[] {
    return [content ?? []].flat().flatMap((block) => (isObject(block) ? this.#block(block) : plain(block)));
  }

  reasoning({ summary, content, encrypted_content, ...others }: Fields): string[] {
    return [...this.blocks(summary), ...this.blocks(content), sealed(encrypted_content), ...listed(others)];
  }

  chatCalls(calls: unknown): string[] {
    return [calls ?? []].flat().flatMap((call) => {
      if (!isObject(call) || !isObject(call.function)) return plain(call);
      const { id, type: _type, function: _called, ...others } = call;
      return [this.call(id, call.function.name, call.function.arguments), ...listed(others)];
    });
  }

  call(id: unknown, name: unknown, given: unknown): string {
    const values = parsed(given);
    const fields = isObject(values) ? Object.entries(values) : [["arguments", values] as const];
    const subject = fields.find(([name]) => SUBJECTS.includes(name))?.[1];
    const verb = name === "bash" ? "$" : plain(name);
    if (id !== undefined) this.#calls.set(id, `${verb} ${typeof subject === "string" ? subject : ""}`.trim());
    return [`Calls ${plain(name)}`, ...fields.map(([name, value]) => `  ${field(name, value)}`)].join("\n");
  }

  #block(block: Fields): string[] {
    const { type, ...fields } = block;
    if (type === "tool_use") {
      const { id, name, input, ...others } = fields;
      return [this.call(id, name, input), ...listed(others)];
    }
    if (type === "thinking") {
      const { thinking, signature, ...others } = fields;
      const thought = paragraphs(this.blocks(thinking));
      return [thought && `Reasoning: ${thought}`, sealed(signature), ...listed(others)];
    }
    if (type === "redacted_thinking") {
      const { data, ...others } = fields;
      return [sealed(data), ...listed(others)];
    }
    const { text, ...besideText } = fields;
    if (typeof text === "string" && (type === undefined || /(^|_)text$/.test(plain(type)))) {
      return [text, ...listed(besideText)];
    }
    const { image_url: _url, source: _source, ...besideImage } = fields;
    const url = addressOf(fields);
    // A picture that is only named stays text, as drawing it would fetch it.
    if (!IMAGE.test(url)) return [plain(block)];
    this.images.push(url);
    return listed(besideImage);
  }
}

function addressOf({ image_url, source }: Fields): string {
  if (isObject(source) && source.type === "base64") return `data:${source.media_type};base64,${source.data}`;
  return plain(isObject(image_url) ? image_url.url : image_url);
}

function sealed(data: unknown): string {
  return data ? `Sealed reasoning, ${formatBytes(sizeOf(plain(data)))}, which only the provider can read` : "";
}

function listed(fields: Fields): string[] {
  return Object.entries(fields).map(([name, value]) => field(name, value));
}

function paragraphs(texts: string[]): string {
  return texts.filter(Boolean).join("\n\n");
}
