import { expect, test } from "vitest";
import { ranked } from "./commands.ts";
import { resourcesIn } from "./resources.ts";

const OFFERED = [{ server: "docs", uri: "wiki://Rust_(language)" }];
const uris = (text: string) => resourcesIn(text, OFFERED).map(({ uri }) => uri);

test("the start of a name comes before its middle, and that before a description", () => {
  const items = [
    { name: "audit", description: "Review the locks" },
    { name: "git:review", description: "" },
    { name: "Review", description: "" },
    { name: "other", description: "" },
  ];
  expect(ranked(items, "rev").map(({ name }) => name)).toEqual(["Review", "git:review", "audit"]);
  expect(ranked(items, "lo")).toEqual([]);
});

test("a resource is named once, without the punctuation around it", () => {
  expect(uris("Read @docs:file:///a.md, (@docs:file:///b.md) and @docs:file:///a.md.")).toEqual([
    "file:///a.md",
    "file:///b.md",
  ]);
  expect(uris('See @docs:wiki://Rust_(language). And @"docs:file:///my notes.md"')).toEqual([
    "wiki://Rust_(language)",
    "file:///my notes.md",
  ]);
});

test("a place in a file, an address and a bare server are no resources", () => {
  expect(uris("@main.rs:12 git@docs:shop.git @docs: @docs:.")).toEqual([]);
});
