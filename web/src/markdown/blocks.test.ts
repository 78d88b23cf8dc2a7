import { Lexer } from "marked";
import { expect, test } from "vitest";
import { parseMore, parseWhole, UNPARSED } from "./blocks.ts";

const TEXT = [
  "# Title",
  "A [link][far] and a line\nthat goes on.",
  "- one\n- two\n\n- three\n\n  inside",
  "```js\nconst a = 1;\n\nconst b = 2;\n```",
  "| a | b |\n| - | - |\n| 1 | 2 |",
  "Underlined\n---",
  "> quoted\n> twice",
  "[far]: https://example.com",
  "The end.",
].join("\n\n");

test.each([1, 3, 17])("text that arrives %i characters at a time is parsed as if it came whole", (size) => {
  let parsed = UNPARSED;
  for (let end = size; end < TEXT.length; end += size) parsed = parseMore(parsed, TEXT.slice(0, end));
  expect([...parseWhole(parsed, TEXT).blocks]).toEqual([...new Lexer({ gfm: true }).lex(TEXT)]);
});

test("blocks that are complete are not parsed again", () => {
  const before = parseMore(UNPARSED, TEXT);
  expect(parseMore(before, `${TEXT} More.`).blocks[0]).toBe(before.blocks[0]);
});
