// Finds the processes that belong to an installation, whoever started them.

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

/** The live processes that have this installation in their variables or their arguments. */
export function processes(horon: Installation): { pid: number; line: string }[] {
  const all = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return all
    .map((pid) => ({ pid: Number(pid), line: readProc(`${pid}/cmdline`).replaceAll("\0", " ") }))
    .filter(({ pid, line }) => `${line}${readProc(`${pid}/environ`)}`.includes(horon.root));
}
