// Reads unified hunks into numbered, highlighted lines, with the changed words marked.

import { diffWordsWithSpace } from "diff";
import type { Highlighter, Span } from "./highlight.ts";

export interface DiffLine {
  kind: "context" | "added" | "removed";
  text: string;
  /** Its number before the change; null for an added line. */
  before: number | null;
  /** Its number after the change; null for a removed line. */
  after: number | null;
  /** It is the file's last line, and has no line break. */
  unended?: true;
}

export interface Hunk {
  /** Its `@@` line. */
  header: string;
  /** What git found to name the place, such as the enclosing function. */
  heading: string;
  lines: DiffLine[];
}

type Range = [start: number, end: number];

/** A pair of lines that has less than this share in common is a rewrite, and marking its words would be noise. */
const LEAST_IN_COMMON = 0.35;
const LOOK_AHEAD = 6;

export function parsePatch(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  let before = 0;
  let after = 0;
  for (const line of patch.split(/\r?\n/)) {
    const header = /^@@ -(\d+)\S* \+(\d+)\S* @@ ?(.*)/.exec(line);
    const lines = hunks.at(-1)?.lines;
    const text = line.slice(1);
    if (header) {
      before = Number(header[1]);
      after = Number(header[2]);
      hunks.push({ header: line, heading: header[3] ?? "", lines: [] });
    } else if (line[0] === "+") lines?.push({ kind: "added", text, before: null, after: after++ });
    else if (line[0] === "-") lines?.push({ kind: "removed", text, before: before++, after: null });
    else if (line[0] === " ") lines?.push({ kind: "context", text, before: before++, after: after++ });
    else if (line[0] === "\\") Object.assign(lines?.at(-1) ?? {}, { unended: true });
  }
  return hunks;
}

/** The line of the first change, in the file as it has become. For lines removed from its end, that is its last line. */
export function firstChange(patch: string | null | undefined): number | undefined {
  const lines = parsePatch(patch ?? "")[0]?.lines ?? [];
  const first = lines.findIndex(({ kind }) => kind !== "context");
  return (lines.slice(first).find(({ after }) => after !== null) ?? lines[first - 1])?.after ?? undefined;
}

/** Each line's spans. The two sides are highlighted apart, as each is valid code and their mixture is not. */
export function paint(lines: DiffLine[], highlight: Highlighter): Span[][] {
  const spans = new Map<DiffLine, Span[]>();
  for (const other of ["added", "removed"]) {
    const side = lines.filter(({ kind }) => kind !== other);
    const painted = highlight(side.map(({ text }) => text).join("\n"));
    for (const [index, line] of side.entries()) spans.set(line, painted[index] ?? []);
  }
  for (const [removed, added] of pairs(lines)) {
    const words = changedWords(removed.text, added.text);
    spans.set(removed, mark(spans.get(removed) ?? [], words.removed));
    spans.set(added, mark(spans.get(added) ?? [], words.added));
  }
  return lines.map((line) => spans.get(line) ?? []);
}

/** Each removed line with the added one that is most like it, in order. */
function* pairs(lines: DiffLine[]): Generator<[DiffLine, DiffLine]> {
  let next = 0;
  for (const [index, line] of lines.entries()) {
    if (line.kind !== "removed") continue;
    next = Math.max(next, index);
    if (next === index) while (lines[next]?.kind === "removed") next++;
    const ahead = lines.slice(next, next + LOOK_AHEAD);
    const end = ahead.findIndex(({ kind }) => kind !== "added");
    const words = new Set(line.text.match(/\w+/g));
    const shared = (end < 0 ? ahead : ahead.slice(0, end)).map(
      ({ text }) => [...new Set(text.match(/\w+/g))].filter((word) => words.has(word)).length,
    );
    const best = shared.indexOf(Math.max(...shared));
    const partner = ahead[best];
    if (!partner) continue;
    yield [line, partner];
    next += best + 1;
  }
}

function changedWords(before: string, after: string): { removed: Range[]; added: Range[] } {
  const removed: Range[] = [];
  const added: Range[] = [];
  let left = 0;
  let right = 0;
  let common = 0;
  for (const part of diffWordsWithSpace(before, after, { maxEditLength: 60 }) ?? []) {
    const { length } = part.value;
    if (part.removed) removed.push([left, left + length]);
    else if (part.added) added.push([right, right + length]);
    else common += part.value.trim().length;
    if (!part.added) left += length;
    if (!part.removed) right += length;
  }
  const similar = common >= LEAST_IN_COMMON * Math.min(before.trim().length, after.trim().length);
  return similar ? { removed, added } : { removed: [], added: [] };
}

function mark(spans: Span[], ranges: Range[]): Span[] {
  let start = 0;
  return spans.flatMap(({ text, className }) => {
    const from = start;
    const to = start + text.length;
    start = to;
    const cuts = [...new Set([from, ...ranges.flat().filter((cut) => cut > from && cut < to)])];
    return cuts.map((cut, index) => ({
      text: text.slice(cut - from, (cuts[index + 1] ?? to) - from),
      className: ranges.some(([a, b]) => a <= cut && cut < b) ? `${className ?? ""} changed`.trim() : className,
    }));
  });
}
