// Tool calls in words. Arguments are as the model wrote them, so nothing is assumed of their shape.

import { count } from "../../text/format.ts";
import { type Call, isOpen } from "../rows.ts";

export function argument({ arguments: all }: Call, name: string): string {
  const value = typeof all === "object" && all !== null ? (all as Record<string, unknown>)[name] : undefined;
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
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

/** Picks the form of a verb, such as ["Edit", "Editing", "Edited"], that claims no more than has happened. */
export function tense({ state }: Call, [asked, doing, done]: [string, string, string]): string {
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
