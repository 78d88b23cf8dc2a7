// Keeps white space from pushing the rest of a text out of sight.

import { revealHidden, revealSpaces } from "./hidden.ts";

const MOST_BLANK_LINES = 2;
const MOST_SPACES = 80;
/** More than a line has room for, so that the line ends in an ellipsis. */
const LINE_CHARACTERS = 300;

/** Text to approve, with hidden characters and unusual spaces spelled out, and long runs of blank lines or of spaces counted. */
export function revealAll(text: string): string {
  const counted = revealHidden(text).replace(/\s{4,}/g, (run) => {
    const lines = run.split("\n");
    const blank = lines.length - 2;
    const kept = blank > MOST_BLANK_LINES ? [lines[0] ?? "", `‹${blank} blank lines›`, lines.at(-1) ?? ""] : lines;
    return kept.map((line) => (line.length > MOST_SPACES ? ` ‹${line.length} spaces› ` : line)).join("\n");
  });
  return revealSpaces(counted);
}

/** The start of a text, for a line that is truncated. */
export function oneLine(text: string): string {
  const words: string[] = [];
  let length = 0;
  for (const [word] of text.matchAll(/\S+/g)) {
    words.push(word);
    length += word.length + 1;
    if (length > LINE_CHARACTERS) break;
  }
  return words.join(" ").slice(0, LINE_CHARACTERS);
}
