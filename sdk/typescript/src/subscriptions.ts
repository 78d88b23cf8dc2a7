// A client's subscribers. The daemon keeps one subscription for each session on a connection, so those of one session
// share it: it starts where the hindmost of them stands, and each has a cursor of its own.

import { Cursor } from "./cursor.ts";
import { HoronError } from "./error.ts";
import type { Event, SessionState } from "./generated.ts";
import type { Link, Pending } from "./link.ts";
import { tell } from "./listeners.ts";

/** The events of one type. */
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

export interface SubscribeOptions {
  /** Replays the stored events past this `seq`. Left out, nothing stored is replayed. */
  after?: number;
  /** Hears why the subscription has ended for good, as when its session was deleted. */
  onError?: (error: HoronError) => void;
}

export interface Subscription {
  /** The session's state when the daemon first took the subscription. It waits for as long as the daemon is away. */
  readonly ready: Promise<SessionState>;
  close(): void;
}

interface Subscriber extends Pending<SessionState> {
  session: string;
  cursor: Cursor | undefined;
  /** Events that come before the daemon's answer belong to an earlier subscription, and would leave a gap. */
  answered: boolean;
  listener: (event: Event) => void;
}

export class Subscriptions {
  readonly #all = new Set<Subscriber>();
  #link: Link | undefined;

  add(session: string, { after, onError }: SubscribeOptions, listener: (event: Event) => void): Subscription {
    let subscriber: Subscriber;
    let abandon: (error: HoronError) => void;
    const ready = new Promise<SessionState>((resolve, reject) => {
      abandon = reject;
      const fail = (error: HoronError) => {
        reject(error);
        if (onError) tell(onError, error);
      };
      const cursor = after === undefined ? undefined : new Cursor(after);
      subscriber = { session, cursor, answered: false, listener, resolve, reject: fail };
      this.#all.add(subscriber);
    });
    if (onError) ready.catch(() => {});
    this.#request(session);
    const close = () => {
      ready.catch(() => {});
      abandon(new HoronError("closed", "The subscription was closed."));
      if (this.#all.delete(subscriber)) this.#release(subscriber.session);
    };
    return { ready, close };
  }

  /** Subscribes everybody again on a new connection. */
  attach(link: Link): void {
    this.#link = link;
    for (const subscriber of this.#all) subscriber.answered = false;
    for (const session of new Set([...this.#all].map(({ session }) => session))) this.#request(session);
  }

  deliver(event: Event): void {
    for (const subscriber of this.#all) {
      if (subscriber.session !== event.session || !subscriber.answered) continue;
      if (event.type === "subscription_ended") {
        this.#all.delete(subscriber);
        subscriber.reject(new HoronError(event.error.code, event.error.message));
      } else {
        const fresh = subscriber.cursor?.advance(event);
        if (fresh) tell(subscriber.listener, fresh);
      }
    }
  }

  /** Ends every subscription. Only those that still wait for the daemon hear of it. */
  end(error: HoronError): void {
    for (const subscriber of this.#all) if (!subscriber.answered) subscriber.reject(error);
    this.#all.clear();
  }

  #of(session: string): Subscriber[] {
    return [...this.#all].filter((subscriber) => subscriber.session === session);
  }

  #request(session: string): void {
    const link = this.#link;
    const asking = this.#of(session);
    const positions = asking.flatMap(({ cursor }) => (cursor ? [cursor.seq] : []));
    const resolve = (state: SessionState) => {
      const { id, last_seq } = state.info;
      const replaced = id !== session && this.#of(id).length > 0;
      for (const subscriber of asking) {
        subscriber.session = id;
        subscriber.cursor ??= new Cursor(last_seq);
        subscriber.answered = true;
        subscriber.resolve(state);
      }
      // A prefix turned out to name a session that others follow, who may stand further back.
      if (replaced) {
        for (const subscriber of this.#of(id)) subscriber.answered = false;
        this.#request(id);
      }
    };
    const reject = (error: HoronError) => {
      if (error.code === "reloading" || error.code === "disconnected") link?.close();
      else for (const subscriber of asking) if (this.#all.delete(subscriber)) subscriber.reject(error);
    };
    const after = positions.length > 0 ? Math.min(...positions) : undefined;
    link?.request("session.subscribe", { session, after }, { resolve, reject });
  }

  #release(session: string): void {
    if (this.#of(session).length > 0) return;
    // If this fails, the subscription has gone already, or its events are ignored here.
    this.#link?.request("session.unsubscribe", { session });
  }
}
