// Memory and CPU time as Linux counts them, and the figures' arithmetic.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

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

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1] ?? Number.NaN;
}

export function print(what: string, figure: string): void {
  console.log(`  ${what.padEnd(44)}${figure}`);
}

/** Prints the medians of two series, and their ratio beside its target. */
export function compare(what: string, unit: string, measured: number[], baseline: number[], target: number): void {
  const [ours, theirs] = [percentile(measured, 50), percentile(baseline, 50)];
  const verdict = `${(ours / theirs).toFixed(2)}×, target ${target}×: ${ours <= theirs * target ? "met" : "MISSED"}`;
  print(what, `${ours.toFixed(0)} ${unit} against ${theirs.toFixed(0)} ${unit} (${verdict})`);
}
