// Turns what was typed or pasted about an MCP server into its definition, and a definition into a form.

import type { McpDefinition } from "@horon/sdk";
import { unquoted } from "../text/quoting.ts";
import { quoted, splitWords, withVariables } from "./words.ts";

export interface Typed {
  name: string;
  kind: "program" | "address";
  /** The command line or the URL. */
  target: string;
  /** One on a line. */
  variables: string;
  headers: string;
  tokenVariable: string;
}

export const EMPTY: Typed = { name: "", kind: "program", target: "", variables: "", headers: "", tokenVariable: "" };

const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

export function typedOf(name: string, definition: McpDefinition): Typed {
  const { command, args = [], env = {}, url, headers = {}, bearer_token_env } = definition;
  const lines = (pairs: Record<string, string>, line: (name: string, value: string) => string) =>
    Object.entries(pairs)
      .map(([name, value]) => line(name, value))
      .join("\n");
  return {
    name,
    kind: command ? "program" : "address",
    target: command ? [command, ...args].map(quoted).join(" ") : (url ?? ""),
    variables: lines(env, (name, value) => `${name}=${value && quoted(value)}`),
    headers: lines(headers, (name, value) => `${name}: ${value}`),
    tokenVariable: bearer_token_env ?? "",
  };
}

/**
 * Throws an error that says what to mend. A field that is as `saved` filled it keeps its saved value, even one that a
 * field cannot hold, such as a line break.
 */
export function definitionOf(typed: Typed, saved?: McpDefinition): McpDefinition {
  const before = saved && typedOf(typed.name, saved);
  const isKept = (field: keyof Typed) => before?.kind === typed.kind && before[field] === typed[field];
  if (typed.kind === "address") {
    return {
      url: unquoted(typed.target),
      headers: isKept("headers") ? saved?.headers : readHeaders(typed.headers),
      bearer_token_env: unquoted(typed.tokenVariable).replace(/^\$\{?(\w+)\}?$/, "$1") || null,
    };
  }
  const env = isKept("variables") ? saved?.env : readVariables(typed.variables);
  if (isKept("target")) return { command: saved?.command, args: saved?.args, env };
  const { assigned, words } = readCommand(typed.target);
  return { command: words[0], args: words.slice(1), env: { ...env, ...assigned } };
}

/** Variables may be set in front of the program, as in a shell. */
function readCommand(line: string): { assigned: Record<string, string>; words: string[] } {
  const all = splitWords(line.replace(/^\s*\$\s/, ""));
  const operator = all.find(({ isOperator }) => isOperator)?.text;
  if (operator) throw new Error(`No shell runs the command, so “${operator}” means nothing. Use sh -c '…' for that.`);
  const words = all.map(({ text }) => text);
  if (words[0] === "env" && ASSIGNMENT.test(words[1] ?? "")) words.shift();
  const start = words.findIndex((word) => !ASSIGNMENT.test(word));
  if (start < 0) throw new Error("The command names no program.");
  if (words[0]?.startsWith("{")) throw new Error("This JSON is incomplete, or has no server in it.");
  if (words[start + 1] === "mcp" && words[start + 2]?.startsWith("add")) {
    throw new Error("This adds a server to another program. Give the command that starts the server itself.");
  }
  if (/^https?:\/\//i.test(words[start] ?? "")) throw new Error("This is an address. Choose “An address” above.");
  const assigned = words.slice(0, start).map((word) => ASSIGNMENT.exec(word)?.slice(1) ?? []);
  return { assigned: Object.fromEntries(assigned), words: words.slice(start) };
}

/** Takes the lines of a shell's profile and of a `.env` file. */
function readVariables(text: string): Record<string, string> {
  return readLines(text, "a name, then “=”, then the value", (line) => {
    const [, name, value = ""] = /^(?:export\s+)?([^\s=]+)\s*=\s*(.*)$/.exec(line) ?? [];
    if (!name) return undefined;
    // Only a value that opens with a quote is read as a shell would. Any other is taken whole, spaces and all.
    if (!/^["'“]/.test(value)) return [name, withVariables(value.replace(/\s+#.*$/, ""))];
    const words = splitWords(value.replace(/(?<=["'”])(?:;|\s+#[^"']*)$/, ""));
    return [name, words.map(({ text }) => text).join(" ")];
  });
}

/** Takes `curl`'s `-H "Name: value"` and JSON's `"Name": "value",` too. */
function readHeaders(text: string): Record<string, string> {
  return readLines(text, "a name, then “:”, then the value", (line) => {
    const member = /^"([^"]+)"\s*:\s*"(.*)",?$/.exec(line);
    const header = unquoted(line.replace(/^(?:-H|--header)\s+/, "").replace(/\s+\\$/, ""));
    const [, name, value = ""] = member ?? /^([^\s:]+)\s*:\s*(.*)$/.exec(header) ?? [];
    return name ? [name, withVariables(unquoted(value))] : undefined;
  });
}

function readLines(
  text: string,
  shape: string,
  read: (line: string) => [string, string] | undefined,
): Record<string, string> {
  const pairs = text.split("\n").flatMap((line, index) => {
    if (/^\s*(?:#|$)/.test(line)) return [];
    const pair = read(line.trim());
    if (!pair) throw new Error(`Line ${index + 1} needs ${shape}.`);
    return [pair];
  });
  return Object.fromEntries(pairs);
}
