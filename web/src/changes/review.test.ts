import { expect, test } from "vitest";
import { parsePatch } from "../code/patch.ts";
import { type Comment, isIn, placeOf, promptOf } from "./review.ts";

const lines = parsePatch("@@ -9,2 +9,3 @@\n-  wait();\n+  wait();\n+\n done();\n")[0]?.lines ?? [];

function comment(path: string, index: number, text: string): Comment {
  const line = lines[index];
  if (!line) throw new Error(`The patch has no line ${index}.`);
  return { place: placeOf(path, line), path, line, text };
}

test("comments become one prompt, by file and line, without the empty ones", () => {
  const comments = [
    comment("/p/b.rs", 3, " Why?\nSay more. "),
    comment("/p/b.rs", 0, "Keep it."),
    comment("/p/b.rs", 1, " "),
    comment("/elsewhere/a.rs", 2, "No blank line."),
  ];
  expect(promptOf(comments, "/p").split("\n\n")).toEqual([
    "Please address these review comments.",
    "/elsewhere/a.rs:10\nNo blank line.",
    "b.rs:9 (a removed line)\n> wait();\nKeep it.",
    "b.rs:11\n> done();\nWhy?\nSay more.",
  ]);
});

test("each line has a place of its own, in its own diff alone", () => {
  const places = lines.map((line) => placeOf("a.rs", line));
  expect(new Set(places).size).toBe(4);
  expect(places.map((place) => [isIn("a.rs", place), isIn("a.r", place)])).toEqual(Array(4).fill([true, false]));
});
