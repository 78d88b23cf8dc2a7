// Browsing by typing: what is typed up to its last separator is the folder to list, and the rest narrows that list.

import { baseName, isAbsolute, parseTypedPath, withTilde } from "../text/paths.ts";

/** What is not a whole path is looked for in the home folder, for which `folder` is null. */
export function browsedBy(query: string, home: string): { folder: string | null; start: string } {
  const typed = parseTypedPath(query, home);
  if (!isAbsolute(typed)) return { folder: null, start: typed };
  if (/(^~|[/\\])$/.test(query.trim())) return { folder: typed, start: "" };
  const start = baseName(typed);
  return { folder: parseTypedPath(typed.slice(0, -start.length), home), start };
}

/** Hidden folders are left out until a dot is typed. */
export function narrowed(folders: string[], start: string): string[] {
  const lower = start.toLowerCase();
  return folders.filter((path) => {
    const name = baseName(path).toLowerCase();
    return name.startsWith(lower) && (start !== "" || !name.startsWith("."));
  });
}

/** What to type to list a folder. */
export function toBrowse(folder: string, home: string): string {
  const separator = folder.startsWith("/") ? "/" : "\\";
  return folder.endsWith(separator) ? folder : withTilde(folder, home) + separator;
}
