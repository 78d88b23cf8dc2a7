// A file's text as the rows of the viewer, and where a line has gone after an edit.

import { diffArrays } from "diff";

export interface Row {
  /** From 1. A very long line has several rows. */
  line: number;
  /** Where it starts in the text. */
  at: number;
  text: string;
  /** The rows that are highlighted together with it. The rows of a very long line are not highlighted. */
  block: Block | null;
}

export interface Block {
  firstLine: number;
  /** Where it starts and ends in the text. */
  from: number;
  to: number;
}

export interface Layout {
  text: string;
  lines: string[];
  rows: Row[];
  /** Whether the text had more lines than are laid out. */
  cut: boolean;
}

/** A web view cannot scroll through many more. */
const MOST_LINES = 300_000;
const LONGEST_ROW = 1000;
/** A block ends at the first likely border past the short length, and at any line past the long one. */
const BLOCK = { short: 8000, medium: 16_000, long: 28_000 };
const DIFF_MS = 50;

export function layOut(whole: string): Layout {
  const lines = whole.split("\n", MOST_LINES + 2);
  if (lines.at(-1) === "") lines.pop();
  const cut = lines.length > MOST_LINES;
  if (cut) lines.length = MOST_LINES;
  const rows: Row[] = [];
  let block: Block | null = null;
  let at = 0;
  for (const [index, text] of lines.entries()) {
    const line = index + 1;
    if (text.length > LONGEST_ROW) {
      block = null;
      for (const [from, part] of partsOf(text)) rows.push({ line, at: at + from, text: part, block });
    } else {
      const size = at - (block?.from ?? 0);
      const parts = whole.length > BLOCK.long && isBorder(size, lines[index - 1], text);
      if (block === null || parts) block = { firstLine: line, from: at, to: at };
      block.to = at + text.length;
      rows.push({ line, at, text, block });
    }
    at += text.length + 1;
  }
  return { text: cut ? whole.slice(0, at) : whole, lines, rows, cut };
}

/** A comment or a string seldom goes on past a blank line and into one without indentation. */
function isBorder(size: number, before: string | undefined, line: string): boolean {
  return size > BLOCK.long || (before === "" && size > (/^\S/.test(line) ? BLOCK.short : BLOCK.medium));
}

function* partsOf(line: string): Generator<[from: number, part: string]> {
  for (let from = 0; from < line.length; ) {
    const reach = line.slice(from, from + LONGEST_ROW);
    const space = reach.lastIndexOf(" ") + 1;
    const atWord = space > LONGEST_ROW * 0.9 && from + reach.length < line.length;
    // No part ends in half a character.
    const part = atWord ? reach.slice(0, space) : reach.replace(/(?<=.)[\ud800-\udbff]$/s, "");
    yield [from, part];
    from += part.length;
  }
}

/** How many items at the start of a sorted list pass the test. */
export function countWhile<Item>(items: Item[], passes: (item: Item) => boolean): number {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (passes(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The index of a line's first row. */
export function rowOfLine({ rows }: Layout, line: number): number {
  return Math.min(
    countWhile(rows, (row) => row.line < line),
    rows.length - 1,
  );
}

/** The index of the row that holds a place in the text. */
export function rowAt({ rows }: Layout, at: number): number {
  return countWhile(rows, (row) => row.at <= at) - 1;
}

/** Gives the function that finds a line of `before` in `after`. One that has gone is where its replacement is. */
export function lineMover(before: string[], after: string[]): (line: number) => number {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const middle = (lines: string[]) => lines.slice(head, lines.length - tail);
  const changes = diffArrays(middle(before), middle(after), { timeout: DIFF_MS }) ?? [];
  const moved = (line: number): number => {
    if (line <= head) return line;
    if (line > before.length - tail) return line + after.length - before.length;
    let old = head;
    let now = head;
    for (const [index, { count, added, removed }] of changes.entries()) {
      if (!added && line <= old + count) {
        const next = changes[index + 1];
        const room = removed ? (next?.added ? next.count : 1) : count;
        return now + Math.min(line - old, room);
      }
      if (!added) old += count;
      if (!removed) now += count;
    }
    return line;
  };
  return (line) => Math.max(1, Math.min(moved(line), after.length));
}
