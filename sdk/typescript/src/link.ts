// JSON-RPC over one connection. Answers and notifications are handed on synchronously, in the order of the wire, and
// every request is answered exactly once, if only with `disconnected`.

import { HoronError } from "./error.ts";
import {
  type Change,
  type ErrorCode,
  type Event,
  FRAME_BYTES,
  type Methods,
  PROTOCOL_VERSION,
  type ToolRequest,
} from "./generated.ts";
import type { Connection, Transport } from "./transport.ts";

/** Somebody who waits for a result. */
export interface Pending<Result> {
  resolve(result: Result): void;
  reject(error: HoronError): void;
}

type Notification =
  | { method: "event"; params: Event }
  | { method: "change"; params: Change }
  | { method: "tool_request"; params: ToolRequest };

type Message =
  | Notification
  | { method?: undefined; id: number; result?: unknown; error?: { message: string; data?: { code: ErrorCode } } };

/** Half a surrogate pair, as left by slicing a string, would make the whole line unreadable to the daemon. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
}

function tooLarge(line: string): boolean {
  return line.length > FRAME_BYTES / 3 && new TextEncoder().encode(line).length > FRAME_BYTES;
}

export class Link {
  readonly ended: Promise<void>;
  readonly #hear: (notification: Notification) => void;
  readonly #unanswered = new Map<number, Pending<unknown>>();
  #announceEnd = () => {};
  #connection: Connection | undefined;
  #end: HoronError | undefined;
  #lastId = 0;

  constructor(hear: (notification: Notification) => void) {
    this.#hear = hear;
    this.ended = new Promise((resolve) => {
      this.#announceEnd = resolve;
    });
  }

  /** Connects and says `hello`. */
  async open(transport: Transport, client: string, launch: boolean): Promise<void> {
    const receiver = { line: (line: string) => this.#receive(line), closed: () => this.close() };
    const connection = await transport.open(receiver, { launch });
    this.#connection = connection;
    if (this.#end) connection.close();
    await new Promise((resolve, reject) => {
      this.request("hello", { protocol: PROTOCOL_VERSION, client, ...connection.hello }, { resolve, reject });
    });
  }

  request<M extends keyof Methods>(
    method: M,
    params: Methods[M]["params"],
    answer: Pending<Methods[M]["result"]> = { resolve() {}, reject() {} },
  ): void {
    const id = ++this.#lastId;
    const line = JSON.stringify({ jsonrpc: "2.0", id, method, params }, wellFormed);
    if (this.#end) {
      answer.reject(this.#end);
    } else if (tooLarge(line)) {
      answer.reject(new HoronError("too_large", `A call may hold at most ${FRAME_BYTES >> 20} MiB. Send less.`));
    } else {
      this.#unanswered.set(id, answer);
      this.#connection?.send(line);
    }
  }

  get isOpen(): boolean {
    return !this.#end;
  }

  close(message = "The connection to the daemon broke."): void {
    if (this.#end) return;
    this.#end = new HoronError("disconnected", message);
    this.#connection?.close();
    for (const answer of this.#unanswered.values()) answer.reject(this.#end);
    this.#unanswered.clear();
    this.#announceEnd();
  }

  #receive(line: string): void {
    if (this.#end) return;
    let message: Message;
    try {
      message = JSON.parse(line);
    } catch {
      this.close("The daemon sent a line that is not JSON.");
      return;
    }
    if (message.method !== undefined) this.#hear(message);
    else {
      const { id, result, error } = message;
      const answer = this.#unanswered.get(id);
      this.#unanswered.delete(id);
      if (!error) answer?.resolve(result);
      else if (answer) answer.reject(new HoronError(error.data?.code ?? "internal", error.message));
      // The daemon could not tell which request it refused, so some call would wait for ever.
      else this.close(error.message);
    }
  }
}
