// Processes as Linux shows them: which there are, whose children they are, and how much CPU time they have had.

import { readdirSync, readFileSync } from "node:fs";

const TICK_MS = 10;

export interface Process {
  pid: number;
  name: string;
  parent: number;
  cpuMs: number;
  /** The CPU time of the children that it has waited for, and of theirs. */
  childrenCpuMs: number;
}

export function readProcess(pid: number): Process {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  // The name may hold spaces and brackets.
  const nameEnd = stat.lastIndexOf(")");
  const fields = stat.slice(nameEnd + 2).split(" ");
  const ticksMs = (user: number): number => (Number(fields[user]) + Number(fields[user + 1])) * TICK_MS;
  const name = stat.slice(stat.indexOf("(") + 1, nameEnd);
  return { pid, name, parent: Number(fields[1]), cpuMs: ticksMs(11), childrenCpuMs: ticksMs(13) };
}

export function allProcesses(): Process[] {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.flatMap((pid) => unlessEnded(() => readProcess(pid)) ?? []);
}

export function childrenOf(pid: number): Process[] {
  return allProcesses().filter(({ parent }) => parent === pid);
}

/** Gives nothing if the process or thread has ended since it was listed. */
export function unlessEnded<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes(String((error as NodeJS.ErrnoException).code))) return undefined;
    throw error;
  }
}
