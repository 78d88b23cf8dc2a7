// Short messages for outcomes that have no place of their own.

import type { HoronError } from "@horon/sdk";
import { create } from "zustand";
import { touch } from "./touch.ts";

export interface Notice {
  text: string;
  failed: boolean;
  action?: { label: string; run: () => void };
}

const MOST_SHOWN = 3;
const SHOWN_MS = 6_000;
const LOOK_AGAIN_MS = 1_000;

const timers = new WeakMap<Notice, ReturnType<typeof setTimeout>>();

export const useNotices = create<{ notices: Notice[] }>(() => ({ notices: [] }));

export function notify(text: string, action?: Notice["action"]): void {
  const notice = { text, failed: false, action };
  show(notice);
  dismissLater(notice);
}

/** Lets a notice go by itself, unless it is a failure. */
export function dismissLater(notice: Notice, after = SHOWN_MS): void {
  clearTimeout(timers.get(notice));
  if (!notice.failed) timers.set(notice, setTimeout(expire, after, notice));
}

/** A notice takes room, so its going moves the conversation: not while the mouse is on a control there. */
function expire(notice: Notice): void {
  if (!touch && document.querySelector(".stage :is(button, a):hover")) dismissLater(notice, LOOK_AGAIN_MS);
  else dismiss(notice);
}

/** Gives a notice that is being read more time. */
export function keep(notice: Notice): void {
  dismissLater(notice, 10 * SHOWN_MS);
}

/** Shows a failure until it is dismissed. Made for `.catch(reportFailure)`. */
export function reportFailure(error: unknown): void {
  show({ text: messageOf(error), failed: true });
}

export function dismiss(notice: Notice): void {
  useNotices.setState(({ notices }) => ({ notices: notices.filter((other) => other !== notice) }));
}

export function messageOf(error: unknown): string {
  return typeof error === "object" && error !== null && "message" in error ? String(error.message) : String(error);
}

/** The daemon's code for a failure, if it has one. */
export function codeOf(error: unknown): HoronError["code"] | undefined {
  return (error as HoronError | undefined)?.code;
}

function show(notice: Notice): void {
  useNotices.setState(({ notices }) => ({
    notices: [...notices.filter(({ text }) => text !== notice.text), notice].slice(-MOST_SHOWN),
  }));
}
