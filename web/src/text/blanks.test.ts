import { expect, test } from "vitest";
import { oneLine, revealAll } from "./blanks.ts";

test("ordinary white space stays as it is", () => {
  const script = `def a():\n${" ".repeat(40)}pass\n\n\ndef b():\n\tpass\n`;
  expect(revealAll(script)).toBe(script);
});

test("lines of spaces are blank too, and the next line keeps its indent", () => {
  expect(revealAll(`a\n${" \t\n".repeat(5)}  b\u202e`)).toBe("a\n‹5 blank lines›\n  b‹U+202E›");
  expect(revealAll(`a${"\u3000".repeat(90)}b`)).toBe("a ‹90 spaces› b");
});

test("a line shows the words that follow any amount of white space", () => {
  expect(oneLine(`${"\n".repeat(400)}a${" ".repeat(400)}b`)).toBe("a b");
  expect(oneLine("word ".repeat(1000))).toHaveLength(300);
});
