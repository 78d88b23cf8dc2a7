// The part of a session that is held in memory: its live tail, and a bounded run of older pages that slides as the
// person scrolls. Pages are folded apart, so loading one never changes a row of another.

import type { Event } from "@horon/sdk";
import { foldRows, isGrowing, type Row } from "./rows.ts";

/** The events from `first` (0 at the start of the session) up to, and without, `end`. */
export interface Page {
  first: number;
  end: number;
  rows: Row[];
}

export interface Pages {
  /** Each begins where the one before ends. The last may stop short of the tail. */
  past: Page[];
  tail: Page;
}

/** The tail becomes a past page once it has this many rows. */
const TAIL_ROWS = 150;
/** A page at either end is let go if this many rows lie between the two ends, which keeps it far from the screen. */
const ROWS_BETWEEN = 150;

export const NO_PAGES: Pages = { past: [], tail: { first: 0, end: 0, rows: [] } };

export function pageOf(events: Event[], first: number, end: number): Page {
  return { first, end, rows: events.reduce(foldRows, []) };
}

export function reachesTail({ past, tail }: Pages): boolean {
  return (past.at(-1)?.end ?? tail.first) === tail.first;
}

export function shownPages(pages: Pages): Page[] {
  return reachesTail(pages) ? [...pages.past, pages.tail] : pages.past;
}

/** The page on show that has the event with this `seq`, if one has. */
export function pageHolding(pages: Pages, seq: number): Page | undefined {
  return shownPages(pages).find(({ first, end }) => first <= seq && seq < end);
}

export function foldTail(pages: Pages, event: Event): Pages {
  let { past, tail } = pages;
  // When a reply begins, every call before it has its result.
  const betweenReplies = event.type === "reply_started" || event.type === "assistant_message";
  if (betweenReplies && tail.rows.length >= TAIL_ROWS && !tail.rows.some(isGrowing)) {
    if (reachesTail(pages)) past = [...past, tail];
    tail = { first: tail.end, end: tail.end, rows: [] };
  }
  const end = event.seq === null ? tail.end : event.seq + 1;
  return { past, tail: { first: tail.first, end, rows: foldRows(tail.rows, event) } };
}

export function withoutFarPage(pages: Pages, side: "oldest" | "newest"): Pages {
  const between = pages.past.slice(1, -1).reduce((sum, { rows }) => sum + rows.length, 0);
  if (between < ROWS_BETWEEN) return pages;
  return { ...pages, past: side === "oldest" ? pages.past.slice(1) : pages.past.slice(0, -1) };
}

/** The page from `first` to `end` or, if that would part a call from its result, to just before that call. */
export function wholePage(events: Event[], first: number, end: number): Page {
  const inside = events.filter(({ seq }) => seq !== null && seq >= first);
  const index = inside.findLastIndex(({ type }) => type === "assistant_message");
  const reply = inside[index];
  const results = inside.slice(index).filter(({ type }) => type === "tool_finished").length;
  const parted = index > 0 && reply?.type === "assistant_message" && results < reply.calls.length;
  return parted ? pageOf(inside.slice(0, index), first, reply.seq ?? end) : pageOf(inside, first, end);
}
