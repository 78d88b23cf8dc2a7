// Horon's API for Node: everything in `@horon/sdk`, and the way to the daemon on this computer or, over SSH, on another.

import { resolve } from "node:path";
import { Client } from "../client.ts";
import { HoronError } from "../error.ts";
import type { PromptOptions, Session, SessionOptions } from "../session.ts";
import type { Outcome } from "../turn.ts";
import { IsolatedHome } from "./isolation.ts";
import { type SocketOptions, socketTransport } from "./socket.ts";
import { SshTransport } from "./ssh.ts";

export * from "../index.ts";
export { findLocations, type Locations } from "./locations.ts";
export { type LocalClient, type SocketOptions, socketTransport };

export interface ConnectOptions extends SocketOptions {
  /** The program's name and version, for the daemon's log. */
  name?: string;
  /** Use a new, empty home with a daemon of its own. Closing the client stops that daemon and removes the home. */
  isolated?: boolean;
  /**
   * Use the daemon of this computer, as `ssh` names it. Turns then get that computer's environment, and a relative path
   * starts at the home there. `env` and `binary` only serve to run `ssh` here, and are not sent.
   */
  host?: string;
}

export interface RunOptions extends ConnectOptions, Partial<SessionOptions>, PromptOptions {}

class LocalClient extends Client {
  readonly #home: IsolatedHome | undefined;
  readonly #ssh: SshTransport | undefined;

  /** @internal */
  constructor({ name = "@horon/sdk", isolated, host, env, binary, launch }: ConnectOptions) {
    if (isolated && host !== undefined) {
      throw new HoronError("unavailable", "An isolated home is on this computer, so it cannot have a host.");
    }
    const ssh = host === undefined ? undefined : new SshTransport(host, { env, binary, launch });
    const home = isolated ? new IsolatedHome(env ?? process.env) : undefined;
    super({ transport: ssh ?? socketTransport({ env: home?.env ?? env, binary, launch }), name });
    this.#home = home;
    this.#ssh = ssh;
  }

  /** By default in the current folder, or on a host in the person's home. */
  override async createSession({ cwd = ".", ...rest }: Partial<SessionOptions> = {}): Promise<Session> {
    return super.createSession({ cwd: await this.locate(cwd), ...rest });
  }

  override async close(): Promise<void> {
    super.close();
    this.#ssh?.close();
    await this.#home?.remove();
  }

  /** @internal */
  override async locate(path: string): Promise<string> {
    if (!this.#ssh) return resolve(path);
    return (await this.call("folders.list", { path: /^[/~]/.test(path) ? path : `~/${path}` })).path ?? path;
  }
}

/** Connects to the daemon, and starts it if none answers. Close the client to let the process end. */
export async function connect(options: ConnectOptions = {}): Promise<LocalClient> {
  const client = new LocalClient(options);
  const error = await new Promise((settle) => {
    const stop = client.onState((state) => {
      stop();
      settle(state.error);
    });
  });
  if (!error) return client;
  await client.close();
  throw error;
}

/** Runs one turn in a new session. A turn that fails throws its error. */
export async function run(text: string, options: RunOptions = {}): Promise<Outcome> {
  const client = await connect(options);
  try {
    return await (await client.createSession(options)).run(text, options);
  } finally {
    await client.close();
  }
}
