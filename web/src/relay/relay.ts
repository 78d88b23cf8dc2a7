// This device's one connection to the relay. It comes back by itself, knows the account's devices, and carries payloads.

import { createStore } from "zustand/vanilla";
import { type Bytes, concat, fromHex, toHex, uint32, viewOf } from "./bytes.ts";
import { type Reason, RemoteError, reasonOf } from "./errors.ts";
import { readToken } from "./token.ts";
import type { Dial, Wire } from "./wire.ts";

export interface Device {
  id: string;
  name: string;
  platform: string;
  capabilities: string[];
  last_seen: number;
  online: boolean;
  connection: string | null;
}

export interface RelayState {
  /** While `away` it keeps trying. Once `halted`, only `resume` makes it try again. */
  status: "connecting" | "online" | "away" | "halted";
  reason?: Reason;
  /** As last heard, by id. */
  devices: Record<string, Device>;
}

export interface RelayOptions {
  device: Pick<Device, "id" | "name" | "platform">;
  /** Gives the relay's `https` URL and a fresh token. A `RemoteError` halts; after any other it is asked again. */
  access(): Promise<{ url: string; token: string }>;
  dial: Dial;
}

type Message =
  | { type: "welcome"; devices: Device[]; heartbeat_ms: number }
  | { type: "presence"; device: Device }
  | { type: "removed"; id: string }
  | { type: "stored"; ref: number }
  | { type: "refused"; ref: number; to: string; code: string }
  | { type: "error"; code: string };

/** Hears what a device sends, and the relay's refusals of what was sent to it. */
export interface PeerListener {
  payload(payload: Bytes): void;
  refused(error: RemoteError): void;
}

const WELCOME_MS = 10_000;
/** How long a connection that may have died unnoticed gets to answer. */
const PROBE_MS = 3_000;
const ACK_MS = 50;
const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 15_000;
/** After these, coming back by itself would fight another tab, or undo what the person did. */
const HALTING = ["replaced", "removed", "too_many_devices"] as const;

type Timer = "retry" | "silence" | "ping" | "renew" | "ack";

export class Relay {
  readonly store = createStore<RelayState>(() => ({ status: "connecting", devices: {} }));
  #options: RelayOptions;
  readonly #listeners = new Set<{ id: string; listener: PeerListener }>();
  readonly #unstored = new Map<number, { resolve(): void; reject(error: RemoteError): void }>();
  readonly #timers = new Map<Timer, ReturnType<typeof setTimeout>>();
  #wire: Wire | undefined;
  /** Rises with each end, so that nothing which an earlier connection began has any effect. */
  #attempt = 0;
  #failures = 0;
  #heartbeatMs = 0;
  #lastRef = 0;
  #lastSeq = 0;

  /** Starts to connect. */
  constructor(options: RelayOptions) {
    this.#options = options;
    void this.#connect();
  }

  get state(): RelayState {
    return this.store.getState();
  }

  /** Waits for as long as it is `connecting`. */
  settled(): Promise<void> {
    return new Promise((resolve) => {
      const check = () => {
        if (this.state.status === "connecting") return;
        stop();
        resolve();
      };
      const stop = this.store.subscribe(check);
      check();
    });
  }

  /** Why a device cannot be reached now, if it cannot. */
  obstacle(id: string): RemoteError | undefined {
    const { status, reason, devices } = this.state;
    if (status !== "online") return new RemoteError(reason ?? "relay_away");
    if (!devices[id]) return new RemoteError("unknown_device");
    return devices[id].online ? undefined : new RemoteError("asleep");
  }

  /** Gives the function that stops it. */
  listen(id: string, listener: PeerListener): () => void {
    const entry = { id, listener };
    this.#listeners.add(entry);
    return () => void this.#listeners.delete(entry);
  }

  /** While it is not online, the payload is dropped. */
  send(to: string, payload: Bytes, ref = 0): void {
    if (this.state.status === "online") this.#wire?.send(concat(fromHex(to), uint32(ref), payload));
  }

  /** Sends a payload, and returns once it is in the relay's log. */
  post(to: string, payload: Bytes): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.state.status !== "online") throw this.obstacle(to);
      this.#unstored.set(++this.#lastRef, { resolve, reject });
      this.send(to, payload, this.#lastRef);
    });
  }

  /** For when the network may have changed: it tries at once if it is away, and checks a connection that seems open. */
  nudge(): void {
    if (this.state.status === "away") void this.#connect();
    else if (this.state.status === "online") {
      this.#say({ type: "ping" });
      this.#after("silence", PROBE_MS, () => this.#lost());
    }
  }

  /** Like `nudge`, but it also ends a halt. */
  resume(): void {
    if (this.state.status === "halted") this.#restart();
    else this.nudge();
  }

  /** The registry learns a name only from a `hello`, so a new one takes a new connection. */
  rename(name: string): void {
    const { device } = this.#options;
    if (name === device.name) return;
    this.#options = { ...this.#options, device: { ...device, name } };
    this.#restart();
  }

  halt(reason: Reason): void {
    this.#hangUp();
    this.store.setState({ status: "halted", reason });
  }

  close(): void {
    this.halt("relay_away");
  }

  #restart(): void {
    this.store.setState({ status: "connecting", reason: undefined });
    void this.#connect();
  }

  async #connect(): Promise<void> {
    this.#hangUp();
    const attempt = this.#attempt;
    this.#after("silence", WELCOME_MS, () => this.#lost());
    try {
      const { url, token } = await this.#options.access();
      if (attempt !== this.#attempt) return;
      const device = { ...this.#options.device, capabilities: [] };
      this.#wire = this.#options.dial(`${url.replace(/^http/, "ws").replace(/\/$/, "")}/v1/connect`, {
        opened: () => attempt === this.#attempt && this.#say({ type: "hello", token, device }),
        message: (message) => attempt === this.#attempt && this.#hear(message),
        closed: () => attempt === this.#attempt && this.#lost(),
      });
      this.#renewLater(readToken(token).lifetimeMs / 2);
    } catch (error) {
      if (attempt !== this.#attempt) return;
      const reason = reasonOf(error);
      if (reason) this.halt(reason);
      else this.#lost();
    }
  }

  #renewLater(delay: number): void {
    const attempt = this.#attempt;
    this.#after("renew", delay, async () => {
      try {
        const { token } = await this.#options.access();
        if (attempt !== this.#attempt) return;
        this.#say({ type: "token", token });
        this.#renewLater(readToken(token).lifetimeMs / 2);
      } catch (error) {
        if (attempt !== this.#attempt) return;
        const reason = reasonOf(error);
        if (reason) this.halt(reason);
        else this.#renewLater(Math.min(delay, LONGEST_DELAY_MS));
      }
    });
  }

  #hear(message: string | Bytes): void {
    try {
      if (typeof message === "string") this.#hearText(JSON.parse(message));
      else this.#hearPayload(message);
    } catch {
      // What the relay sends is outside input, and after a message that cannot be read nothing is certain.
      this.#lost();
    }
    if (this.state.status === "online") this.#after("silence", this.#heartbeatMs * 2.5, () => this.#lost());
  }

  #hearText(message: Message): void {
    const { devices } = this.state;
    switch (message.type) {
      case "welcome":
        this.#failures = 0;
        this.#heartbeatMs = message.heartbeat_ms;
        this.#pingLater();
        this.store.setState({
          status: "online",
          reason: undefined,
          devices: Object.fromEntries(message.devices.map((device) => [device.id, device])),
        });
        break;
      case "presence":
        this.store.setState({ devices: { ...devices, [message.device.id]: message.device } });
        break;
      case "removed": {
        const { [message.id]: _gone, ...others } = devices;
        this.store.setState({ devices: others });
        break;
      }
      case "stored":
        this.#unstored.get(message.ref)?.resolve();
        this.#unstored.delete(message.ref);
        break;
      case "refused": {
        const error = new RemoteError(message.code === "queue_full" ? "queue_full" : "unknown_device");
        if (message.ref === 0) for (const listener of this.#listenersOf(message.to)) listener.refused(error);
        this.#unstored.get(message.ref)?.reject(error);
        this.#unstored.delete(message.ref);
        break;
      }
      case "error": {
        const reason = HALTING.find((code) => code === message.code);
        if (reason) this.halt(reason);
        else this.#lost();
      }
    }
  }

  #hearPayload(message: Bytes): void {
    this.#lastSeq = Number(viewOf(message).getBigUint64(0));
    if (!this.#timers.has("ack")) this.#after("ack", ACK_MS, () => this.#say({ type: "ack", seq: this.#lastSeq }));
    for (const listener of this.#listenersOf(toHex(message.subarray(8, 24)))) listener.payload(message.subarray(24));
  }

  #listenersOf(device: string): PeerListener[] {
    return [...this.#listeners].filter(({ id }) => id === device).map(({ listener }) => listener);
  }

  #pingLater(): void {
    this.#after("ping", this.#heartbeatMs, () => {
      this.#say({ type: "ping" });
      this.#pingLater();
    });
  }

  #say(message: object): void {
    this.#wire?.send(JSON.stringify(message));
  }

  #lost(): void {
    this.#hangUp();
    const delay = Math.min(FIRST_DELAY_MS * 2 ** this.#failures++, LONGEST_DELAY_MS) * (0.5 + Math.random() / 2);
    this.#after("retry", delay, () => void this.#connect());
    // A phone's connection breaks all the time, and that is no news until the next attempt has failed too.
    this.store.setState({ status: this.state.status === "online" ? "connecting" : "away", reason: undefined });
  }

  #hangUp(): void {
    this.#attempt++;
    this.#wire?.close();
    this.#wire = undefined;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#timers.clear();
    for (const { reject } of this.#unstored.values()) reject(new RemoteError("relay_away"));
    this.#unstored.clear();
  }

  #after(name: Timer, delay: number, run: () => void): void {
    clearTimeout(this.#timers.get(name));
    const fire = () => {
      this.#timers.delete(name);
      run();
    };
    this.#timers.set(name, setTimeout(fire, delay));
  }
}
