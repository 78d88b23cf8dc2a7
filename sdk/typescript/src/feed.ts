// A session's events for `for await`, which unlike a listener must hear when no more can come.

import type { Client } from "./client.ts";
import { HoronError } from "./error.ts";
import type { Event } from "./generated.ts";
import type { Subscription } from "./subscriptions.ts";

/** Like `client.subscribe`, but it also fails once the client is closed or the daemon is stopped or out of reach. */
export function follow(
  client: Client,
  session: string,
  after: number | undefined,
  listener: { event(event: Event): void; fail(error: unknown): void },
): Subscription {
  const onError = (error: unknown) => {
    close();
    listener.fail(error);
  };
  const subscription = client.subscribe(session, { after, onError }, listener.event);
  let probe: Promise<unknown> | undefined;
  const stop = client.onState(({ status, error }) => {
    if (status === "closed") onError(new HoronError("closed", "The client was closed."));
    else if (status === "stopped") onError(new HoronError("unavailable", "The daemon was stopped."));
    // A call waits for as long as the client thinks it worth while.
    else if (error) probe ??= client.call("session.get", { session }).then(() => (probe = undefined), onError);
  });
  const close = () => {
    stop();
    subscription.close();
  };
  if (client.state.status === "stopped") client.retryNow();
  return { ready: subscription.ready, close };
}

/** Keeps events until they are asked for. */
export class Backlog {
  #events: Event[] = [];
  #end: { error?: unknown } | undefined;
  readonly #waiting: (() => void)[] = [];

  push(event: Event): void {
    if (!this.#end) this.#events.push(event);
    this.#wake();
  }

  /** What is kept is still given out. */
  end(how: { error?: unknown } = {}): void {
    this.#end ??= how;
    this.#wake();
  }

  async next(): Promise<IteratorResult<Event, undefined>> {
    for (;;) {
      const value = this.#events.shift();
      if (value) return { value, done: false };
      if (this.#end && "error" in this.#end) throw this.#end.error;
      if (this.#end) return { value, done: true };
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
  }

  #wake(): void {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }
}
