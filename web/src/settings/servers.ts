// Turns what was typed about an MCP server into edits of the config.

import type { ConfigEdit } from "@horon/sdk";

export interface Typed {
  name: string;
  kind: "program" | "address";
  /** The command line or the URL. */
  target: string;
  /** Variables or headers, one on a line. */
  pairs: string;
  tokenVariable: string;
}

/** Throws an error that says what to mend. */
export function editsFor({ name, kind, target, pairs, tokenVariable }: Typed): ConfigEdit[] {
  const [command, ...args] = kind === "program" ? splitWords(target) : [];
  const keys =
    kind === "program"
      ? { command, args, env: readPairs(pairs, "=") }
      : { url: target.trim(), headers: readPairs(pairs, ":"), bearer_token_env: tokenVariable.trim() };
  return Object.entries(keys)
    .filter(([, value]) => Object.keys(value ?? "").length > 0)
    .map(([key, value]) => ({ key: ["mcp", name.trim(), key], value }));
}

/** Quotes keep words together. A backslash is itself, as in a Windows path. */
function splitWords(line: string): string[] {
  const quoted = /"([^"]*)"|'([^']*)'/g;
  if (/["']/.test(line.replace(quoted, ""))) throw new Error("A quote in the command is not closed.");
  return (line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []).map((word) => word.replace(quoted, "$1$2"));
}

function readPairs(text: string, separator: string): Record<string, string> {
  const pairs = text.split("\n").flatMap((line, index) => {
    const at = line.indexOf(separator);
    if (line.trim() === "") return [];
    if (at < 1) throw new Error(`Line ${index + 1} needs a name, then “${separator}”, then the value.`);
    return [[line.slice(0, at).trim(), line.slice(at + 1).trim()]];
  });
  return Object.fromEntries(pairs);
}
