// Line comments, and the prompt that they become.

import type { DiffLine } from "../code/patch.ts";
import { relativeTo } from "../text/paths.ts";

export interface Comment {
  /** From `placeOf`. */
  place: string;
  path: string;
  line: DiffLine;
  text: string;
}

/** Names a line of one diff. With its text in the name, a comment never slides onto a line that took its number. */
export function placeOf(diff: string, { kind, before, after, text }: DiffLine): string {
  return `${diff}\0${kind === "removed" ? -(before ?? 0) : after}\0${text}`;
}

export function isIn(diff: string, place: string): boolean {
  return place.startsWith(`${diff}\0`);
}

export function numberOf(line: DiffLine): number {
  return line.after ?? line.before ?? 0;
}

/** Those that say something, by file and line. */
export function written(comments: Comment[]): Comment[] {
  return comments
    .filter(({ text }) => text.trim())
    .sort((a, b) => a.path.localeCompare(b.path, "en") || numberOf(a.line) - numberOf(b.line));
}

/** Each line is quoted, as its number may have moved since. */
export function promptOf(comments: Comment[], cwd: string): string {
  const blocks = written(comments).map(({ path, line, text }) => {
    const heading = `${relativeTo(cwd, path)}:${numberOf(line)}${line.kind === "removed" ? " (a removed line)" : ""}`;
    return [heading, ...(line.text.trim() ? [`> ${line.text.trim()}`] : []), text.trim()].join("\n");
  });
  const opening = `Please address ${blocks.length === 1 ? "this review comment" : "these review comments"}.`;
  return [opening, ...blocks].join("\n\n");
}
