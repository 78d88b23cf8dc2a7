// Arranges diffs for reading: by file, then by the restore point that made them.

import type { FileChange, FileDiff, Point } from "@horon/sdk";
import { isRevert } from "./points.ts";

export interface Revision {
  /** Names this diff among all that the pane can show. */
  id: string;
  diff: FileDiff;
  undone: boolean;
  isRevert: boolean;
  /** The command that made it, where there are other points to tell it from. */
  command?: string;
}

export interface ChangedFile {
  path: string;
  /** Oldest first. */
  revisions: Revision[];
}

type Lines = Pick<FileDiff, "added" | "removed">;

export interface Totals extends Lines {
  files: number;
}

/** An unfolded file shows this many of its latest diffs. */
export const REVISIONS_AT_FIRST = 5;
/** Files unfold by themselves until this many lines are on screen. */
const LINES_UNFOLDED = 600;

export function fromPoints(points: Point[], diffsOf: (point: Point) => FileDiff[] | undefined): ChangedFile[] {
  const paths = new Map<string, Revision[]>();
  for (const point of points) {
    const command = points.length > 1 && point.kind === "command" ? point.label : undefined;
    for (const diff of diffsOf(point) ?? []) {
      const revisions = paths.get(diff.path) ?? [];
      revisions.push({
        id: `${point.id}\0${diff.path}`,
        diff,
        undone: point.undone,
        isRevert: isRevert(point),
        command,
      });
      paths.set(diff.path, revisions);
    }
  }
  return [...paths].map(([path, revisions]) => ({ path, revisions }));
}

export function sumOf(diffs: (Lines & { path: string })[]): Totals {
  return {
    files: new Set(diffs.map(({ path }) => path)).size,
    added: diffs.reduce((sum, { added }) => sum + added, 0),
    removed: diffs.reduce((sum, { removed }) => sum + removed, 0),
  };
}

/** What is in effect: undone changes count for nothing. */
export function totalOf(files: ChangedFile[]): Totals {
  return sumOf(files.flatMap(({ revisions }) => revisions.filter(({ undone }) => !undone).map(({ diff }) => diff)));
}

export function outcomeOf({ revisions }: ChangedFile): FileChange | "undone" {
  const changes = revisions.filter(({ undone }) => !undone).map(({ diff }) => diff.change);
  if (changes.length === 0) return "undone";
  if (changes.at(-1) === "deleted") return "deleted";
  return changes[0] === "added" ? "added" : "modified";
}

/** The files that start unfolded. A large one stays folded, and leaves the room to those after it. */
export function fitting<File>(files: File[], size: (file: File) => { diffs: Lines[]; isDeleted: boolean }): Set<File> {
  let room = LINES_UNFOLDED;
  const fits = (file: File) => {
    const { diffs, isDeleted } = size(file);
    const lines = diffs.reduce((sum, { added, removed }) => sum + added + removed + 6, 0);
    if (lines > room || isDeleted) return false;
    room -= lines;
    return true;
  };
  return new Set(files.length === 1 ? files : files.filter(fits));
}

export function unfolded(files: ChangedFile[]): Set<ChangedFile> {
  return fitting(files, (file) => ({
    diffs: file.revisions.slice(-REVISIONS_AT_FIRST).map(({ diff }) => diff),
    isDeleted: outcomeOf(file) === "deleted",
  }));
}
