// Memory and CPU time as Linux counts them, and the figures' arithmetic.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** With `HORON_BENCH_QUICK=1` the counts are too small for figures, and only show that the benchmark works. */
export const QUICK = process.env.HORON_BENCH_QUICK === "1";

const TICK_MS = 10;

const read = (pid: number, file: string) => readFileSync(`/proc/${pid}/${file}`, "utf8");
/** The fields after the program's name, which may hold spaces. */
const stat = (pid: number) => read(pid, "stat").split(") ").at(-1)?.split(" ").map(Number) ?? [];

/** The app and its web view's processes. The daemon is counted apart, even if the app started it. */
export function family(pid: number): number[] {
  const isWebView = (other: number) => {
    try {
      return stat(other)[1] === pid && read(other, "comm").startsWith("WebKit");
    } catch {
      // It ended since the listing.
      return false;
    }
  };
  return [pid, ...readdirSync("/proc").map(Number).filter(Number.isInteger).filter(isWebView)];
}

/** The proportional set size. */
export function megabytes(pids: number[]): number {
  return sum(pids.map((pid) => Number(/^Pss:\s+(\d+)/m.exec(read(pid, "smaps_rollup"))?.[1]))) * 0.001024;
}

/** The resident set size, which stays the same when another process maps the same files. */
export function residentMegabytes(pid: number): number {
  return Number(/^Rss:\s+(\d+)/m.exec(read(pid, "smaps_rollup"))?.[1]) * 0.001024;
}

/** The figure that `du` gives for its last folder, which leaves out what the folders before it hold too. */
export function du(...args: string[]): number {
  return Number.parseInt(execFileSync("du", args, { encoding: "utf8" }).trim().split("\n").at(-1) ?? "", 10);
}

export function cpuMs(pids: number[]): number {
  return sum(pids.flatMap((pid) => stat(pid).slice(11, 13))) * TICK_MS;
}

export interface Activity {
  cpuMs: number;
  /** How often it was given a core. */
  wakeUps: number;
}

/** What each thread has done so far, by its id. It is exact, where `cpuMs` counts in ticks. */
export function threadActivity(pids: number[]): Map<string, Activity> {
  const threads = new Map<string, Activity>();
  for (const pid of pids) {
    for (const thread of unlessEnded(() => readdirSync(`/proc/${pid}/task`)) ?? []) {
      const figures = unlessEnded(() => read(pid, `task/${thread}/schedstat`))?.split(" ");
      if (figures) threads.set(thread, { cpuMs: Number(figures[0]) / 1e6, wakeUps: Number(figures[2]) });
    }
  }
  return threads;
}

/** A thread that has ended took its figures with it, and counts as one wake-up. */
export function activityBetween(before: Map<string, Activity>, after: Map<string, Activity>): Activity {
  const grown = (what: keyof Activity) =>
    sum([...after].map(([thread, activity]) => activity[what] - (before.get(thread)?.[what] ?? 0)));
  const ended = [...before.keys()].filter((thread) => !after.has(thread));
  return { cpuMs: grown("cpuMs"), wakeUps: grown("wakeUps") + ended.length };
}

function unlessEnded<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes(String((error as NodeJS.ErrnoException).code))) return undefined;
    throw error;
  }
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1] ?? Number.NaN;
}

export function print(what: string, figure: string): void {
  console.log(`  ${what.padEnd(44)}${figure}`);
}

/** Prints figures in columns, with a remark after them. */
export function printRow(what: string, cells: string[], remark = ""): void {
  print(what, `${cells.map((cell) => cell.padStart(10)).join("")}   ${remark}`.trimEnd());
}

/** Prints the medians of two series, and their ratio beside its target. */
export function compare(what: string, unit: string, measured: number[], baseline: number[], target: number): void {
  const [ours, theirs] = [percentile(measured, 50), percentile(baseline, 50)];
  const verdict = `${(ours / theirs).toFixed(2)}×, target ${target}×: ${ours <= theirs * target ? "met" : "MISSED"}`;
  print(what, `${ours.toFixed(0)} ${unit} against ${theirs.toFixed(0)} ${unit} (${verdict})`);
}
