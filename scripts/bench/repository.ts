// A large git repository of made-up sources.

import { execFileSync } from "node:child_process";
import type { Installation } from "../../tests/harness/parts.ts";

/** Ten files to a folder. */
export function sourcePath(file: number): string {
  return `packages/p${Math.floor(file / 1000)}/src/d${Math.floor(file / 10) % 100}/file_${file}.ts`;
}

/** No two lines of the repository are alike. */
export function sourceLine(file: number, line: number): string {
  return `export const value_${file}_${line} = ${file * line};`;
}

/** From 20 to 139 lines. */
export function source(file: number): string {
  return Array.from({ length: 20 + (file % 120) }, (_, line) => `${sourceLine(file, line)}\n`).join("");
}

/** Commits so many files to the project, and leaves it as a clone would be: clean, packed and on the disk. */
export function fillRepository(horon: Installation, count: number, content: (file: number) => string = source): void {
  horon.write(".gitignore", "node_modules\ntarget\n*.log\n");
  for (let file = 0; file < count; file++) horon.write(sourcePath(file), content(file));
  horon.git("init", "--quiet", "--initial-branch=main");
  // Every file counts as big, and so goes straight into a pack.
  horon.git("-c", "core.bigFileThreshold=1", "add", "--all");
  horon.git("-c", "gc.auto=0", "commit", "--quiet", "--message=Start");
  horon.git("gc", "--quiet");
  execFileSync("sync", ["--file-system", horon.project]);
}
