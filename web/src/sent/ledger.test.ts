import type { EgressEntry, EgressPage } from "@horon/sdk";
import { expect, test } from "vitest";
import { isLoopback, itemsOf, joined, namesByFirstRequest, purposeOf } from "./ledger.ts";

function entry(id: number, rest: Partial<EgressEntry> = {}): EgressEntry {
  const request = { purpose: "turn", method: "POST", url: "", host: "a.test" };
  return { id, time: 0, bytes: 1, files: [], masked: 0, secrets: [], ...request, ...rest };
}

function page(first: number, last: number): EgressPage {
  const entries = Array.from({ length: last - first + 1 }, (_, index) => entry(first + index));
  return { entries, before: first > 1 ? first : null, hosts: [] };
}

test("pages that meet or overlap become one, in either order", () => {
  expect(joined(page(3, 6), page(5, 8))).toEqual(page(3, 8));
  expect(joined(page(3, 6), page(1, 2))).toEqual(page(1, 6));
  expect(joined(page(1, 0), page(1, 2))).toEqual(page(1, 2));
});

test("a hole is never hidden", () => {
  expect(joined(page(1, 2), page(4, 5))).toEqual(page(4, 5));
  expect(joined(page(4, 5), page(1, 2))).toEqual(page(4, 5));
});

test("a file is told by its first request, how many had it and where they went", () => {
  const entries = [entry(1, { files: ["a", "a"] }), entry(2), entry(3, { files: ["a", "b"], host: "b.test" })];
  const items = itemsOf(entries, "files");
  expect(items).toEqual([
    { name: "b", first: 3, requests: 1, hosts: ["b.test"] },
    { name: "a", first: 1, requests: 2, hosts: ["a.test", "b.test"] },
  ]);
  expect(Object.fromEntries(namesByFirstRequest(items))).toEqual({ 1: ["a"], 3: ["b"] });
});

test("only a loopback address is called this computer", () => {
  expect(["localhost", "127.0.0.1:8080", "[::1]:1"].filter(isLoopback)).toHaveLength(3);
  expect(["localhost.example.com", "127.0.0.1.example.com", "192.168.0.2"].filter(isLoopback)).toEqual([]);
});

test("a purpose from a later daemon still has a name", () => {
  expect(purposeOf(entry(1, { purpose: "update_check" }))).toBe("Update check");
});
