// Arranges diffs for reading: by file, then by the restore point that made them.

import type { FileChange, FileDiff, Point } from "@horon/sdk";

export interface Revision {
  /** Names this diff among all that the pane can show. */
  id: string;
  diff: FileDiff;
  undone: boolean;
  /** The command that made it, where there are other points to tell it from. */
  command?: string;
}

export interface ChangedFile {
  path: string;
  /** Oldest first. */
  revisions: Revision[];
}

/** Files unfold by themselves until this many lines are on screen. */
const LINES_UNFOLDED = 600;

export function fromPoints(points: Point[], diffsOf: (point: Point) => FileDiff[] | undefined): ChangedFile[] {
  const paths = new Map<string, Revision[]>();
  for (const point of points) {
    const command = points.length > 1 && point.kind === "command" ? point.label : undefined;
    for (const diff of diffsOf(point) ?? []) {
      const revision = { id: `${point.id}\0${diff.path}`, diff, undone: point.undone, command };
      paths.set(diff.path, [...(paths.get(diff.path) ?? []), revision]);
    }
  }
  return [...paths].map(([path, revisions]) => ({ path, revisions }));
}

export function fromGit(diffs: FileDiff[]): ChangedFile[] {
  return diffs.map((diff) => ({ path: diff.path, revisions: [{ id: `git\0${diff.path}`, diff, undone: false }] }));
}

/** What is in effect: undone changes count for nothing. */
export function totalOf(files: ChangedFile[]): { files: number; added: number; removed: number } {
  const diffs = files.flatMap(({ revisions }) => revisions.filter(({ undone }) => !undone).map(({ diff }) => diff));
  return {
    files: new Set(diffs.map(({ path }) => path)).size,
    added: diffs.reduce((sum, { added }) => sum + added, 0),
    removed: diffs.reduce((sum, { removed }) => sum + removed, 0),
  };
}

export function outcomeOf({ revisions }: ChangedFile): FileChange | "undone" {
  const changes = revisions.filter(({ undone }) => !undone).map(({ diff }) => diff.change);
  if (changes.length === 0) return "undone";
  if (changes.at(-1) === "deleted") return "deleted";
  return changes[0] === "added" ? "added" : "modified";
}

/** The files that start unfolded. A large one stays folded, and leaves the room to those after it. */
export function unfolded(files: ChangedFile[]): Set<ChangedFile> {
  let room = LINES_UNFOLDED;
  const fits = (file: ChangedFile) => {
    const lines = file.revisions.reduce((sum, { diff }) => sum + diff.added + diff.removed + 6, 0);
    if (lines > room || outcomeOf(file) === "deleted") return false;
    room -= lines;
    return true;
  };
  return new Set(files.length === 1 ? files : files.filter(fits));
}
