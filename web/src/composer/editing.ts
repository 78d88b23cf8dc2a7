// The composer's decisions, apart from the page: what a key means, what is being completed, what a send leaves behind.

import { isComposing, matchesKeys } from "../ui/keys.ts";
import type { Draft } from "./drafts.ts";

export type Press = Parameters<typeof matchesKeys>[0] & Pick<KeyboardEvent, "isComposing" | "keyCode" | "repeat">;

export type Intent =
  | "send"
  | "steer"
  | "allow"
  | "nothing"
  | "recall"
  | "page-up"
  | "page-down"
  | "accept"
  | "complete"
  | "next"
  | "previous"
  | "dismiss";

export interface Situation {
  empty: boolean;
  suggesting: boolean;
  /** Whether a question has been on screen long enough to have been seen. */
  asking: boolean;
  /** An on-screen keyboard has no other way to make a new line than Enter. */
  touch?: boolean;
}

/** Null leaves the key to the text field and to the window's shortcuts. */
export function intentOf(press: Press, { empty, suggesting, asking, touch }: Situation): Intent | null {
  if (isComposing(press)) return null;
  const is = (keys: string) => matchesKeys(press, keys);
  if (touch && is("enter")) return null;
  if (suggesting) {
    if (is("enter")) return "accept";
    if (is("tab")) return "complete";
    if (is("arrowdown")) return "next";
    if (is("arrowup")) return "previous";
    if (is("escape")) return "dismiss";
  }
  if (is("enter") && empty) return asking && !press.repeat ? "allow" : "nothing";
  if (is("enter")) return "send";
  if (is("mod+enter")) return empty ? "nothing" : "steer";
  if (is("arrowup") && empty) return "recall";
  if (is("pageup")) return "page-up";
  return is("pagedown") ? "page-down" : null;
}

export interface Completion {
  kind: "file" | "command";
  query: string;
  /** The part of the text that a choice replaces. */
  start: number;
  end: number;
}

export function completionAt(text: string, caret: number): Completion | null {
  const command = /^\/(\S*)$/.exec(text);
  if (command) return { kind: "command", query: command[1] ?? "", start: 0, end: text.length };
  const from = Math.max(0, caret - 300);
  const query = /(?:^|[\s(])@([^\s@]*)$/.exec(text.slice(from, caret))?.[1];
  if (query === undefined) return null;
  const rest = /^\S*/.exec(text.slice(caret))?.[0] ?? "";
  return { kind: "file", query, start: caret - query.length - 1, end: caret + rest.length };
}

export function mention(path: string): string {
  return /\s/.test(path) ? `@"${path}"` : `@${path}`;
}

/** Puts words in place of a range, with a space on either side, and says where the caret goes. */
export function insertWords(
  text: string,
  { start, end }: Pick<Completion, "start" | "end">,
  words: string,
): { text: string; caret: number } {
  const before = text.slice(0, start);
  const head = `${before}${/[^\s(]$/.test(before) ? " " : ""}${words} `;
  return { text: head + text.slice(end).replace(/^ /, ""), caret: head.length };
}

/** The first part in braces between two places in a text, which the person is to fill in. */
export function blankIn(text: string, from: number, to: number): [start: number, end: number] | undefined {
  const blank = /\{[^{}]*\}/.exec(text.slice(from, to));
  return blank ? [from + blank.index, from + blank.index + blank[0].length] : undefined;
}

export function isEmpty({ text, images }: Draft): boolean {
  return !/\S/.test(text) && images.length === 0;
}

/** What stays in the composer once the daemon has a message: whatever was added while it was on its way. */
export function remainder(now: Draft, sent: Draft): Draft {
  return {
    text: now.text.startsWith(sent.text) ? now.text.slice(sent.text.length) : now.text,
    images: now.images.filter((image) => !sent.images.includes(image)),
  };
}
