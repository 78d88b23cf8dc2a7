// Arranges restore points for reading, and words what each one was.

import type { FileDiff, Point } from "@horon/sdk";
import { baseName } from "../text/paths.ts";

export interface Turn {
  /** The `seq` of its start, or 0 if no readable point names it. */
  seq: number;
  /** Oldest first. */
  points: Point[];
}

/**
 * The latest turn first. Going back takes all later points along, so their order is kept: a job's late change and a
 * damaged point count to the turn that they came in.
 */
export function byTurn(points: Point[]): Turn[] {
  const turns: Turn[] = [];
  for (const point of points) {
    const latest = turns.at(-1);
    if (latest && point.turn <= latest.seq) latest.points.push(point);
    else turns.push({ seq: point.turn, points: [point] });
  }
  return turns.reverse();
}

/** The daemon gives the diffs of this many of a point's files. */
export const MOST_DIFFS = 200;

export function isCutShort(point: Point, diffs: FileDiff[] | undefined): boolean {
  return diffs?.length === MOST_DIFFS && point.files > MOST_DIFFS;
}

/** Whether it is a change of the session's that has not been taken back. */
export function stands({ kind, undone }: Point): boolean {
  return !undone && (kind === "edit" || kind === "command");
}

/** Whether the person made it, with Revert. */
export function isRevert({ kind, call, label }: Point): boolean {
  return kind === "edit" && call === null && label === "revert";
}

/** Where going back to before a turn leads. Starting at an unattributed point would take others' changes along. */
export function startOf({ points }: Turn): Point | undefined {
  return points.find(({ kind }) => kind !== "unattributed");
}

export function titleOf(point: Point, all: Point[]): string {
  switch (point.kind) {
    case "edit":
      return `${isRevert(point) ? "You reverted" : "Edited"} ${namesOf(point)}`;
    case "unattributed":
      return `Changed during ${point.label}`;
    case "restore": {
      const target = all.find(({ id }) => id === point.target);
      if (target?.kind === "command") return `Went back to before ${target.label}`;
      if (target?.kind === "edit") {
        return `Went back to before ${isRevert(target) ? "reverting" : "editing"} ${namesOf(target)}`;
      }
      return target?.kind === "forced" ? "Brought back what was overwritten" : "Went back to an earlier point";
    }
    case "forced":
      return "Forced over later changes";
    case "damaged":
      return "A damaged restore point";
    default:
      return point.label || "A change";
  }
}

function namesOf({ paths, files }: Point): string {
  return paths.map(baseName).join(", ") + (files > paths.length ? ` and ${files - paths.length} more` : "");
}

/** Takes the folder off the paths in one of the daemon's sentences. */
export function withoutFolder(folder: string, sentence: string): string {
  return ` ${sentence}`.replaceAll(` ${folder}/`, " ").replaceAll(` ${folder}\\`, " ").slice(1);
}
