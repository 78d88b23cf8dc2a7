// Times, memory and CPU time as Linux counts them, and how figures are summed up and printed.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { childrenOf, readProcess, unlessEnded } from "./processes.ts";

/** With `HORON_BENCH_QUICK=1` the counts are too small for figures, and only show that the benchmark works. */
export const QUICK = process.env.HORON_BENCH_QUICK === "1";

const PEAK_SAMPLE_MS = 50;

const read = (pid: number, file: string): string => readFileSync(`/proc/${pid}/${file}`, "utf8");

/** Milliseconds for each run. `before` is not timed. */
export async function timed(
  runs: number,
  work: () => Promise<unknown>,
  before?: () => Promise<unknown>,
): Promise<number[]> {
  const times = [];
  for (let run = 0; run < runs; run++) {
    await before?.();
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return times;
}

/** The app and its web view's processes. The daemon is counted apart, even if the app started it. */
export function family(pid: number): number[] {
  const webView = childrenOf(pid).filter(({ name }) => name.startsWith("WebKit"));
  return [pid, ...webView.map((child) => child.pid)];
}

/** The proportional set size. */
export function megabytes(pids: number[]): number {
  return sum(pids.map((pid) => Number(/^Pss:\s+(\d+)/m.exec(read(pid, "smaps_rollup"))?.[1]))) * 0.001024;
}

/** Does some work, and gives its result and the most memory that was seen meanwhile, in MB. */
export async function withPeak<Result>(
  pids: number[],
  work: () => Promise<Result>,
  everyMs = PEAK_SAMPLE_MS,
): Promise<{ result: Result; peak: number }> {
  const samples = [megabytes(pids)];
  const sampling = setInterval(() => samples.push(megabytes(pids)), everyMs);
  const result = await work().finally(() => clearInterval(sampling));
  return { result, peak: Math.max(...samples, megabytes(pids)) };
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
  return sum(pids.map((pid) => readProcess(pid).cpuMs));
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

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1] ?? Number.NaN;
}

export function median(values: number[]): number {
  return percentile(values, 50);
}

/** Three digits, or all that stand before the point. */
export function figure(value: number): string {
  return Math.abs(value) < 99.95 ? value.toPrecision(3) : value.toFixed(0);
}

export function print(what: string, figure: string): void {
  console.log(`  ${what.padEnd(44)}${figure}`);
}

/** Prints figures in columns, with a remark after them. */
export function printRow(what: string, cells: string[], remark = ""): void {
  print(what, `${cells.map((cell) => cell.padStart(10)).join("")}   ${remark}`.trimEnd());
}

/** Prints the medians of two series, and their ratio. */
export function compare(what: string, unit: string, measured: number[], baseline: number[]): void {
  const ours = median(measured);
  const theirs = median(baseline);
  print(what, `${figure(ours)} ${unit} against ${figure(theirs)} ${unit} (${(ours / theirs).toFixed(2)}×)`);
}
