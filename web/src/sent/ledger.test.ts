import type { EgressEntry } from "@horon/sdk";
import { expect, test } from "vitest";
import { itemsOf, namesByFirstRequest, neighboursOf, purposeOf } from "./ledger.ts";

function entry(id: number, rest: Partial<EgressEntry> = {}): EgressEntry {
  const request = {
    purpose: "turn",
    method: "POST",
    url: "",
    host: "a.test",
    router: false,
    sent_to: null,
    unsent: null,
  };
  return { id, time: 0, bytes: 1, files: [], masked: 0, secrets: [], connection: null, ...request, ...rest };
}

test("a file is told by its first request, how many had it and where they went", () => {
  const entries = [entry(1, { files: ["a", "a"] }), entry(2), entry(3, { files: ["a", "b"], host: "b.test" })];
  const items = itemsOf(entries, "files");
  expect(items).toEqual([
    { name: "b", first: 3, requests: 1, hosts: ["b.test"] },
    { name: "a", first: 1, requests: 2, hosts: ["a.test", "b.test"] },
  ]);
  expect(Object.fromEntries(namesByFirstRequest(items))).toEqual({ 1: ["a"], 3: ["b"] });
});

test("stepping from request to request passes over connections, and goes on before what is held", () => {
  const connection = { command: "npm ci", received: 1, failure: null };
  const entries = [entry(4, { connection }), entry(5), entry(6, { connection }), entry(7), entry(8, { connection })];
  const around = (id: number) => Object.values(neighboursOf({ entries, before: 4, hosts: [] }, id));
  expect([7, 5, 3, 1].map(around)).toEqual([
    [5, undefined],
    [3, 7],
    [2, 5],
    [undefined, 2],
  ]);
});

test("a purpose from a later daemon still has a name", () => {
  expect(purposeOf(entry(1, { purpose: "update_check" }))).toBe("Update check");
});
