// How soon `files.find`, the search behind `@`, answers in a large project.

import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Installation } from "../../tests/harness/parts.ts";
import { megabytes, percentile, print, printRow, QUICK, timed } from "./measure.ts";

const FILES = QUICK ? 2000 : 100_000;
const RUNS = QUICK ? 3 : 21;
/** As many as a menu shows. */
const LIMIT = 20;
const KEY_MS = 100;
/** Longer than a person pauses within a word. */
const PAUSE_MS = 2500;
/** Longer than the daemon keeps an unused list of files. */
const DROPPED_MS = 65_000;
const WORDS = ["account", "billing", "cache", "dialog", "editor", "format", "gateway", "history", "invoice", "journal"];
/** The first six match every file, and the last none. */
const QUERIES = ["", "e", "src", "pkgsrcts", "packages/src/components", "src comp ts", "editorInvoice", "zzz"];

/** Ten files to a folder, with paths of some 65 characters. */
function pathOf(n: number): string {
  const word = (place: number): string => WORDS[Math.floor(n / place) % WORDS.length] ?? "";
  const folder = `packages/${word(10_000)}-${word(1000)}/src/components/${word(100)}_${word(10)}`;
  return `${folder}/${word(1)}${n}.ts`;
}

export async function find(horon: Installation): Promise<void> {
  horon.write(".gitignore", "node_modules\ntarget\n*.log\n");
  for (let n = 0; n < FILES; n++) horon.write(pathOf(n), "");
  horon.git("init", "--quiet");
  const client = await horon.client();
  const search = async (query: string): Promise<string[]> =>
    (await client.call("files.find", { cwd: horon.project, query, limit: LIMIT })).paths;
  const row = (label: string, times: number[]): void =>
    printRow(label, [percentile(times, 50).toFixed(1), Math.max(...times).toFixed(1)]);
  const pids = [(await horon.daemonPid()) ?? 0];
  const before = megabytes(pids);

  const [first = 0] = await timed(1, () => search("e"));
  print("The first query", `${first.toFixed(0)} ms`);
  printRow("Later queries, in ms", ["median", "slowest"]);
  const after = (ms: number, runs: number, query: string): Promise<number[]> =>
    timed(
      runs,
      () => search(query),
      () => sleep(ms),
    );
  for (const query of QUERIES) row(`  "${query}"`, await after(KEY_MS, RUNS, query));
  row('  "pkgsrcts" after a pause', await after(PAUSE_MS, Math.ceil(RUNS / 3), "pkgsrcts"));

  let made = "";
  const replaceFile = async (): Promise<void> => {
    if (made) rmSync(`${horon.project}/${made}`);
    made = `${pathOf(Math.floor(Math.random() * FILES))}.new`;
    horon.write(made, "");
    await sleep(PAUSE_MS);
  };
  const findNew = async (): Promise<void> => {
    const found = await search(".ts.new");
    if (found.join() !== made) throw new Error(`Expected only ${made}, and got ${found.join(", ")}.`);
  };
  row("  for a new file, after a pause", await timed(Math.ceil(RUNS / 3), findNew, replaceFile));
  const grown = (): string => `${(megabytes(pids) - before).toFixed(1)} MB more than before the first query`;
  print("Memory then", grown());
  if (QUICK) return;
  await sleep(DROPPED_MS);
  print(`${DROPPED_MS / 1000} seconds later`, grown());
}
