// Horon's API for Node: everything in `@horon/sdk`, and the way to the daemon on this computer.

import { Client } from "../client.ts";
import { type SocketOptions, socketTransport } from "./socket.ts";

export * from "../index.ts";
export { findLocations, type Locations } from "./locations.ts";
export { type SocketOptions, socketTransport };

export interface ConnectOptions extends SocketOptions {
  /** The program's name and version, for the daemon's log. */
  name?: string;
}

/** Connects to the daemon, and starts it if none answers. Close the client to let the process end. */
export async function connect({ name = "@horon/sdk", ...options }: ConnectOptions = {}): Promise<Client> {
  const client = new Client({ transport: socketTransport(options), name });
  return new Promise((resolve, reject) => {
    const stop = client.onState(({ error }) => {
      stop();
      if (!error) return resolve(client);
      client.close();
      reject(error);
    });
  });
}
