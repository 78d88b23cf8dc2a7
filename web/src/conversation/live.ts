// The open session, kept current: it loads the latest page, follows events from there and applies them once a frame.

import type { Event, Subscription } from "@horon/sdk";
import { create } from "zustand";
import { client } from "../state/client.ts";
import { noteEvents } from "../state/revisions.ts";
import { noteSession } from "../state/sessions.ts";
import { openSession } from "../state/view.ts";
import { reportFailure } from "../ui/notices.ts";
import { foldTail, NO_PAGES, type Pages, pageOf, reachesTail, shownPages, wholePage, withoutFarPage } from "./pages.ts";
import { foldStatus, IDLE, type Status, statusOf } from "./status.ts";

interface Live {
  session: string | null;
  ready: boolean;
  error?: unknown;
  pages: Pages;
  status: Status;
  /** Whether the latest change to the rows was at their start. */
  shifted: boolean;
  /** Rises when the rows are replaced, not extended. */
  generation: number;
}

const PAGE_EVENTS = 200;
/** A hidden window gets no frames, so events are also applied when this many wait. */
const MOST_WAITING = 500;

const CLOSED = { ready: false, error: undefined, pages: NO_PAGES, status: IDLE, shifted: false };

export const useLive = create<Live>(() => ({ session: null, generation: 0, ...CLOSED }));

let stopFollowing = () => {};
let paging = false;

export function follow(session: string | null): void {
  stopFollowing();
  let subscription: Subscription | undefined;
  let current = true;
  let started = false;
  const waiting: Event[] = [];
  stopFollowing = () => {
    current = false;
    subscription?.close();
  };
  const fail = (error: unknown) => current && useLive.setState({ error });
  const flush = () => current && started && apply(waiting.splice(0));
  const hear = (event: Event) => {
    if (waiting.push(event) === 1) requestAnimationFrame(flush);
    if (waiting.length >= MOST_WAITING) flush();
  };
  const load = async (session: string) => {
    const { events, before, last_seq } = await client.call("session.history", { session, limit: PAGE_EVENTS });
    if (!current) return;
    subscription = client.subscribe(session, { after: last_seq, onError: fail }, hear);
    const state = await subscription.ready;
    if (!current) return;
    noteSession(state.info);
    // The start of an id will do on the command line.
    if (state.info.id !== session) return openSession(state.info.id);
    replaceRows(
      { past: [], tail: pageOf(events, before ?? 0, last_seq + 1) },
      { ready: true, status: statusOf(state) },
    );
    started = true;
    flush();
  };
  useLive.setState(session === useLive.getState().session ? { error: undefined } : { session, ...CLOSED });
  if (session !== null) load(session).catch(fail);
}

export function loadOlder(): void {
  const before = shownPages(useLive.getState().pages)[0]?.first;
  if (!before) return;
  void turnPage(before, "newest", (events, older) => pageOf(events, older ?? 0, before));
}

export function loadNewer(): void {
  const { pages } = useLive.getState();
  const first = pages.past.at(-1)?.end;
  if (first === undefined || reachesTail(pages)) {
    letGo("oldest");
    return;
  }
  // History is read backwards, but a range of this many numbers cannot hold more events than one page.
  const end = Math.min(first + PAGE_EVENTS, pages.tail.first);
  void turnPage(end, "oldest", (events) => wholePage(events, first, end));
}

/** Makes sure that the event with this `seq` is among the rows. */
export async function loadAround(seq: number): Promise<void> {
  const { session, pages } = useLive.getState();
  if (session === null || shownPages(pages).some(({ first, end }) => first <= seq && seq < end)) return;
  if (seq >= pages.tail.first) return returnToTail();
  const end = Math.min(seq + PAGE_EVENTS / 2, pages.tail.first);
  const { events, before } = await client.call("session.history", { session, before: end, limit: PAGE_EVENTS });
  const now = useLive.getState();
  if (now.session === session) replaceRows({ ...now.pages, past: [wholePage(events, before ?? 0, end)] });
}

export function returnToTail(): void {
  const { pages } = useLive.getState();
  if (!reachesTail(pages)) replaceRows({ ...pages, past: [] });
}

function apply(events: Event[]): void {
  if (events.length === 0) return;
  const { session, pages, status } = useLive.getState();
  noteEvents(events);
  // A rewind can reach past what is held, and changes the plan and the context too.
  if (events.some(({ type }) => type === "rewound")) follow(session);
  else {
    useLive.setState({
      pages: events.reduce(foldTail, pages),
      status: events.reduce(foldStatus, status),
      shifted: false,
    });
  }
}

function replaceRows(pages: Pages, also?: Partial<Live>): void {
  useLive.setState(({ generation }) => ({ pages, generation: generation + 1, shifted: false, ...also }));
}

async function turnPage(
  before: number,
  far: "oldest" | "newest",
  toPage: (events: Event[], older: number | null) => Pages["tail"],
): Promise<void> {
  const { session, generation } = useLive.getState();
  if (paging || session === null || client.state.status !== "connected") return;
  paging = true;
  try {
    // The list keeps its place only if one end changes at a time, so the far end goes before the near one comes.
    letGo(far);
    const history = await client.call("session.history", { session, before, limit: PAGE_EVENTS });
    const { pages, ...now } = useLive.getState();
    if (now.session !== session || now.generation !== generation) return;
    const page = toPage(history.events, history.before);
    const older = shownPages(pages)[0]?.first === page.end;
    if (!older && pages.past.at(-1)?.end !== page.first) return;
    useLive.setState({
      pages: { ...pages, past: older ? [page, ...pages.past] : [...pages.past, page] },
      shifted: older,
    });
  } catch (error) {
    reportFailure(error);
  } finally {
    paging = false;
  }
}

function letGo(side: "oldest" | "newest"): void {
  const { pages } = useLive.getState();
  const fewer = withoutFarPage(pages, side);
  if (fewer !== pages) useLive.setState({ pages: fewer, shifted: side === "oldest" });
}
