// The tree's rows, worked out from the folders that are unfolded and the listings that have come.

import type { FileEntry } from "@horon/sdk";
import type { Answer } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { baseName, relativeTo } from "../text/paths.ts";

export interface TreeNode {
  /** Unique, also where an added folder lies inside the project. */
  id: string;
  path: string;
  name: string;
  /** From 1. */
  level: number;
  /** Its place among its siblings, from 1, and their number. */
  position: number;
  siblings: number;
  /** A row without one is a remark on the folder at `path`. */
  entry?: FileEntry;
  unfolded?: boolean;
}

type Folders = Record<string, boolean>;

export function childPath(folder: string, name: string): string {
  const separator = folder.startsWith("/") ? "/" : "\\";
  return (folder.endsWith(separator) ? folder : folder + separator) + name.replaceAll("/", separator);
}

/** The project starts unfolded, and stays so if it is the only root, as it then has no row. */
function isUnfolded(path: string, roots: string[], folders: Folders): boolean {
  return path === roots[0] ? roots.length === 1 || folders[path] !== false : folders[path] === true;
}

/** The folders whose entries are on show. */
export function foldersOnShow(roots: string[], folders: Folders): string[] {
  const isOnShow = (path: string): boolean => {
    if (!isUnfolded(path, roots, folders)) return false;
    if (roots.includes(path)) return true;
    const isInside = roots.some((root) => root === "/" || relativeTo(root, path) !== path);
    return isInside && isOnShow(path.slice(0, -baseName(path).length - 1) || "/");
  };
  return [...new Set([...roots, ...Object.keys(folders)])].filter(isOnShow);
}

export function nodesOf(
  roots: string[],
  folders: Folders,
  listings: Map<string, Answer<"files.list"> | undefined>,
): TreeNode[] {
  const nodes: TreeNode[] = [];
  const add = (root: number, path: string, entry: FileEntry, level: number, position: number, siblings: number) => {
    const unfolded = entry.kind === "folder" ? isUnfolded(path, roots, folders) : undefined;
    nodes.push({ id: `${root} ${path}`, path, name: entry.name, level, position, siblings, entry, unfolded });
    if (unfolded) addEntries(root, path, level + 1);
  };
  const addEntries = (root: number, path: string, level: number) => {
    const { data, error } = listings.get(path) ?? {};
    const entries = data?.entries ?? [];
    const remark = error?.message ?? (data && remarkOn(entries.length, data.unlisted));
    const siblings = entries.length + (remark ? 1 : 0);
    for (const [index, entry] of entries.entries()) {
      add(root, childPath(path, entry.name), entry, level, index + 1, siblings);
    }
    if (remark) nodes.push({ id: `${root} remark ${path}`, path, name: remark, level, position: siblings, siblings });
  };
  for (const [index, path] of roots.entries()) {
    const entry: FileEntry = { name: baseName(path), kind: "folder", link: false, ignored: false };
    if (roots.length === 1) addEntries(index, path, 1);
    else add(index, path, entry, 1, index + 1, roots.length);
  }
  return nodes;
}

function remarkOn(listed: number, unlisted: number): string | undefined {
  if (unlisted > 0) return `${count(unlisted, "more entry is", "more entries are")} not listed. A terminal shows all.`;
  return listed === 0 ? "This folder is empty" : undefined;
}
