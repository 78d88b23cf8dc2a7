// How fast masking is, and how much ordinary code it changes.

import { isUtf8 } from "node:buffer";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Endpoint, Installation } from "../../tests/harness/parts.ts";
import { runTool } from "./daemon.ts";
import { median, print } from "./measure.ts";

const PLACEHOLDER = /\[secret:[\w.-]*#[0-9a-f]{12}\]/g;
/** Stands between two files in one command's output. */
const BORDER = "\n\n(the next file begins here)\n\n";
/** A command's output is kept whole only up to 64 MiB. */
const BATCH_BYTES = 16e6;

const output = (program: string, ...args: string[]) =>
  execFileSync(program, args, { encoding: "utf8", maxBuffer: 1e9 });

/** This repository's own code, docs, config and lock files, printed by a command while 50 secrets are known. */
export async function mask(horon: Installation, endpoint: Endpoint): Promise<void> {
  const value = (n: number) => createHash("sha256").update(`${n}`).digest("base64url");
  horon.write(".env", Array.from({ length: 50 }, (_, n) => `SERVICE_${n}_TOKEN=${value(n)}\n`).join(""));
  const kinds = ["rs", "ts", "tsx", "py", "md", "json", "toml", "lock"].map((ending) => `*.${ending}`);
  const names = output("git", "ls-files", ...kinds).trim();
  const sources = Buffer.concat(names.split("\n").map((name) => readFileSync(name)));
  const text = Buffer.concat(Array(Math.ceil(200e6 / sources.length)).fill(sources));
  horon.write("sources", text);
  const times = [];
  for (let run = 0; run < 5; run++)
    times.push((await runTool(horon, endpoint, "bash", { command: "cat sources", timeout: 600 })).ms);
  const speed = text.length / 1000 / median(times);
  print("Sources, cleaned, masked and spooled", `${speed.toFixed(0)} MB/s`);
}

/** Has commands print every text file of the dependencies, and lists those that come out with a placeholder. */
export async function dependencies(horon: Installation, endpoint: Endpoint): Promise<void> {
  let files = 0;
  let changed = 0;
  for (const batch of batches(dependencyFiles())) {
    horon.write("batch", batch.map(({ text }) => text).join(BORDER));
    const { output } = await runTool(horon, endpoint, "bash", { command: "cat batch", timeout: 600 });
    const spool = /bytes left out: read or grep (.+)\]/.exec(output)?.[1];
    const shown = (spool ? readFileSync(spool, "utf8") : output).split(BORDER);
    if (shown.length !== batch.length) throw new Error(`${shown.length} of ${batch.length} files came out.`);
    for (const [index, { path }] of batch.entries()) {
      const found = shown[index]?.match(PLACEHOLDER);
      if (!found) continue;
      console.log(`  ${path}: ${found.length}`);
      changed++;
    }
    files += batch.length;
  }
  print("Files that masking changes", `${changed} of ${files}`);
}

/** The files of the installed npm packages, and of the crates that a build for this platform may use. */
function dependencyFiles(): string[] {
  const metadata = output("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple");
  const crates: { source: string | null; manifest_path: string }[] = JSON.parse(metadata).packages;
  const folders = crates.filter(({ source }) => source).map(({ manifest_path }) => dirname(manifest_path));
  // It follows no link, as npm links this repository's own packages into `node_modules`.
  return output("find", "node_modules", ...folders, "-type", "f", "-print0").match(/[^\0]+/g) ?? [];
}

function* batches(paths: string[]): Generator<{ path: string; text: string }[]> {
  let batch = [];
  let size = 0;
  for (const path of paths) {
    const bytes = readFileSync(path);
    if (!isUtf8(bytes) || bytes.includes(0)) continue;
    // An escape character would take the text after it along when the output is cleaned.
    batch.push({ path, text: bytes.toString().replaceAll("\x1b", "") });
    size += bytes.length;
    if (size < BATCH_BYTES) continue;
    yield batch;
    batch = [];
    size = 0;
  }
  if (batch.length > 0) yield batch;
}
