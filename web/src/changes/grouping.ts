// Arranges diffs for reading: by turn, then by file.

import type { Edit, FileChange, FileDiff } from "@horon/sdk";

export interface Revision {
  /** Names this diff among all that the pane can show. */
  id: string;
  diff: FileDiff;
  undone: boolean;
}

export interface ChangedFile {
  path: string;
  /** Oldest first. */
  revisions: Revision[];
}

/** Files unfold by themselves until this many lines are on screen. */
const LINES_UNFOLDED = 600;

/** The latest turn first. */
export function byTurn(edits: Edit[]): { turn: number; files: ChangedFile[] }[] {
  const turns = new Map<number, Map<string, Revision[]>>();
  for (const { call, turn, files, undone } of edits) {
    const paths = turns.get(turn) ?? new Map<string, Revision[]>();
    turns.set(turn, paths);
    for (const diff of files) {
      paths.set(diff.path, [...(paths.get(diff.path) ?? []), { id: `${call}\0${diff.path}`, diff, undone }]);
    }
  }
  return [...turns]
    .map(([turn, paths]) => ({ turn, files: [...paths].map(([path, revisions]) => ({ path, revisions })) }))
    .reverse();
}

export function fromGit(diffs: FileDiff[]): ChangedFile[] {
  return diffs.map((diff) => ({ path: diff.path, revisions: [{ id: `git\0${diff.path}`, diff, undone: false }] }));
}

/** What is in effect: undone edits count for nothing. */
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
