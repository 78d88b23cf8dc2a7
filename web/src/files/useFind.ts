// The matches of a text in the open file, and which of them is in view.

import { type RefObject, useMemo, useState } from "react";
import type { VirtualizerHandle } from "virtua";
import { patternFor } from "../text/pattern.ts";
import type { Match } from "./LineView.tsx";
import { countWhile, type Layout, type Row, rowAt } from "./layout.ts";
import type { usePlace } from "./usePlace.ts";

export const MOST_MATCHES = 10_000;

export interface Finding {
  query: string;
  /** The index of the current match. */
  position: number;
  total: number;
  current: Match | undefined;
  /** Takes a new query, and goes to its first match from the place on screen. */
  seek: (query: string) => void;
  step: (by: number) => void;
  matchesOn: (row: Row) => Match[] | undefined;
}

/** Nothing matches unless the find bar `isOpen`, but the query is kept for when it opens again. */
export function useFind(
  layout: Layout,
  { mark, topRow }: ReturnType<typeof usePlace>,
  list: RefObject<VirtualizerHandle | null>,
  isOpen: boolean,
): Finding {
  const { rows } = layout;
  const [query, setQuery] = useState("");
  const [position, setPosition] = useState(0);
  const matches = useMemo(() => matchesIn(layout.text, isOpen ? query : ""), [layout, query, isOpen]);
  const currentIndex = Math.min(position, matches.length - 1);
  const showMatch = (index: number, among = matches) => {
    setPosition(index);
    const match = among[index];
    if (!match) return;
    const row = rowAt(layout, match.from);
    const line = rows[row]?.line ?? 1;
    mark({ anchor: line, head: line });
    list.current?.scrollToIndex(row, { align: "center" });
  };
  const seek = (query: string) => {
    const found = matchesIn(layout.text, query);
    const from = Math.min(matches[currentIndex]?.from ?? Infinity, rows[topRow()]?.at ?? 0);
    setQuery(query);
    showMatch(countWhile(found, (match) => match.from < from) % (found.length || 1), found);
  };
  const matchesOn = ({ at, text }: Row) => {
    const from = countWhile(matches, (match) => match.to <= at);
    const to = countWhile(matches, (match) => match.from < at + text.length);
    return from < to ? matches.slice(from, to) : undefined;
  };
  const step = (by: number) => {
    if (matches.length > 0) showMatch((currentIndex + by + matches.length) % matches.length);
  };
  return {
    query,
    position: currentIndex,
    total: matches.length,
    current: matches[currentIndex],
    seek,
    step,
    matchesOn,
  };
}

function matchesIn(text: string, query: string): Match[] {
  const matches: Match[] = [];
  for (const { index, 0: found } of query ? text.matchAll(patternFor(query)) : []) {
    if (matches.push({ from: index, to: index + found.length }) === MOST_MATCHES) break;
  }
  return matches;
}
