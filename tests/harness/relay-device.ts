// A bare client of the relay's protocol, which keeps all that it is sent and encrypts nothing.

import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { type ClientOptions, WebSocket } from "ws";
import type { Device as Listed } from "../../web/src/relay/relay.ts";

export type { Listed };

/** A text message from the relay, or a binary one as the type `message`. */
export type Heard =
  | { type: "welcome"; devices: Listed[]; heartbeat_ms: number }
  | { type: "presence"; device: Listed }
  | { type: "removed"; id: string }
  | { type: "pong" }
  | { type: "stored"; ref: number }
  | { type: "refused"; ref: number; to: string; code: string; message: string }
  | { type: "error"; code: string; message: string }
  | { type: "message"; seq: number; from: string; payload: Buffer };

type Of<Type> = Extract<Heard, { type: Type }>;

export type Greeting = Partial<Pick<Listed, "id" | "name" | "platform" | "capabilities">>;

export function newId(): string {
  return randomBytes(16).toString("hex");
}

export function envelope(to: string, payload: string | Uint8Array, ref = 0): Buffer {
  const header = Buffer.alloc(20);
  header.write(to, "hex");
  header.writeUInt32BE(ref, 16);
  return Buffer.concat([header, Buffer.from(payload)]);
}

export class Device {
  id = newId();
  readonly socket: WebSocket;
  readonly heard: Heard[] = [];
  readonly #closed: Promise<unknown>;
  readonly #progress = new EventEmitter().setMaxListeners(0);
  #heartbeat: NodeJS.Timeout | undefined;

  private constructor(socket: WebSocket) {
    this.socket = socket;
    // A relay that is killed resets its sockets, which then close.
    socket.on("error", () => {});
    this.#closed = new Promise((resolve) => socket.once("close", resolve));
    socket.on("close", () => {
      this.stopPinging();
      this.#progress.emit("news");
    });
    socket.on("message", (data: Buffer, binary) => {
      const heard: Heard = binary
        ? {
            type: "message",
            seq: Number(data.readBigInt64BE()),
            from: data.toString("hex", 8, 24),
            payload: data.subarray(24),
          }
        : JSON.parse(data.toString());
      if (heard.type === "welcome") this.#heartbeat = setInterval(() => this.say({ type: "ping" }), heard.heartbeat_ms);
      this.heard.push(heard);
      this.#progress.emit("news");
    });
  }

  /** Opens the socket, and says nothing. */
  static async open(url: string, options?: ClientOptions): Promise<Device> {
    const device = new Device(new WebSocket(`${url.replace("http", "ws")}/v1/connect`, options));
    await once(device.socket, "open");
    return device;
  }

  /** Says hello, and waits for the welcome. */
  static async connect(url: string, token: string, greeting?: Greeting): Promise<Device> {
    const device = await Device.open(url);
    await device.hello(token, greeting).first("welcome");
    return device;
  }

  hello(token: string, device: Greeting = {}): this {
    this.id = device.id ?? this.id;
    const described = { id: this.id, name: "A device", platform: "linux", capabilities: [], ...device };
    return this.say({ type: "hello", token, device: described });
  }

  say(message: object): this {
    this.socket.send(JSON.stringify(message));
    return this;
  }

  send(to: string, payload: string | Uint8Array, ref = 0): this {
    this.socket.send(envelope(to, payload, ref));
    return this;
  }

  all<Type extends Heard["type"]>(type: Type): Of<Type>[] {
    return this.heard.filter((heard): heard is Of<Type> => heard.type === type);
  }

  /** Waits until it has heard `count` that match, and fails if the connection ends first. */
  async some<Type extends Heard["type"]>(type: Type, count: number, matches = (_: Of<Type>) => true) {
    const found: Of<Type>[] = [];
    for (let read = 0; ; await once(this.#progress, "news")) {
      const news = this.heard.slice(read).filter((heard): heard is Of<Type> => heard.type === type);
      for (const heard of news.filter(matches)) found.push(heard);
      read = this.heard.length;
      if (found.length >= count) return found;
      if (this.socket.readyState === WebSocket.CLOSED) {
        throw new Error(`It closed after ${found.length} of ${count} ${type}: ${JSON.stringify(this.all("error"))}`);
      }
    }
  }

  async first<Type extends Heard["type"]>(type: Type, matches?: (heard: Of<Type>) => boolean): Promise<Of<Type>> {
    return (await this.some(type, 1, matches))[0] as Of<Type>;
  }

  /** Waits for `count` messages, and gives the payloads of all so far. */
  async texts(count: number): Promise<string[]> {
    return (await this.some("message", count)).map(({ payload }) => payload.toString());
  }

  /** Waits until the relay has dealt with all that was sent. */
  async settle(): Promise<void> {
    // The answers to a heartbeat's pings cannot be told apart, but this refusal can.
    const nobody = newId();
    await this.send(nobody, "").first("refused", ({ to }) => to === nobody);
    this.heard.splice(
      this.heard.findIndex((heard) => heard.type === "refused" && heard.to === nobody),
      1,
    );
  }

  /** Waits until the connection has closed, and gives the relay's reason if it sent one. */
  async ending(): Promise<Of<"error"> | undefined> {
    await this.#closed;
    return this.all("error")[0];
  }

  stopPinging(): void {
    clearInterval(this.#heartbeat);
  }

  async close(): Promise<void> {
    this.socket.close();
    await this.#closed;
  }
}
