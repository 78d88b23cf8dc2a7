import type { FileDiff, Point } from "@horon/sdk";
import { expect, test } from "vitest";
import { fromPoints, outcomeOf, totalOf } from "./grouping.ts";
import { byTurn, startOf, withoutFolder } from "./points.ts";

function point(id: number, turn: number, rest: Partial<Point> = {}): Point {
  const nothing = { call: null, target: null, paths: [], files: 0, git: [], not_covered: [] };
  return { id, turn, time: 0, kind: "command", label: "make", undone: false, ...nothing, ...rest };
}

function diff(path: string, change: FileDiff["change"] = "modified"): FileDiff {
  return { path, change, added: 2, removed: 1, patch: "" };
}

test("points keep their order, also a damaged one and an earlier turn's job", () => {
  const points = [point(1, 3), point(2, 0, { kind: "damaged" }), point(3, 9), point(4, 3), point(5, 9)];
  expect(byTurn(points).map(({ seq, points }) => [seq, points.map(({ id }) => id)])).toEqual([
    [9, [3, 4, 5]],
    [3, [1, 2]],
  ]);
});

test("going back to before a turn does not start at what somebody else may have done", () => {
  expect(startOf({ seq: 3, points: [point(1, 3, { kind: "unattributed" }), point(2, 3)] })?.id).toBe(2);
});

test("diffs are grouped by file, and the total counts a file once and nothing that is undone", () => {
  const diffs = [[diff("a", "added")], [diff("b"), diff("a")], [diff("c")]];
  const files = fromPoints([point(0, 3), point(1, 3), point(2, 3, { undone: true })], ({ id }) => diffs[id]);
  expect(files.map((file) => `${file.path} ×${file.revisions.length} ${outcomeOf(file)}`)).toEqual([
    "a ×2 added",
    "b ×1 modified",
    "c ×1 undone",
  ]);
  expect(totalOf(files)).toEqual({ files: 2, added: 6, removed: 3 });
});

test("only the start of a path is taken off", () => {
  expect(withoutFolder("/app", "/app/a, /app/src/app/b, /apple/c.")).toBe("a, src/app/b, /apple/c.");
});
