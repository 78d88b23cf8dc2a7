// What Linux says of processes: whether one has ended, and which belong to an installation, whoever started them.

import { readdirSync, readFileSync } from "node:fs";
import type { Installation } from "./installation.ts";

export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    // The process has ended since it was listed.
    return "";
  }
}

/** A zombie has ended too. It throws for what is no process id, which would otherwise pass for one that has ended. */
export function hasEnded(pid: number | string | undefined): boolean {
  if (!(Number(pid) > 0)) throw new Error(`${JSON.stringify(pid)} is no process id.`);
  const stat = readProc(`${Number(pid)}/stat`);
  return stat === "" || stat.includes(") Z ");
}

/** The live processes that have this installation in their variables or their arguments. */
export function processes(horon: Installation): { pid: number; line: string }[] {
  const all = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return all
    .map((pid) => ({ pid: Number(pid), line: readProc(`${pid}/cmdline`).replaceAll("\0", " ") }))
    .filter(({ pid, line }) => `${line}${readProc(`${pid}/environ`)}`.includes(horon.root));
}
