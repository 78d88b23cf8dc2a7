// Where the person is in a file: the marked lines and the row at the top. Both stay with their text when the file is
// edited, and come back when the pane does.

import { type RefObject, useLayoutEffect, useRef, useState } from "react";
import type { VirtualizerHandle } from "virtua";
import { type Layout, lineMover, rowOfLine } from "./layout.ts";
import type { OpenFile } from "./open.ts";

/** The line where the marking began, and the one that it has reached. */
export interface Marks {
  anchor: number;
  head: number;
}

interface Place {
  marks: Marks | null;
  /** The row at the top, and how many of its pixels are out of sight. */
  top: { row: number; hidden: number };
}

const places = new WeakMap<OpenFile, Place>();
/** How much shows above a line that was asked for. */
const LEAD_PX = 100;

export function usePlace(file: OpenFile, layout: Layout, list: RefObject<VirtualizerHandle | null>) {
  const within = (line: number) => Math.max(1, Math.min(line, layout.lines.length));
  const [marks, setMarks] = useState<Marks | null>(null);
  const shown = useRef(layout);
  const mark = (marks: Marks | null) => {
    const place = places.get(file);
    const kept = marks && { anchor: within(marks.anchor), head: within(marks.head) };
    if (place) place.marks = kept;
    setMarks(kept);
  };

  // biome-ignore lint/correctness/useExhaustiveDependencies: it goes there once for each request, not with each edit
  useLayoutEffect(() => {
    const { line, end = line } = file;
    const asked = line !== undefined && end !== undefined && line <= layout.lines.length;
    const place = places.get(file) ?? {
      marks: asked ? { anchor: line, head: end } : null,
      top: line ? { row: rowOfLine(layout, line), hidden: -LEAD_PX } : { row: 0, hidden: 0 },
    };
    places.set(file, place);
    shown.current = layout;
    mark(place.marks);
    list.current?.scrollToIndex(place.top.row, { offset: place.top.hidden });
  }, [file]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: it acts once for each edit
  useLayoutEffect(() => {
    const before = shown.current;
    const place = places.get(file);
    shown.current = layout;
    if (before === layout || !place) return;
    // The browser's own selection would stay with the rows, which now hold other lines.
    if (getSelection()?.anchorNode?.parentElement?.closest(".source")) getSelection()?.removeAllRanges();
    const moved = lineMover(before.lines, layout.lines);
    mark(place.marks && { anchor: moved(place.marks.anchor), head: moved(place.marks.head) });
    const { row, hidden } = place.top;
    const line = before.rows[row]?.line;
    // Whoever is at the very top sees what is added there.
    if (line === undefined || (row === 0 && hidden <= 0)) return;
    const now = rowOfLine(layout, moved(line)) + row - rowOfLine(before, line);
    place.top = { row: now, hidden };
    if (now !== row) list.current?.scrollToIndex(now, { offset: hidden });
  }, [layout]);

  const noteScroll = (offset: number) => {
    const place = places.get(file);
    if (!place || !list.current) return;
    const row = list.current.findItemIndex(offset);
    place.top = { row, hidden: offset - list.current.getItemOffset(row) };
  };
  return { marks, mark, noteScroll, topRow: () => places.get(file)?.top.row ?? 0 };
}
