// Takes a request's body apart for reading. Each part knows its place in the body, and so whether it was new.

export type Span = [start: number, end: number];

export type Kind = "instructions" | "tools" | "user" | "assistant" | "result" | "other";

export interface Part {
  kind: Kind;
  title: string;
  /** One line that stands for the text while it is folded. */
  summary: string;
  text: string;
  /** Pictures that it carries, as data URLs. */
  images: string[];
  start: number;
  bytes: number;
  fresh: boolean;
}

type Content = Pick<Part, "kind" | "title" | "text"> & Partial<Pick<Part, "summary" | "images">>;

const IMAGE = /^data:image\/(png|jpeg|gif|webp);base64,/;
const ROLES = new Map<unknown, [Kind, string]>([
  ["system", ["instructions", "Instructions"]],
  ["developer", ["instructions", "Instructions"]],
  ["user", ["user", "You"]],
  ["assistant", ["assistant", "Model"]],
  ["tool", ["result", "Result"]],
]);

const encoder = new TextEncoder();

export function sizeOf(text: string): number {
  return encoder.encode(text).length;
}

/** Turns offsets in a text's UTF-8 bytes into indices of the string. */
export function spanOf(text: string, start: number, end: number): Span {
  const bytes = encoder.encode(text);
  const index = (offset: number) =>
    new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(0, offset)).length;
  return [index(start), index(end)];
}

/** Null if the body is not a JSON object. No value is left out: what has no better form is shown as JSON. */
export function partsOf(body: string, [freshStart, freshEnd]: Span): Part[] | null {
  if (!isObject(parsed(body))) return null;
  const read = (span: Span): unknown => JSON.parse(body.slice(...span));
  const part = (spans: Span[], content: Content): Part => ({
    summary: content.text.slice(0, 200).replace(/\s+/g, " ").trim(),
    images: [],
    ...content,
    start: spans[0]?.[0] ?? 0,
    bytes: spans.reduce((sum, span) => sum + sizeOf(body.slice(...span)), 0),
    fresh: spans.some(([start, end]) => Math.max(start, freshStart) < Math.min(end, freshEnd)),
  });

  const parts: Part[] = [];
  const rest: { span: Span; name: string; value: unknown }[] = [];
  const calls = new Map<unknown, string>();
  const members = childrenOf(body, body.indexOf("{"));
  for (const [index, span] of members.entries()) {
    const key = members[index - 1];
    if (index % 2 === 0 || !key) continue;
    const name = String(read(key));
    const list = body[span[0]] === "[";
    if (list && name === "messages") {
      for (const message of childrenOf(body, span[0])) parts.push(part([message], messageOf(read(message), calls)));
    } else if (list && name === "tools") parts.push(part([span], toolsOf(read(span) as unknown[])));
    else rest.push({ span: [key[0], span[1]], name, value: read(span) });
  }
  if (rest.length > 0) {
    const title = parts.length > 0 ? "Parameters" : "Fields";
    const text = rest.map(({ name, value }) => field(name, value)).join("\n");
    const spans = rest.map(({ span }) => span);
    parts.unshift(part(spans, { kind: "other", title, text }));
  }
  return parts;
}

/** What the new parts at the end of a conversation are: the person's words, or else the calls that were answered. */
export function gistOf(parts: Part[]): string {
  if (parts.length > 0 && !parts.some(({ fresh }) => fresh)) return "The same request again";
  const added = parts.slice(parts.findLastIndex(({ kind, fresh }) => !fresh || kind === "assistant") + 1);
  const said = added.findLast(({ kind, summary }) => kind === "user" && summary);
  if (said) return `“${said.summary}”`;
  return added.flatMap(({ kind, summary }) => (kind === "result" ? [summary] : [])).join(", ");
}

/** The places of what the array or object at `opening` holds, in valid JSON. An object's keys and values alternate. */
function childrenOf(json: string, opening: number): Span[] {
  const spans: Span[] = [];
  let [depth, start, end] = [0, -1, -1];
  for (let at = opening + 1; at < json.length && depth >= 0; at++) {
    const character = json.charAt(at);
    if (depth === 0 && ",:]}".includes(character)) {
      if (start >= 0) spans.push([start, end]);
      start = -1;
    } else if (character > " ") {
      if (start < 0) start = at;
      if (character === '"') for (at++; json[at] !== '"'; ) at += json[at] === "\\" ? 2 : 1;
      end = at + 1;
    }
    if ("[{".includes(character)) depth++;
    else if ("]}".includes(character)) depth--;
  }
  return spans;
}

function messageOf(message: unknown, calls: Map<unknown, string>): Content {
  const role = isObject(message) && ROLES.get(message.role);
  if (!role) return { kind: "other", title: "Message", text: plain(message) };
  const { role: _role, content, tool_calls, tool_call_id, ...others } = message;
  const images: string[] = [];
  const texts = [content ?? []].flat().map((piece: unknown) => {
    if (isObject(piece) && typeof piece.text === "string") return piece.text;
    const url = isObject(piece) && isObject(piece.image_url) && piece.image_url.url;
    if (typeof url !== "string" || !IMAGE.test(url)) return plain(piece);
    images.push(url);
    return "";
  });
  for (const call of [tool_calls ?? []].flat()) {
    const called = isObject(call) && isObject(call.function) && call.function;
    if (!called) texts.push(plain(call));
    else {
      const values = parsed(called.arguments);
      const fields = isObject(values) ? Object.entries(values) : [["arguments", values] as const];
      const subject = fields.find(([name]) => ["path", "command", "pattern", "url", "query"].includes(name))?.[1];
      const verb = called.name === "bash" ? "$" : plain(called.name);
      calls.set(call.id, `${verb} ${typeof subject === "string" ? subject : ""}`.trim());
      texts.push(
        [`Calls ${plain(called.name)}`, ...fields.map(([name, value]) => `  ${field(name, value)}`)].join("\n"),
      );
    }
  }
  texts.push(...Object.entries(others).map(([name, value]) => field(name, value)));
  const summary = calls.get(tool_call_id);
  const text = texts.filter(Boolean).join("\n\n");
  return { kind: role[0], title: role[1], text, images, ...(summary && { summary }) };
}

function toolsOf(tools: unknown[]): Content {
  const names = tools.map((tool) => (isObject(tool) && isObject(tool.function) ? plain(tool.function.name) : "other"));
  return { kind: "tools", title: "Tools", summary: names.join(", "), text: JSON.stringify(tools, null, 2) };
}

function field(name: string, value: unknown): string {
  return `${name}: ${plain(value)}`;
}

function plain(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}

function parsed(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
