import { expect, test } from "vitest";
import { place, readMap, type Section } from "./patterns.ts";

const named = (hash: string, path: string, size = 1000): Section => ({
  name: `.text._RNvNtCs${hash}_11horon_agent${path}`,
  address: 0,
  size,
});

function takes(patterns: string[], { name }: Section): boolean {
  return patterns.some((pattern) => new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", ".*")}$`).test(name));
}

test("a map gives the functions that have code", () => {
  const map = [
    "          9cbf00           9cbf00     5000    16 .text",
    "          9cbf52           9cbf52      35f     1         /a b/main.o:(.text._RNvC4main3run)",
    "          9cbf52           9cbf52      35f     1                 main::run",
    "          9cc2b1           9cc2b1        0     1         /a b/main.o:(.text._RNvC4main5empty)",
    "            9000             9000       10     4         /a b/main.o:(.rodata._RNvC4main3run)",
  ];
  expect(readMap(map.join("\n"))).toEqual([{ name: ".text._RNvC4main3run", address: 0x9cbf52, size: 0x35f }]);
});

test("patterns take what ran and leave the rest, also in a build with other hashes", () => {
  const build = (hash: string) =>
    ["4turn5begin", "4turn6finish", "5tools4read", "5tools5image"].map((path) => named(hash, path));
  const sections = build("eLmmZ6YRxk5");
  const unplaced = new Set(sections);
  const patterns = place(new Set(sections.slice(0, 3)), unplaced);
  expect([...unplaced]).toEqual(sections.slice(3));
  expect(build("4BNq0xJHu1").map((section) => takes(patterns, section))).toEqual([true, true, true, false]);
  expect(takes(patterns, named("eLmmZ6YRxk5", "4turn5added"))).toBe(true);
});

test("a later use gets no pattern for what is placed already", () => {
  const sections = [named("eLmmZ6YRxk5", "4turn5begin"), named("eLmmZ6YRxk5", "5tools4read")];
  const unplaced = new Set(sections);
  place(new Set(sections.slice(0, 1)), unplaced);
  expect(place(new Set(sections.slice(0, 1)), unplaced)).toEqual([]);
});
