// Paths as people read and type them, with either kind of separator.

import { unquoted } from "./quoting.ts";

export function baseName(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path;
}

/** The path from `folder` on, if it lies inside; else the whole path. */
export function relativeTo(folder: string, path: string): string {
  const inside = path.startsWith(folder) && /[/\\]/.test(path.charAt(folder.length));
  return inside ? path.slice(folder.length + 1) : path;
}

export function isAbsolute(path: string): boolean {
  return /^(\/|\\\\|[a-z]:[/\\])/i.test(path);
}

export function withTilde(path: string, home: string): string {
  if (!home) return path;
  return path === home || relativeTo(home, path) !== path ? `~${path.slice(home.length)}` : path;
}

/** Reads a path as it is typed or pasted: with spaces or quotes around it, `~`, a closing slash or as a file URL. */
export function parseTypedPath(typed: string, home: string): string {
  let path = unquoted(typed);
  if (path.startsWith("file://")) {
    const escaped = /(?:%[0-9a-f]{2})+/gi;
    const decode = (run: string) => new URLSearchParams(`path=${run}`).get("path") ?? run;
    path = path.replace(/^file:\/\/(\/(?=[a-z]:))?/i, "").replace(escaped, decode);
  }
  if (home) path = path.replace(/^~(?=$|[/\\])/, () => home);
  return path.replace(/(?<=[^/\\:])[/\\]+$/, "");
}

/** Gives a line of its own to each sentence that begins with a path in `folder`, and takes the folder off that path. */
export function pathPerLine(folder: string, text: string): string {
  return text.replaceAll(`. ${folder}/`, ".\n").replaceAll(`. ${folder}\\`, ".\n");
}
