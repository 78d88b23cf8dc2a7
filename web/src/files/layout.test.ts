import { expect, test } from "vitest";
import { layOut, lineMover, rowAt, rowOfLine } from "./layout.ts";
import { quote } from "./quote.ts";

test("an enormous line becomes rows that hold all of it, in whole characters", () => {
  const long = `x${"😀".repeat(5000)} ${"word ".repeat(5000)}`;
  const layout = layOut(`first\n${long}\nlast\n`);
  const parts = layout.rows.filter(({ line }) => line === 2);
  expect(parts.map(({ text }) => text).join("")).toBe(long);
  expect(parts.every(({ text, at }) => text.length <= 1000 && layout.text.startsWith(text, at))).toBe(true);
  expect(parts.some(({ text }) => /\p{Surrogate}/u.test(text))).toBe(false);
  expect(layout.rows[rowOfLine(layout, 3)]?.text).toBe("last");
  expect(rowAt(layout, layout.text.indexOf("last") + 2)).toBe(layout.rows.length - 1);
});

test("a long file is highlighted in blocks that begin at the top level", () => {
  const layout = layOut("fn a() {\n    one();\n\n    two();\n}\n\n".repeat(5000));
  const blocks = [...new Set(layout.rows.map(({ block }) => block))];
  expect(blocks.length).toBeGreaterThan(10);
  expect(new Set(blocks.map((block) => layout.lines[(block?.firstLine ?? 0) - 1]))).toEqual(new Set(["fn a() {"]));
});

test("more lines than can be scrolled through are cut, and known to be", () => {
  expect(layOut("\n".repeat(300_000)).cut).toBe(false);
  const { cut, lines } = layOut("\n".repeat(300_001));
  expect([cut, lines.length]).toEqual([true, 300_000]);
});

test("a line is followed through edits on both sides of it", () => {
  const moved = lineMover([..."abcdefg"], [..."XYabDeZg"]);
  expect([1, 2, 3, 4, 5, 6, 7].map(moved)).toEqual([3, 4, 5, 5, 6, 7, 8]);
  expect(lineMover([..."abc"], ["a"])(3)).toBe(1);
});

test("quoted lines cannot close their own fence, and very many are only named", () => {
  expect(quote("a.md", 1, 2, "```js\n```", "markdown")).toBe("a.md:1-2\n````markdown\n```js\n```\n````\n");
  expect(quote("a.md", 1, 9000, "line\n".repeat(9000))).toBe("a.md:1-9000 ");
});
