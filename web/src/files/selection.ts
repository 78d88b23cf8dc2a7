// Reads the browser's selection as a part of the file, including the rows between its ends that are not drawn.

import type { Layout } from "./layout.ts";
import type { Marks } from "./usePlace.ts";

interface Selected {
  text: string;
  marks: Marks;
  /** The indexes of the rows at its ends. */
  rows: number[];
}

export function selectionIn(viewer: HTMLElement | null, layout: Layout): Selected | undefined {
  const selection = getSelection();
  const locate = (node: Node | null | undefined, offset = 0) => {
    const element = (node instanceof Element ? node : node?.parentElement)?.closest<HTMLElement>("[data-row]");
    const index = Number(element?.dataset.row);
    const row = layout.rows[index];
    if (!node || !element || !row || !viewer?.contains(element)) return undefined;
    const before = new Range();
    before.setStart(element, 0);
    before.setEnd(node, offset);
    return { index, line: row.line, at: row.at + before.toString().length };
  };
  const anchor = locate(selection?.anchorNode, selection?.anchorOffset);
  const head = locate(selection?.focusNode, selection?.focusOffset);
  if (!anchor || !head) return undefined;
  const [start, end] = anchor.at <= head.at ? [anchor, head] : [head, anchor];
  // A selection that ends where a line begins has nothing of that line.
  if (end.line > start.line && layout.text[end.at - 1] === "\n") end.line--;
  return {
    text: layout.text.slice(start.at, end.at),
    marks: { anchor: anchor.line, head: head.line },
    rows: [...new Set([start.index, end.index])],
  };
}
