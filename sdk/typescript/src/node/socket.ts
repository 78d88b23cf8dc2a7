// The transport over the daemon's API socket, which on Windows is a named pipe.

import { once } from "node:events";
import { createConnection, type Socket } from "node:net";
import type { Readable } from "node:stream";
import { HoronError } from "../error.ts";
import type { Receiver, Transport } from "../transport.ts";
import { findBinary, launch, requireBinary } from "./launch.ts";
import { announcedSocket, checkPrivate, type Environment, findLocations, isAnnouncedPipe } from "./locations.ts";

export interface SocketOptions {
  /** Says where the daemon is, and is what this client's turns get: keys, proxies, `PATH`. By default the process's. */
  env?: Environment;
  /** The `horon-agent` to start. By default `HORON_AGENT_BIN`, else the one on the path. */
  binary?: string;
  /** Whether to start the daemon if none answers. By default, yes. */
  launch?: boolean;
}

export function socketTransport(options: SocketOptions = {}): Transport {
  return {
    async open(receiver, { launch: mayLaunch }) {
      const env = definedOnly(options.env ?? process.env);
      const binary = findBinary(env, options.binary);
      const { home, apiSocket } = findLocations(env);
      const find = async () => (await dial(home, apiSocket)) ?? (await dial(home, announcedSocket(home)));
      let socket = await find();
      if (!socket && mayLaunch && options.launch !== false) {
        await launch(requireBinary(env, binary), env);
        socket = await find();
      }
      if (!socket) throw new HoronError("unavailable", `No daemon answers at ${apiSocket}.`);
      readLines(socket, receiver);
      return { hello: { env, binary }, send: (line) => socket.write(`${line}\n`), close: () => socket.destroy() };
    },
  };
}

function definedOnly(env: Environment): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined));
}

/** Gives nothing if nobody listens. */
export async function dial(home: string, path: string | undefined): Promise<Socket | undefined> {
  if (!path || (process.platform === "win32" && !isAnnouncedPipe(home, path))) return undefined;
  try {
    checkPrivate(path);
    const socket = createConnection(path);
    await once(socket, "connect");
    return socket;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ECONNREFUSED") return undefined;
    throw error;
  }
}

/** Node's `readline` will not do: it also splits at U+2028, and hands on a line that the connection's end cut short. */
export function readLines(socket: Readable, receiver: Receiver): void {
  let unfinished = "";
  socket.setEncoding("utf8");
  socket.on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) receiver.line(line);
  });
  socket.on("error", () => socket.destroy());
  socket.on("close", () => receiver.closed());
}
