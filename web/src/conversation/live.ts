// The open session, kept current: it loads the latest page, follows events from there and applies them once a frame.

import type { Event, Subscription } from "@horon/sdk";
import { createStore, useStore } from "zustand";
import { foldSpending, NO_SPENDING, type Spending, spendingOf } from "../cost/spending.ts";
import { invalidateAfterEvents } from "../state/cache.ts";
import { LOCAL } from "../state/computers.ts";
import { type Connection, useConnection } from "../state/connection.ts";
import { openSession } from "../state/view.ts";
import { reportFailure } from "../ui/notices.ts";
import {
  foldTail,
  NO_PAGES,
  type Pages,
  pageHolding,
  pageOf,
  reachesTail,
  shownPages,
  wholePage,
  withoutFarPage,
} from "./pages.ts";
import { foldStatus, IDLE, type Status, statusOf } from "./status.ts";

interface Live {
  session: string | null;
  ready: boolean;
  error?: unknown;
  pages: Pages;
  status: Status;
  spending: Spending;
  /** Whether the latest change to the rows was at their start. */
  shifted: boolean;
  /** Rises when the rows are replaced, not extended. */
  generation: number;
}

const PAGE_EVENTS = 200;
/** A hidden window gets no frames, so events are also applied when this many wait. */
const MOST_WAITING = 500;

const CLOSED = { ready: false, error: undefined, pages: NO_PAGES, status: IDLE, spending: NO_SPENDING, shifted: false };

export function useLive<Part>(select: (live: Live) => Part): Part {
  return useStore(useConnection().live.store, select);
}

export class LiveSession {
  readonly store = createStore<Live>(() => ({ session: null, generation: 0, ...CLOSED }));
  readonly #connection: Omit<Connection, "live">;
  #stopFollowing = () => {};
  #paging = false;

  constructor(connection: Omit<Connection, "live">) {
    this.#connection = connection;
  }

  follow(session: string | null): void {
    const { id, client, sessions } = this.#connection;
    this.#stopFollowing();
    let subscription: Subscription | undefined;
    let current = true;
    let started = false;
    let stopWaiting = () => {};
    const waiting: Event[] = [];
    this.#stopFollowing = () => {
      current = false;
      subscription?.close();
      stopWaiting();
    };
    const fail = (error: unknown) => current && this.store.setState({ error });
    const flush = () => current && started && this.#apply(waiting.splice(0));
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
      sessions.note(state.info);
      // The start of an id will do on the command line.
      if (state.info.id !== session) return openSession(state.info.id, null, id);
      this.#replaceRows(
        { past: [], tail: pageOf(events, before ?? 0, last_seq + 1) },
        { ready: true, status: statusOf(state), spending: spendingOf(state, events) },
      );
      started = true;
      flush();
    };
    this.store.setState(session === this.store.getState().session ? { error: undefined } : { session, ...CLOSED });
    if (session === null) return;
    // A call starts this computer's daemon, but it wakes no other computer.
    if (id === LOCAL || client.state.status === "connected") load(session).catch(fail);
    else stopWaiting = client.onState(({ status }) => status === "connected" && this.follow(session));
  }

  loadOlder(): void {
    const before = shownPages(this.store.getState().pages)[0]?.first;
    if (!before) return;
    void this.#loadPage(before, "newest", (events, older) => pageOf(events, older ?? 0, before));
  }

  loadNewer(): void {
    const { pages } = this.store.getState();
    const first = pages.past.at(-1)?.end;
    if (first === undefined || reachesTail(pages)) {
      this.#dropFarPage("oldest");
      return;
    }
    // History is read backwards, but a range of this many numbers cannot hold more events than one page.
    const end = Math.min(first + PAGE_EVENTS, pages.tail.first);
    void this.#loadPage(end, "oldest", (events) => wholePage(events, first, end));
  }

  /** Makes sure that the event with this `seq` is among the rows. */
  async loadAround(seq: number): Promise<void> {
    const { session, pages } = this.store.getState();
    if (session === null || pageHolding(pages, seq)) return;
    if (seq >= pages.tail.first) return this.returnToTail();
    const end = Math.min(seq + PAGE_EVENTS / 2, pages.tail.first);
    const { events, before } = await this.#connection.call("session.history", {
      session,
      before: end,
      limit: PAGE_EVENTS,
    });
    const now = this.store.getState();
    if (now.session === session) this.#replaceRows({ ...now.pages, past: [wholePage(events, before ?? 0, end)] });
  }

  returnToTail(): void {
    const { pages } = this.store.getState();
    if (!reachesTail(pages)) this.#replaceRows({ ...pages, past: [] });
  }

  #apply(events: Event[]): void {
    if (events.length === 0) return;
    const { session, pages, status, spending } = this.store.getState();
    invalidateAfterEvents(this.#connection.queries, events);
    // A rewind can reach past what is held, and changes the plan and the context too.
    if (events.some(({ type }) => type === "rewound")) this.follow(session);
    else {
      this.store.setState({
        pages: events.reduce(foldTail, pages),
        status: events.reduce(foldStatus, status),
        spending: events.reduce(foldSpending, spending),
        shifted: false,
      });
    }
  }

  #replaceRows(pages: Pages, also?: Partial<Live>): void {
    this.store.setState(({ generation }) => ({ pages, generation: generation + 1, shifted: false, ...also }));
  }

  async #loadPage(
    before: number,
    far: "oldest" | "newest",
    toPage: (events: Event[], older: number | null) => Pages["tail"],
  ): Promise<void> {
    const { session, generation } = this.store.getState();
    if (this.#paging || session === null || this.#connection.client.state.status !== "connected") return;
    this.#paging = true;
    try {
      // The list keeps its place only if one end changes at a time, so the far end goes before the near one comes.
      this.#dropFarPage(far);
      const history = await this.#connection.call("session.history", { session, before, limit: PAGE_EVENTS });
      const { pages, ...now } = this.store.getState();
      if (now.session !== session || now.generation !== generation) return;
      const page = toPage(history.events, history.before);
      const older = shownPages(pages)[0]?.first === page.end;
      if (!older && pages.past.at(-1)?.end !== page.first) return;
      this.store.setState({
        pages: { ...pages, past: older ? [page, ...pages.past] : [...pages.past, page] },
        shifted: older,
      });
    } catch (error) {
      reportFailure(error);
    } finally {
      this.#paging = false;
    }
  }

  #dropFarPage(side: "oldest" | "newest"): void {
    const { pages } = this.store.getState();
    const fewer = withoutFarPage(pages, side);
    if (fewer !== pages) this.store.setState({ pages: fewer, shifted: side === "oldest" });
  }
}
