// What the cards read from a call, beside the daemon's words for it. Arguments are as the model wrote them, so nothing
// is assumed of their shape.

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

/** The texts of the questions in a call of `ask_user`. */
export function questionsIn(call: Call): string[] {
  const given = [field(call.arguments, "questions")].flat();
  return given.map((item) => field(item, "question") ?? item).filter((text) => typeof text === "string");
}

/** What the person wrote when they passed over questions or a plan. The result quotes it after its first colon. */
export function replyIn({ output }: Call): string | undefined {
  return /^The user [^:\n]*: (.+)/s.exec(output)?.[1];
}

/** Input for a terminal, with a name for each key that prints nothing. */
export function asKeys(input: string): string {
  const control = (key: string) => `‹Ctrl-${String.fromCharCode(key.charCodeAt(0) + 64)}›`;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: those keys are made of them
  return revealHidden(input.replace(/\r\n|\x1b\[[A-D]|[\0-\x1f\x7f]/g, (key) => KEY_NAMES[key] ?? control(key)));
}

/** The form of a call's verb that claims no more than has happened. */
export function verbOf({ name, state, words, result }: Call): string {
  return result?.verb || (state === "running" ? words.doing : words.asked) || name;
}

export function summarizeReads(calls: Call[]): string {
  const busy = calls.some(isOpen);
  const worked = calls.filter((call) => isOpen(call) || call.state === "ok");
  const files = new Set(worked.filter(({ name }) => name === "read").map(({ id, words }) => words.subject || id));
  const searches = worked.filter(({ name }) => name !== "read");
  const [search] = searches;
  const pattern = searches.length === 1 && search?.words.subject;
  const sought = pattern ? `for “${pattern}”` : count(searches.length, "time");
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
