import { expect, test } from "vitest";
import { revealAll } from "./blanks.ts";
import { revealHidden } from "./hidden.ts";

test.each(["0007", "034F", "115F", "200B", "200D", "202E", "2028", "2800", "3164", "FE00", "FE0F", "FFA0", "E0100"])(
  "U+%s draws nothing, and is spelled out",
  (code) => expect(revealHidden(`a${String.fromCodePoint(parseInt(code, 16))}b`)).toBe(`a‹U+${code}›b`),
);

test("an emoji keeps its selector, but nothing can hide behind it", () => {
  expect(revealHidden("\u26a0\ufe0f\tdone\n")).toBe("\u26a0\ufe0f\tdone\n");
  expect(revealHidden("\u26a0\ufe0f\ufe0f\u{e0100}")).toBe("\u26a0\ufe0f‹U+FE0F›‹U+E0100›");
});

test("in a command, a space that parts no words does not pass for one that does", () => {
  expect(revealAll("echo hi\u00a0# ; rm -r src")).toBe("echo hi‹U+00A0›# ; rm -r src");
  expect(revealAll("ls a\u3000b 東京\u3000大阪")).toBe("ls a‹U+3000›b 東京\u3000大阪");
  expect(revealHidden("Screenshot at 9.41\u202fAM.png")).toBe("Screenshot at 9.41\u202fAM.png");
});
