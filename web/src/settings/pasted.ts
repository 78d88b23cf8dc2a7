// Fills the form of an MCP server from what its README offers: a block of JSON, or another agent's `mcp add` command.

import type { McpDefinition } from "@horon/sdk";
import { isObject, parsed } from "../sent/json.ts";
import { type Typed, typedOf } from "./servers.ts";
import { splitWords } from "./words.ts";

const ADD = /^\s*(?:\$\s+)?(?:claude|codex|gemini|horon|horon-agent)\s+mcp\s+add\s/;
/** The options of `mcp add` that are followed by a value. */
const WITH_VALUE = /^(?:-[eHst]|--(?:env|header|scope|transport|url|bearer-token-env(?:-var)?))$/;

/** Undefined for any other text. The name is empty if the text has none. */
export function formOfPasted(text: string): Typed | undefined {
  if (ADD.test(text)) return ofCommand(text.replace(ADD, ""));
  // A README often shows only the member that is to go into a file.
  return ofJson("", parsed(text)) ?? ofJson("", parsed(`{${text.replace(/,\s*$/, "")}}`));
}

/** The first server in it, however deep it is wrapped. */
function ofJson(name: string, value: unknown): Typed | undefined {
  if (!isObject(value)) return undefined;
  const { command, args, env, url, headers } = value;
  const texts = (pairs: unknown) =>
    Object.fromEntries(Object.entries(isObject(pairs) ? pairs : {}).map(([name, value]) => [name, String(value)]));
  if (typeof command === "string") {
    return typedOf(name, { command, args: Array.isArray(args) ? args.map(String) : [], env: texts(env) });
  }
  if (typeof url === "string") return typedOf(name, { url, headers: texts(headers) });
  return Object.entries(value)
    .map(([name, inner]) => ofJson(name, inner))
    .find(Boolean);
}

function ofCommand(line: string): Typed | undefined {
  const words = wordsOf(line);
  const definition: McpDefinition = {};
  const plain: string[] = [];
  // The name comes first. From the program on, options are the program's own.
  while (words.length > 0 && (plain.length < 2 || /^https?:/.test(plain[1] ?? ""))) {
    const word = words.shift() ?? "";
    if (word === "--") break;
    const [, joined, attached] = /^(--[\w-]+)=(.*)$/s.exec(word) ?? [];
    const option = joined ?? word;
    if (WITH_VALUE.test(option)) take(definition, option, attached ?? words.shift() ?? "");
    else if (!word.startsWith("-")) plain.push(word);
  }
  const [name = "", target, ...args] = [...plain, ...words];
  const url = definition.url ?? (/^https?:/.test(target ?? "") ? target : undefined);
  if (url) return typedOf(name, { ...definition, url });
  return target ? typedOf(name, { env: definition.env, command: target, args }) : undefined;
}

/** A line that cannot be read is pasted as it is, and saving then says what is wrong with it. */
function wordsOf(line: string): string[] {
  try {
    return splitWords(line).map(({ text }) => text);
  } catch {
    return [];
  }
}

function take(definition: McpDefinition, option: string, value: string): void {
  const [, name = "", rest = ""] = /^([^=:]*)[=:]\s*(.*)$/s.exec(value) ?? [];
  if (option === "-e" || option === "--env") definition.env = { ...definition.env, [name]: rest };
  else if (option === "-H" || option === "--header") definition.headers = { ...definition.headers, [name]: rest };
  else if (option === "--url") definition.url = value;
  else if (option.startsWith("--bearer")) definition.bearer_token_env = value;
}
