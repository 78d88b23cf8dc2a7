// Where a home and its sockets are, by the same rules as `Locations` in the `harness-api` crate.

import { createHash } from "node:crypto";
import { lstatSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { HoronError } from "../error.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Locations {
  home: string;
  apiSocket: string;
  daemonSocket: string;
}

/** The longest socket path that every Unix takes; macOS sets it. */
const SOCKET_PATH_BYTES = 103;
const windows = process.platform === "win32";

/** Finds the locations from environment variables. An empty one counts as unset. */
export function findLocations(env: Environment = process.env): Locations {
  const path = (name: string) => (env[name] ? absolute(env[name]) : undefined);
  const user = path(windows ? "USERPROFILE" : "HOME");
  const home = path("HORON_AGENT_HOME") ?? path("HORON_HOME") ?? (user && absolute(`${user}/.horon-agent`));
  if (!home) throw new HoronError("unavailable", "Cannot tell where Horon's home is: set HORON_AGENT_HOME or HOME.");
  const temporary = process.platform === "darwin" ? path("TMPDIR") : undefined;
  const runtime = path("HORON_AGENT_RUNTIME_DIR") ?? path("XDG_RUNTIME_DIR") ?? temporary ?? privateFolder();
  const socket = (override: string, kind: string) => {
    const name = `horon-${digest(home)}-${kind}`;
    return shortened(path(override) ?? (windows ? `\\\\.\\pipe\\${name}` : absolute(`${runtime}/${name}.sock`)));
  };
  return {
    home,
    apiSocket: socket("HORON_AGENT_API_SOCKET", "api"),
    daemonSocket: socket("HORON_AGENT_SOCKET", "daemon"),
  };
}

/** Where `servers.json` says that a home's daemon listens: it may have been started with another runtime folder. */
export function announcedSocket(home: string): string | undefined {
  try {
    return JSON.parse(readFileSync(join(home, "servers.json"), "utf8"))[0]?.api_socket;
  } catch {
    return undefined;
  }
}

/**
 * Refuses a socket in the shared temporary folder unless its folder is this user's alone: the client might otherwise
 * hand its environment to somebody else's listener. A missing folder throws `ENOENT`.
 */
export function checkPrivate(socket: string): void {
  const folder = dirname(socket);
  if (windows || folder !== privateFolder()) return;
  const found = lstatSync(folder);
  if (!found.isDirectory() || found.uid !== process.geteuid?.() || (found.mode & 0o077) !== 0) {
    throw new HoronError("unavailable", `${folder} is not yours alone: remove it or set HORON_AGENT_RUNTIME_DIR.`);
  }
}

/**
 * Whether a pipe on Windows is that of a live daemon of this user's. Any user may take a free name, and Node cannot ask
 * who owns a pipe, so this goes by `servers.json`, which a daemon writes once the name is its own.
 */
export function isAnnouncedPipe(home: string, pipe: string): boolean {
  try {
    const [server] = JSON.parse(readFileSync(join(home, "servers.json"), "utf8"));
    return [server.api_socket, server.socket].includes(pipe) && process.kill(server.pid, 0);
  } catch {
    return false;
  }
}

/** Like Rust's `std::path::absolute`, this keeps `..` on Unix, where the part before it may be a link. */
function absolute(path: string): string {
  if (windows) return resolve(path);
  const whole = path.startsWith("/") ? path : `${process.cwd()}/${path}`;
  const parts = whole.split("/").filter((part) => part !== "" && part !== ".");
  return `/${parts.join("/")}`;
}

function digest(path: string): string {
  return createHash("sha256").update(path).digest("hex").slice(0, 16);
}

function shortened(socket: string): string {
  if (windows || Buffer.byteLength(socket) <= SOCKET_PATH_BYTES) return socket;
  return `${privateFolder()}/horon-${digest(socket)}.sock`;
}

function privateFolder(): string {
  return `/tmp/horon-${process.geteuid?.()}`;
}
