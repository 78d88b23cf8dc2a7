// Looks through folders, mostly for what must not have been stored there, and makes links.

import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";

/** The whole path of each file below a folder, in order. A link to a file counts as one. */
export function filesBelow(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
  return paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile()).sort();
}

/** The files below a folder that hold any of the texts. It throws if one is removed meanwhile, so poll it in that case. */
export function filesHolding(folder: string, ...texts: string[]): string[] {
  return filesBelow(folder).filter((path) => {
    const content = readFileSync(path);
    return texts.some((text) => content.includes(text));
  });
}

/** Makes `path` a symbolic link to `target`, with its folders and in place of any file. The order is that of `ln`. */
export function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  symlinkSync(target, path);
}
