// Cuts a text into runs by what is to be marked in it: what was new, secrets' placeholders, and what was searched for.

import { patternFor } from "../text/pattern.ts";
import type { Span } from "./json.ts";

export type Marks = Partial<Record<"fresh" | "secret" | "match", Span[]>>;

export interface Run {
  start: number;
  text: string;
  /** The names of the marks on it, with spaces between. */
  marks: string;
}

export function placeholdersIn(text: string): Span[] {
  return spansOf(text, /\[secret:[\w.-]*#[0-9a-f]+\]/g);
}

/** How the placeholders for a secret of this name begin. */
export function placeholderFor(name: string): string {
  return `[secret:${name.replace(/[^\w.-]/g, "").slice(0, 64)}#`;
}

/** Ignores case. In a `raw` body the query is also found as JSON writes it, even inside a call's arguments. */
export function matchesIn(text: string, query: string, raw = false): Span[] {
  if (!query) return [];
  const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
  const spellings = new Set(raw ? [escaped(escaped(query)), escaped(query), query] : [query]);
  return spansOf(text, patternFor(...spellings));
}

function spansOf(text: string, pattern: RegExp): Span[] {
  return Array.from(text.matchAll(pattern), ({ index, 0: found }) => [index, index + found.length]);
}

/** The runs within `shown`. The spans of each mark are in order and apart. */
export function runsOf(text: string, shown: Span, marks: Marks): Run[] {
  // A cut inside a surrogate pair would draw half a character.
  const whole = (at: number) => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at);
  const from = whole(shown[0]);
  const to = whole(shown[1]);
  const queues = Object.entries(marks).map(([name, spans]) => ({
    name,
    spans: spans.filter(([start, end]) => start < end && start < to && end > from).reverse(),
  }));
  const runs: Run[] = [];
  for (let start = from; start < to; ) {
    let end = to;
    const names: string[] = [];
    for (const { name, spans } of queues) {
      if (spans.at(-1)?.[1] === start) spans.pop();
      const [opens, closes] = spans.at(-1) ?? [to, to];
      if (opens <= start) names.push(name);
      end = Math.min(end, opens <= start ? closes : opens);
    }
    runs.push({ start, text: text.slice(start, end), marks: names.join(" ") });
    start = end;
  }
  return runs;
}
