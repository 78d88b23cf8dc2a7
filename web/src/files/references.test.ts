import { expect, test } from "vitest";
import { parseReference, referenceInCode, referenceInLink, referencesInProse } from "./references.ts";

test.for([
  ["src/a.rs:41", "src/a.rs", 41],
  ["a.ts:3:7", "a.ts", 3],
  ["a.ts:3:7:", "a.ts", 3],
  ["a.ts(3,7)", "a.ts", 3],
  ["a.py#L3", "a.py", 3],
  ["a.py#L3-L9", "a.py", 3, 9],
  ["a.py:3–9", "a.py", 3, 9],
  ["C:\\shop\\a.cs:12", "C:\\shop\\a.cs", 12],
  ["app/(shop)/[id]/page.tsx", "app/(shop)/[id]/page.tsx"],
] as const)("%s is read", ([text, path, line, end]) => {
  expect(parseReference(text)).toEqual({ path, line, end });
});

test("a sentence's punctuation is no part of a path", () => {
  const text = "See src/a.rs:41, (b.py#L3-L9) and /tmp/é.md. At 10:30 and/or in v1.2 read Makefile:7...";
  const words = referencesInProse(text).map(({ from, to }) => text.slice(from, to));
  expect(words).toEqual(["src/a.rs:41", "b.py#L3-L9", "/tmp/é.md", "Makefile:7"]);
});

test("code that cannot be a file is not asked about", () => {
  const spans = ["docs/my notes.md", "Dockerfile", ".env", "bin/run", "retry", "done.await()", "a / b", "1.5"];
  expect(spans.filter(referenceInCode)).toEqual(["docs/my notes.md", "Dockerfile", ".env", "bin/run"]);
});

test("a link's address is decoded, and its words may add the line", () => {
  expect(referenceInLink("file:///shop/my%20a.rs#L4", "here")).toEqual({ path: "/shop/my a.rs", line: 4 });
  expect(referenceInLink("src/a.rs", "`a.rs:41`")).toEqual({ path: "src/a.rs", line: 41 });
  expect(referenceInLink("100%.md#usage", "the guide")).toEqual({ path: "100%.md" });
  expect(referenceInLink("#usage", "below")).toBeUndefined();
});
