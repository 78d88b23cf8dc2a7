import { expect, test } from "vitest";
import { firstChange, paint, parsePatch } from "./patch.ts";

/** The marked words of each line. */
function marked(...patch: string[]): string[] {
  const lines = parsePatch(["@@ -1 +1 @@", ...patch].join("\n"))[0]?.lines ?? [];
  const painted = paint(lines, (code) => code.split("\n").map((text) => [{ text }]));
  return painted.map((spans) => spans.flatMap(({ text, className }) => (className ? text : [])).join("|"));
}

test("a changed line is compared with its new form, also behind lines that were added before it", () => {
  expect(marked("-return total / people;", "+// Exactly.", "+return total / guests;")).toEqual([
    "people",
    "",
    "guests",
  ]);
});

test("lines are paired in order, and never across unchanged ones", () => {
  expect(marked("-let a = 1;", "-let b = 2;", "+let a = 3;", "+let b = 4;")).toEqual(["1", "2", "3", "4"]);
  expect(marked("-let a = 1;", " same", "+let a = 2;")).toEqual(["", "", ""]);
});

test("a file opens at its first change, also if that only removed lines", () => {
  expect(firstChange("@@ -7,2 +7,2 @@\n a\n-b\n+c")).toBe(8);
  expect(firstChange("@@ -7,3 +7,2 @@\n a\n-b\n c")).toBe(8);
  expect(firstChange("@@ -7,3 +7,2 @@\n a\n b\n-c")).toBe(8);
  expect(firstChange(null)).toBeUndefined();
});
