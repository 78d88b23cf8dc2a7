// Runs the install scripts for a throwaway user, on the binaries under test.

import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { type Installation, REPOSITORY } from "./installation.ts";
import type { Finished } from "./program.ts";

export function runScript(horon: Installation, name: "install" | "uninstall", ...args: string[]): Promise<Finished> {
  return horon.spawn(process.execPath, [join(REPOSITORY, "scripts", `${name}.js`), ...args]).finished;
}

/** Moves the user to an empty folder with an awkward name. Gives it, and a folder of `programs` for `--from`. */
export function newUser(horon: Installation, programs: Record<string, string>): { user: string; from: string } {
  const [user, from] = [join(horon.root, "Çağla's $new home"), join(horon.root, "built here")];
  for (const folder of [user, from]) mkdirSync(folder);
  for (const [name, file] of Object.entries(programs)) symlinkSync(file, join(from, name));
  Object.assign(horon.env, { HOME: user, HORON_AGENT_BIN: undefined });
  return { user, from };
}

/** Every file and link below a folder. */
export function filesIn(folder: string): string[] {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
  return files.map(({ parentPath, name }) => relative(folder, join(parentPath, name))).sort();
}
