// A subscription that a test can wait on.

import { EventEmitter, once } from "node:events";
import type { Client, Event, EventOf, SessionId } from "@horon/sdk";

export class Follower {
  /** All that has arrived, in order. */
  readonly events: Event[] = [];
  readonly #arrivals = new EventEmitter();
  #taken = 0;

  /** Subscribes, by default from the session's start. */
  static async start(client: Client, session: SessionId, after = 0): Promise<Follower> {
    const follower = new Follower();
    await client.subscribe(session, { after }, (event) => {
      follower.events.push(event);
      follower.#arrivals.emit("event");
    }).ready;
    return follower;
  }

  /** Waits for the next such event after the one that the last `next` gave. */
  async next<Type extends Event["type"]>(
    type: Type,
    matches: (event: EventOf<Type>) => boolean = () => true,
  ): Promise<EventOf<Type>> {
    const signal = AbortSignal.timeout(60_000);
    for (let index = this.#taken; ; index++) {
      if (index === this.events.length) {
        await once(this.#arrivals, "event", { signal }).catch(() => {
          throw new Error(`No ${type} came. The last events:\n${JSON.stringify(this.events.slice(-5), null, 1)}`);
        });
      }
      const event = this.events[index] as EventOf<Type>;
      if (event.type === type && matches(event)) {
        this.#taken = index + 1;
        return event;
      }
    }
  }

  /** The events of a type that have arrived so far. */
  all<Type extends Event["type"]>(type: Type): EventOf<Type>[] {
    return this.events.filter((event): event is EventOf<Type> => event.type === type);
  }
}
