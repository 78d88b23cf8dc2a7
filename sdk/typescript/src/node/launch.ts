// Finds the daemon's binary and starts it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { HoronError } from "../error.ts";
import type { Environment } from "./locations.ts";

const READY = "ready";
const READY_LIMIT_MS = 60_000;

/** The absolute path of `named`, else of `HORON_AGENT_BIN`, else of the `horon-agent` on the path. */
export function findBinary(env: Environment, named?: string): string | undefined {
  if (named) return resolve(named);
  if (env.HORON_AGENT_BIN) return resolve(env.HORON_AGENT_BIN);
  const name = process.platform === "win32" ? "horon-agent.exe" : "horon-agent";
  const folders = (env.PATH ?? env.Path ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(join(folder, name))).find(isFile);
}

export function requireBinary(env: Environment, named?: string): string {
  const binary = findBinary(env, named);
  if (!binary) throw new HoronError("unavailable", "Cannot find horon-agent: install it or set HORON_AGENT_BIN.");
  return binary;
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Returns once a daemon answers: this one, or one that a racing client started. It outlives this process. */
export async function launch(binary: string, env: Environment): Promise<void> {
  const failure = (reason: string) => new HoronError("unavailable", `Could not start ${binary}: ${reason}`);
  const daemon = spawn(binary, ["serve", "--on-demand"], {
    env,
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  daemon.unref();
  await once(daemon, "spawn").catch((error: Error) => Promise.reject(failure(error.message)));
  const signal = AbortSignal.timeout(READY_LIMIT_MS);
  const said: string[] = [];
  try {
    for await (const line of createInterface({ input: daemon.stdout, signal })) {
      if (line === READY) return;
      said.push(line);
    }
  } finally {
    daemon.stdout.destroy();
  }
  throw failure(said.join("\n") || (signal.aborted ? "it was not ready within a minute." : "it ended without a word."));
}
