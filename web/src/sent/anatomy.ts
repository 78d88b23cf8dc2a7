// Takes a request's body apart for reading. Each part knows its place in the body, and so whether it was new.

import { type Calls, type Content, instructionsOf, isResult, itemOf, lineOf, toolsOf } from "./content.ts";
import { childrenOf, field, isObject, membersOf, parsed, type Span, sizeOf } from "./json.ts";

export interface Part extends Required<Content> {
  start: number;
  bytes: number;
  fresh: boolean;
}

/** Null if the body is not a JSON object. No value is left out: what has no better form is shown as JSON. */
export function partsOf(body: string, fresh: Span): Part[] | null {
  if (!isObject(parsed(body))) return null;
  const read = (span: Span): unknown => JSON.parse(body.slice(...span));
  const part = (spans: Span[], content: Content): Part => ({
    images: [],
    ...content,
    summary: content.summary ?? lineOf(content.text),
    start: spans[0]?.[0] ?? 0,
    bytes: spans.reduce((sum, span) => sum + sizeOf(body.slice(...span)), 0),
    fresh: spans.some((span) => isFresh(body, span, fresh)),
  });

  const parts: Part[] = [];
  const rest: { span: Span; text: string }[] = [];
  const calls: Calls = new Map();
  for (const { name, value, whole } of membersOf(body, body.indexOf("{"))) {
    const isList = body[value[0]] === "[";
    if (isList && (name === "messages" || name === "input")) {
      const items = childrenOf(body, value[0]).flatMap((message) => itemsIn(body, message));
      for (const { span, item } of items) parts.push(part([span], itemOf(item, calls)));
    } else if (isList && name === "tools") parts.push(part([value], toolsOf(read(value) as unknown[])));
    else if (name === "system" || name === "instructions") parts.push(part([value], instructionsOf(read(value))));
    else rest.push({ span: whole, text: field(name, read(value)) });
  }
  if (rest.length > 0) {
    const title = parts.length > 0 ? "Parameters" : "Fields";
    const text = rest.map(({ text }) => text).join("\n");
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
  if (added.at(-1)?.title === "Reminder") return "A reminder to check the edits";
  return added.flatMap(({ kind, summary }) => (kind === "result" ? [summary] : [])).join(", ");
}

/** The Messages format puts tools' results into the person's message. Each is read apart, as in the other formats. */
function itemsIn(body: string, span: Span): { span: Span; item: unknown }[] {
  const message: unknown = JSON.parse(body.slice(...span));
  const whole = [{ span, item: message }];
  if (!isObject(message) || message.role !== "user" || Object.keys(message).length !== 2) return whole;
  const blocks = message.content;
  if (!Array.isArray(blocks) || !blocks.some(isResult)) return whole;
  const list = membersOf(body, span[0]).findLast(({ name }) => name === "content")?.value ?? span;
  const places = childrenOf(body, list[0]);
  const starts = blocks.flatMap((block, at) => (at === 0 || isResult(block) || isResult(blocks[at - 1]) ? at : []));
  return starts.map((first, index) => {
    const end = starts[index + 1] ?? blocks.length;
    const item: unknown = isResult(blocks[first]) ? blocks[first] : { role: "user", content: blocks.slice(first, end) };
    return { span: [places[first]?.[0] ?? span[0], places[end - 1]?.[1] ?? span[1]], item };
  });
}

/** A cache mark that has moved on leaves only the brackets after it changed, which does not make a part new. */
function isFresh(body: string, [start, end]: Span, [freshStart, freshEnd]: Span): boolean {
  const changed = body.slice(Math.max(start, freshStart), Math.min(end, freshEnd));
  return /[^\]}\s]/.test(changed);
}
