import { expect, test } from "vitest";
import { matchesIn, placeholderFor, placeholdersIn, runsOf } from "./marks.ts";

test("marks that overlap or touch are cut apart, and no text is lost", () => {
  const text = "ab [secret:DB_URL#0af3] cdcd";
  const runs = runsOf(text, [0, text.length], {
    fresh: [[11, 26]],
    secret: placeholdersIn(text),
    match: matchesIn(text, "CD"),
  });
  expect(runs.map(({ text, marks }) => [text, marks])).toEqual([
    ["ab ", ""],
    ["[secret:", "secret"],
    ["DB_URL#0af3]", "fresh secret"],
    [" ", "fresh"],
    ["cd", "fresh match"],
    ["cd", "match"],
  ]);
});

test("a stretch keeps the marks that reach into it, and whole characters", () => {
  expect(runsOf("a🙂bc🙂d", [2, 6], { fresh: [[0, 4]] })).toEqual([
    { start: 1, text: "🙂b", marks: "fresh" },
    { start: 4, text: "c", marks: "" },
  ]);
});

test("a query is plain text", () => {
  expect(matchesIn("a.*b (x\\ axb", ".*b (X\\")).toEqual([[1, 8]]);
  expect(matchesIn("anything", "")).toEqual([]);
});

test("a secret's name finds its own placeholder alone", () => {
  const text = "[secret:KEY_2#aa] [secret:KEY#bb]";
  expect(matchesIn(text, placeholderFor("KEY"))).toEqual([[18, 30]]);
});
