import type { FileDiff, Point } from "@horon/sdk";
import { expect, test } from "vitest";
import { fromPoints, unfolded } from "./grouping.ts";

function diff(path: string, rest: Partial<FileDiff> = {}): FileDiff {
  return { path, change: "modified", added: 2, removed: 1, patch: "", ...rest };
}

test("a large or deleted file starts folded, unless it is the only one", () => {
  const diffs = [diff("lock", { added: 5_000 }), diff("gone", { change: "deleted" }), diff("small")];
  const files = fromPoints([{ id: 1, kind: "edit", undone: false } as Point], () => diffs);
  expect([...unfolded(files)].map(({ path }) => path)).toEqual(["small"]);
  expect(unfolded(files.slice(0, 1)).size).toBe(1);
});
