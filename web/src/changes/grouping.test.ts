import type { Edit, FileDiff } from "@horon/sdk";
import { expect, test } from "vitest";
import { byTurn, fromGit, outcomeOf, totalOf, unfolded } from "./grouping.ts";

function diff(path: string, rest: Partial<FileDiff> = {}): FileDiff {
  return { path, change: "modified", added: 2, removed: 1, patch: "", ...rest };
}

const edits: Edit[] = [
  { call: "1", turn: 3, files: [diff("a", { change: "added" })], undone: false },
  { call: "2", turn: 3, files: [diff("b"), diff("a")], undone: false },
  { call: "3", turn: 9, files: [diff("a")], undone: false },
  { call: "4", turn: 9, files: [diff("c")], undone: true },
];

test("edits are grouped by turn, the latest first, and then by file", () => {
  const shape = byTurn(edits).map(({ turn, files }) => [
    turn,
    ...files.map((file) => `${file.path} ×${file.revisions.length} ${outcomeOf(file)}`),
  ]);
  expect(shape).toEqual([
    [9, "a ×1 modified", "c ×1 undone"],
    [3, "a ×2 added", "b ×1 modified"],
  ]);
});

test("the total counts a file once, and nothing that is undone", () => {
  expect(totalOf(byTurn(edits).flatMap(({ files }) => files))).toEqual({ files: 2, added: 8, removed: 4 });
});

test("a large or deleted file starts folded, unless it is the only one", () => {
  const files = fromGit([diff("lock", { added: 5_000 }), diff("gone", { change: "deleted" }), diff("small")]);
  expect([...unfolded(files)].map(({ path }) => path)).toEqual(["small"]);
  expect(unfolded(files.slice(0, 1)).size).toBe(1);
});
