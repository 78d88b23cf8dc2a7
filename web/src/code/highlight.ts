// Syntax highlighting as data: lines of spans, never HTML.

import type { RootContent } from "hast";
import type { createLowlight } from "lowlight";
import { useEffect } from "react";
import { create } from "zustand";
import { reportFailure } from "../ui/notices.ts";
import { GRAMMARS, grammarFor } from "./grammars.ts";

export interface Span {
  text: string;
  className?: string;
}

export type Highlighter = (code: string) => Span[][];

/** Past this many characters at once, highlighting would hold up the window. */
const LONGEST = 30_000;

const useHighlighters = create<Record<string, Highlighter>>(() => ({}));
const requested = new Set<string>();
let engine: Promise<ReturnType<typeof createLowlight>> | undefined;

const plain: Highlighter = (code) => code.split("\n").map((text) => [{ text }]);

/** The highlighter for a language or a path. It leaves text plain until the grammar has loaded, or if there is none. */
export function useHighlighter(hint: string): Highlighter {
  const name = grammarFor(hint);
  useEffect(() => {
    if (name) load(name).catch(reportFailure);
  }, [name]);
  return useHighlighters((ready) => (name && ready[name]) || plain);
}

async function load(name: string): Promise<void> {
  const grammar = GRAMMARS[name];
  if (!grammar || requested.has(name)) return;
  requested.add(name);
  engine ??= import("./engine.ts").then(({ lowlight }) => lowlight);
  const [lowlight, { default: definition }] = await Promise.all([engine, grammar[0]()]);
  lowlight.register(name, definition);
  const highlight: Highlighter = (code) =>
    code.length > LONGEST ? plain(code) : toLines(lowlight.highlight(name, code).children);
  useHighlighters.setState({ [name]: highlight });
}

function toLines(nodes: RootContent[], className?: string, lines: Span[][] = [[]]): Span[][] {
  for (const node of nodes) {
    if (node.type === "element") toLines(node.children, (node.properties.className as string[]).join(" "), lines);
    if (node.type !== "text") continue;
    for (const [index, text] of node.value.split("\n").entries()) {
      if (index > 0) lines.push([]);
      if (text) lines.at(-1)?.push({ text, className });
    }
  }
  return lines;
}
