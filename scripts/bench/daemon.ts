// Timing calls, weighing the daemon, and making stored sessions in bulk.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Endpoint, type Installation, play } from "../../tests/harness/parts.ts";
import { megabytes } from "./measure.ts";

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

export interface Weight {
  megabytes: number;
  files: number;
  threads: number;
  children: number;
}

export async function weigh(horon: Installation): Promise<Weight> {
  const pid = (await horon.daemonPid()) ?? 0;
  const threads = readdirSync(`/proc/${pid}/task`);
  const children = (await horon.spawn("ps", ["-o", "pid=", "--ppid", `${pid}`]).finished).stdout;
  return {
    megabytes: Number(megabytes([pid]).toFixed(1)),
    files: readdirSync(`/proc/${pid}/fd`).length,
    threads: threads.length,
    children: children.split("\n").filter(Boolean).length,
  };
}

export function show({ megabytes, files, threads, children }: Weight): string {
  return `${megabytes} MB, ${files} files, ${threads} threads, ${children} children`;
}

/** Plays one real turn, and gives a way to store sessions that repeat it until they have so many records. */
export async function sessionMaker(horon: Installation, endpoint: Endpoint) {
  horon.write("a.txt", "a line of a file, forty bytes in length\n".repeat(50));
  await play({ horon, endpoint }, [["read", { path: "a.txt" }]]);
  await horon.cli(["stop"]);
  const [first = ""] = readdirSync(join(horon.home, "sessions"));
  const log = readFileSync(join(horon.home, "sessions", first, "events.jsonl"), "utf8");
  const real: { kind: string }[] = [...log.matchAll(/.+/g)].map(([line]) => JSON.parse(line));
  const turn = real.slice(2).filter(({ kind }) => kind !== "snapshot" && kind !== "tagged");
  return (id: string, records: number): void => {
    const lines = real.map((record) => JSON.stringify(record));
    for (let turns = 0; lines.length < records; turns++) {
      for (const record of turn) {
        lines.push(JSON.stringify({ ...record, seq: lines.length + 1 }).replace(/"call_\w+/g, `$&_${turns}`));
      }
    }
    horon.write(join(horon.home, "sessions", id, "events.jsonl"), `${lines.join("\n")}\n`);
  };
}
