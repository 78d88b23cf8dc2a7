// The client: typed calls and subscriptions that outlast any one connection to the daemon.

import { HoronError } from "./error.ts";
import { type Change, type Event, type Folder, type Methods, UNREPEATABLE } from "./generated.ts";
import { Link, type Pending } from "./link.ts";
import { Listeners } from "./listeners.ts";
import { Session, type SessionOptions } from "./session.ts";
import { type SubscribeOptions, type Subscription, Subscriptions } from "./subscriptions.ts";
import { Offers, offer, type Tool } from "./tools.ts";
import type { Transport } from "./transport.ts";

export interface ClientOptions {
  transport: Transport;
  /** The program's name and version, for the daemon's log. */
  name: string;
}

export interface ConnectionState {
  /**
   * `stopped` means that somebody stopped the daemon on purpose. The client connects again once the daemon is back, but
   * starts it only for a new call or `retryNow`.
   */
  readonly status: "connecting" | "connected" | "reconnecting" | "stopped" | "closed";
  /** Why the last attempt to connect failed. The client keeps trying until it is closed. */
  readonly error?: HoronError;
}

const FIRST_DELAY_MS = 50;
const LONGEST_DELAY_MS = 5_000;
/** Calls wait through this many failed attempts to reconnect, about ten seconds. */
const PATIENCE = 8;
/** A call under which the connection broke this often may be the cause, and is given up. */
const MOST_BREAKS = 3;

export class Client {
  readonly #options: ClientOptions;
  readonly #subscriptions = new Subscriptions();
  readonly #offers = new Offers();
  readonly #watchers = new Listeners<Change>();
  readonly #stateListeners = new Listeners<ConnectionState>();
  /** Calls that wait for a connection. */
  readonly #waiting: Pending<Link>[] = [];
  #state: ConnectionState = { status: "connecting" };
  #link: Link | undefined;
  #wake: (() => void) | undefined;

  /** Starts to connect. Calls can be made at once. */
  constructor(options: ClientOptions) {
    this.#options = options;
    void this.#stayConnected();
  }

  get state(): ConnectionState {
    return this.#state;
  }

  /** Hears each change of `state`. Gives the function that stops it. */
  onState(listener: (state: ConnectionState) => void): () => void {
    return this.#stateListeners.add(listener);
  }

  /**
   * Calls a method. If the connection breaks first, the call is sent again where that is safe, and otherwise fails with
   * `disconnected`.
   */
  call<M extends keyof Methods>(method: M, params: Methods[M]["params"]): Promise<Methods[M]["result"]> {
    return new Promise((resolve, reject) => {
      let breaks = 0;
      const send = (link: Link) => link.request(method, params, { resolve, reject: retry });
      const retry = (error: HoronError) => {
        const safe = error.code === "disconnected" && !UNREPEATABLE.has(method) && ++breaks < MOST_BREAKS;
        if (this.#closed) reject(closed());
        else if (this.#state.status === "stopped") reject(error);
        // A daemon that refuses with `reloading` still answers earlier calls, and then hangs up by itself.
        else if (safe || error.code === "reloading") this.#waiting.push({ resolve: send, reject });
        else reject(error);
      };
      if (this.#closed) reject(closed());
      else if (this.#live) send(this.#live);
      else {
        this.#waiting.push({ resolve: send, reject });
        if (this.#state.error || this.#state.status === "stopped") this.retryNow();
      }
    });
  }

  async createSession({ cwd, agent, tools = [], ...rest }: SessionOptions): Promise<Session> {
    const { profile, model, base_url, effort, mode, folders } = rest;
    const settings = { profile, model, base_url, effort, mode, folders: folders && (await this.located(folders)) };
    // The types rule out one name in place of the list, but plain JavaScript does not.
    if (typeof agent?.tools === "string") agent = { ...agent, tools: [agent.tools] };
    return this.#session((await this.call("session.create", { cwd, agent, settings })).id, tools);
  }

  /** @internal An empty path is a mistake, and is left for the daemon to refuse. */
  async located(folders: readonly Folder[]): Promise<Folder[]> {
    if (!Array.isArray(folders) || folders.some((folder) => typeof folder !== "object")) {
      throw new HoronError("invalid_params", 'folders must be a list such as [{ path: "../lib", read_only: true }].');
    }
    const locate = async (folder: Folder) => ({ ...folder, path: folder.path && (await this.locate(folder.path)) });
    return Promise.all(folders.map(locate));
  }

  /** @internal Only a client that has a current folder can make a path absolute. */
  async locate(path: string): Promise<string> {
    return path;
  }

  /** A session that exists, by its id or a prefix of it. */
  async openSession(id: string, { tools = [] }: Pick<SessionOptions, "tools"> = {}): Promise<Session> {
    return this.#session((await this.call("session.get", { session: id })).info.id, tools);
  }

  /** Follows a session. Across reconnects no stored event is lost or repeated, and no text or output is repeated. */
  subscribe(session: string, options: SubscribeOptions, listener: (event: Event) => void): Subscription {
    if (this.#closed) throw closed();
    return this.#subscriptions.add(session, options, listener);
  }

  /**
   * Hears changes to the list of sessions and to the config. After a reconnect it hears `sessions` and `config`, as
   * anything may have changed. Gives the function that stops it.
   */
  watch(listener: (change: Change) => void): () => void {
    const stop = this.#watchers.add(listener);
    if (this.#live && this.#watchers.size === 1) this.#requestChanges(this.#live);
    return stop;
  }

  /** Cuts short the wait before the next attempt to connect, and lets that attempt start a stopped daemon. */
  retryNow(): void {
    if (this.#state.status === "stopped") this.#enter({ status: "reconnecting" });
    this.#wake?.();
  }

  /** Ends the connection, the subscriptions and the calls under way. Turns go on in the daemon. */
  close(): void {
    if (this.#closed) return;
    this.#enter({ status: "closed" });
    this.#link?.close();
    this.#subscriptions.end(closed());
    this.#failWaiting(closed());
    this.retryNow();
  }

  get #closed(): boolean {
    return this.#state.status === "closed";
  }

  get #live(): Link | undefined {
    return this.#state.status === "connected" && this.#link?.isOpen ? this.#link : undefined;
  }

  async #session(id: string, tools: readonly Tool[]): Promise<Session> {
    if (tools.length > 0) {
      // A request may follow the daemon's answer so closely that it is heard first.
      const offered = this.#offers.bySession;
      const before = offered.get(id);
      offered.set(id, tools);
      await this.call("tools.offer", offer(id, tools)).catch((error) => {
        if (before) offered.set(id, before);
        else offered.delete(id);
        throw error;
      });
    }
    return new Session(this, id, tools);
  }

  async #stayConnected(): Promise<void> {
    let failures = 0;
    for (let first = true; !this.#closed; first = false) {
      const link: Link = new Link(({ method, params }) => {
        if (method === "event") this.#subscriptions.deliver(params);
        else if (method === "tool_request") void this.#offers.serve(link, params);
        else if (method === "change" && params.type === "stopping") this.#stopped();
        else if (method === "change") this.#watchers.tell(params);
      });
      this.#link = link;
      const launch = this.#state.status !== "stopped";
      const error = await link.open(this.#options.transport, this.#options.name, launch).catch(asHoronError);
      if (this.#closed) return;
      if (error) {
        link.close();
        if (launch) this.#attemptFailed(error, ++failures);
        else failures = this.#state.status === "stopped" ? failures + 1 : 0;
      } else {
        failures = 0;
        this.#resume(link, !first);
        await link.ended;
        if (this.#state.status === "connected") this.#enter({ status: "reconnecting" });
      }
      if (!this.#closed) await this.#pause(failures);
    }
  }

  #resume(link: Link, missedChanges: boolean): void {
    if (this.#watchers.size > 0) this.#requestChanges(link);
    this.#offers.attach(link);
    this.#subscriptions.attach(link);
    for (const call of this.#waiting.splice(0)) call.resolve(link);
    this.#enter({ status: "connected" });
    if (missedChanges) for (const type of ["sessions", "config"] as const) this.#watchers.tell({ type });
  }

  #attemptFailed(error: HoronError, failures: number): void {
    const { status } = this.#state;
    const handingOver = error.code === "reloading" || error.code === "disconnected";
    const patient = failures < PATIENCE && (handingOver || status === "reconnecting");
    if (!patient) this.#failWaiting(error);
    if (!patient || !handingOver) this.#enter({ status, error });
  }

  #stopped(): void {
    this.#failWaiting(new HoronError("unavailable", "The daemon was stopped."));
    this.#enter({ status: "stopped" });
  }

  #requestChanges(link: Link): void {
    link.request("daemon.watch", {}, { resolve() {}, reject: (error) => link.close(error.message) });
  }

  #failWaiting(error: HoronError): void {
    for (const call of this.#waiting.splice(0)) call.reject(error);
  }

  #enter(state: ConnectionState): void {
    if (this.#closed) return;
    this.#state = state;
    this.#stateListeners.tell(state);
  }

  #pause(failures: number): Promise<void> {
    const delay = Math.min(FIRST_DELAY_MS * 2 ** failures, LONGEST_DELAY_MS) * (0.5 + Math.random() / 2);
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, delay);
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

function closed(): HoronError {
  return new HoronError("closed", "The client was closed.");
}

function asHoronError(cause: unknown): HoronError {
  if (cause instanceof HoronError) return cause;
  return new HoronError("unavailable", cause instanceof Error ? cause.message : String(cause), { cause });
}
