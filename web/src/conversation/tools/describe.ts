// Tool calls in words. Arguments are as the model wrote them, so nothing is assumed of their shape.

import { count } from "../../text/format.ts";
import { revealHidden } from "../../text/hidden.ts";
import { type Call, isOpen } from "../rows.ts";

const KEY_NAMES: Record<string, string> = {
  "\r\n": "↵",
  "\r": "↵",
  "\n": "↵",
  "\t": "‹Tab›",
  "\x1b[A": "↑",
  "\x1b[B": "↓",
  "\x1b[C": "→",
  "\x1b[D": "←",
  "\x1b": "‹Esc›",
  "\x7f": "‹Backspace›",
};

function field(all: unknown, name: string): unknown {
  return typeof all === "object" && all !== null ? (all as Record<string, unknown>)[name] : undefined;
}

export function argument(call: Call, name: string): string {
  const value = field(call.arguments, name);
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

export function flag(call: Call, name: string): boolean {
  return String(field(call.arguments, name)) === "true";
}

/** The texts of the questions in a call of `ask_user`. */
export function questionsIn(call: Call): string[] {
  const given = [field(call.arguments, "questions")].flat();
  return given.map((item) => field(item, "question") ?? item).filter((text) => typeof text === "string");
}

/** What the person wrote when they passed over questions or a plan. The result quotes it after its first colon. */
export function replyIn({ output }: Call): string | undefined {
  return /^The user [^:\n]*: (.+)/s.exec(output)?.[1];
}

/** The files that a patch names, for a call that has no diffs to show. */
export function pathsIn(patch: string): string[] {
  const named = patch.matchAll(/^\*\*\* (?:Add|Update|Delete) File: (.+)/gm);
  return [...new Set(Array.from(named, ([, path = ""]) => path.trim()))];
}

/** Input for a terminal, with a name for each key that prints nothing. */
export function asKeys(input: string): string {
  const control = (key: string) => `‹Ctrl-${String.fromCharCode(key.charCodeAt(0) + 64)}›`;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: those keys are made of them
  return revealHidden(input.replace(/\r\n|\x1b\[[A-D]|[\0-\x1f\x7f]/g, (key) => KEY_NAMES[key] ?? control(key)));
}

/** The argument that best says what a call of an unknown tool is about: its first text. */
export function gist({ arguments: all }: Call): string {
  const values: unknown[] = typeof all === "object" && all !== null ? Object.values(all) : [all];
  return String(values.find((value) => typeof value === "string") ?? "").slice(0, 200);
}

/** A tool's name in words: `plugin__notes__recall` is "recall (notes)". */
export function toolName(name: string): string {
  return name.replace(/^(?:plugin|mcp)__(.+?)__(.+)$/, "$2 ($1)");
}

export type Verb = [asked: string, doing: string, done: string];

/** Picks the form of a verb, such as ["Edit", "Editing", "Edited"], that claims no more than has happened. */
export function tense({ state }: Call, [asked, doing, done]: Verb): string {
  if (state === "ok") return done;
  return state === "running" ? doing : asked;
}

export function summarizeReads(calls: Call[]): string {
  const busy = calls.some(isOpen);
  const worked = calls.filter((call) => isOpen(call) || call.state === "ok");
  const files = new Set(worked.filter(({ name }) => name === "read").map((call) => argument(call, "path")));
  const searches = worked.filter(({ name }) => name !== "read");
  const [search] = searches;
  const sought = search && searches.length === 1 ? `for “${argument(search, "pattern")}”` : `${searches.length} times`;
  const parts = [
    files.size > 0 && `${busy ? "reading" : "read"} ${count(files.size, "file")}`,
    search && `${busy ? "searching" : "searched"} ${sought}`,
  ];
  const sentence = parts.filter(Boolean).join(", ") || "tried to read";
  return sentence.charAt(0).toUpperCase() + sentence.slice(1);
}

/** Output as a terminal would leave it: without escape sequences, and with lines that were overwritten gone. */
export function asPrinted(output: string): string {
  return (
    output
      // biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences are made of them
      .replace(/\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))/g, "")
      .split("\n")
      .map((line) => line.split("\r").findLast(Boolean) ?? "")
      .join("\n")
      .trimEnd()
  );
}
