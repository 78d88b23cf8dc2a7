// The payloads that share an exchange id: one pairing, or one channel. It ends with either device's connection to the relay.

import { type Bytes, concat, toHex } from "./bytes.ts";
import { RemoteError } from "./errors.ts";
import type { Relay } from "./relay.ts";

export const KIND = { pair: 1, open: 2, accept: 3, start: 4, data: 5, close: 6, letter: 7 } as const;

/** How long a computer that is online gets for its first answer. */
const ANSWER_MS = 15_000;

export const newExchangeId = (): Bytes => crypto.getRandomValues(new Uint8Array(8));

export class Exchange {
  readonly id = newExchangeId();
  readonly #relay: Relay;
  readonly #computer: string;
  readonly #inbox: { kind: number; body: Bytes }[] = [];
  readonly #stops: (() => void)[];
  #end: RemoteError | undefined;
  #wake = () => {};

  /** Throws if the computer cannot be reached. */
  constructor(relay: Relay, computer: string) {
    const obstacle = relay.obstacle(computer);
    if (obstacle) throw obstacle;
    this.#relay = relay;
    this.#computer = computer;
    const connection = relay.state.devices[computer]?.connection;
    const silence = setTimeout(() => this.end(new RemoteError("silent")), ANSWER_MS);
    const payload = (payload: Bytes) => {
      if (toHex(payload.subarray(1, 9)) !== toHex(this.id)) return;
      clearTimeout(silence);
      this.#inbox.push({ kind: payload[0] ?? 0, body: payload.subarray(9) });
      this.#wake();
    };
    this.#stops = [
      () => clearTimeout(silence),
      relay.listen(computer, { payload, refused: (error) => this.end(error) }),
      relay.store.subscribe(({ status, devices }) => {
        if (status === "online" && devices[computer]?.connection === connection) return;
        this.end(relay.obstacle(computer) ?? new RemoteError("done"));
      }),
    ];
  }

  send(kind: number, body: Bytes): void {
    if (!this.#end) this.#relay.send(this.#computer, concat([kind], this.id, body));
  }

  /** Gives the next payload. After the last one that came before the end, it throws the cause of that end. */
  async receive(): Promise<{ kind: number; body: Bytes }> {
    for (;;) {
      const payload = this.#inbox.shift();
      if (payload) return payload;
      if (this.#end) throw this.#end;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  end(error = new RemoteError("done")): void {
    this.#end ??= error;
    for (const stop of this.#stops.splice(0)) stop();
    this.#wake();
  }
}
