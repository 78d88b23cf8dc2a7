// Horon's API for Node: everything in `@horon/sdk`, and the way to the daemon on this computer.

import { resolve } from "node:path";
import { Client } from "../client.ts";
import type { Folder } from "../generated.ts";
import type { PromptOptions, Session, SessionOptions } from "../session.ts";
import type { Outcome } from "../turn.ts";
import { IsolatedHome } from "./isolation.ts";
import { type SocketOptions, socketTransport } from "./socket.ts";

export * from "../index.ts";
export { findLocations, type Locations } from "./locations.ts";
export { type LocalClient, type SocketOptions, socketTransport };

export interface ConnectOptions extends SocketOptions {
  /** The program's name and version, for the daemon's log. */
  name?: string;
  /** Use a new, empty home with a daemon of its own. Closing the client stops that daemon and removes the home. */
  isolated?: boolean;
}

export interface RunOptions extends ConnectOptions, Partial<SessionOptions>, PromptOptions {}

class LocalClient extends Client {
  readonly #home: IsolatedHome | undefined;

  /** @internal */
  constructor({ name = "@horon/sdk", isolated, env, binary, launch }: ConnectOptions) {
    const home = isolated ? new IsolatedHome(env ?? process.env) : undefined;
    super({ transport: socketTransport({ env: home?.env ?? env, binary, launch }), name });
    this.#home = home;
  }

  /** By default in the current folder. */
  override createSession({ cwd = ".", ...rest }: Partial<SessionOptions> = {}): Promise<Session> {
    return super.createSession({ cwd: resolve(cwd), ...rest });
  }

  /** @internal An empty path is a mistake, and is left for the daemon to refuse. */
  override located(folders: readonly Folder[]): Folder[] {
    return folders.map((folder) => ({ ...folder, path: folder.path && resolve(folder.path) }));
  }

  override async close(): Promise<void> {
    super.close();
    await this.#home?.remove();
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
