import type { EgressEntry } from "@horon/sdk";
import { expect, test } from "vitest";
import { byCommand, describeAmount, stepsOf } from "./connections.ts";

/** A host alone is a request. */
function ledger(...rows: [host: string, connection?: Partial<EgressEntry["connection"]>][]): EgressEntry[] {
  return rows.map(([host, rest], index) => {
    const connection = rest ? { command: "npm ci", received: 100, failure: null, ...rest } : null;
    const blank = {
      purpose: "",
      method: "",
      url: "",
      files: [],
      masked: 0,
      secrets: [],
      router: false,
      sent_to: null,
      unsent: null,
    };
    return { ...blank, id: index + 1, time: index, host, bytes: connection?.received === 100 ? 10 : 0, connection };
  });
}

test("connections add up by command and host, and commands keep their places", () => {
  const refused = { received: 0, failure: "refused" };
  const entries = ledger(["model"], ["a", {}], ["a", { command: "curl" }], ["b", refused], ["a", {}], ["b", refused]);
  expect(byCommand(entries, true)).toMatchObject([
    { command: "curl", hosts: [{ host: "a", connections: 1 }] },
    {
      command: "npm ci",
      time: 5,
      hosts: [
        { host: "a", connections: 2, sent: 20, received: 200, failures: new Map() },
        { host: "b", connections: 2, sent: 0, failures: new Map([["refused", 2]]) },
      ],
    },
  ]);
});

test("a connection without counts is called open only if it can be", () => {
  const entries = ledger(["a", { received: null }], ["a", { received: null, failure: "The daemon ended." }]);
  expect(byCommand(entries, true)[0]?.hosts).toMatchObject([{ open: 1, uncounted: 1, failures: new Map() }]);
  expect(byCommand(entries, false)[0]?.hosts).toMatchObject([{ open: 0, uncounted: 2 }]);
});

test("the connections between two requests are one step", () => {
  const steps = stepsOf(ledger(["model"], ["a", {}], ["b", {}], ["a", {}], ["model"]));
  expect(steps).toMatchObject([{ id: 1 }, { id: 2, connections: 3, hosts: new Set(["a", "b"]) }, { id: 5 }]);
});

test("totals are split into requests and connections only where all are known", () => {
  const entries = ledger(["model"], ["a", {}], ["a", {}]);
  const total = (host: string, requests: number) => ({
    host,
    requests,
    bytes: 0,
    router: false,
    sent_to: [],
    unsent: 0,
  });
  const whole = { entries, before: null, hosts: [total("model", 1), total("a", 2)] };
  expect([undefined, "model", "a"].map((host) => describeAmount(whole, host))).toEqual([
    "1 request and 2 connections",
    "1 request",
    "2 connections",
  ]);
  const part = { entries, before: 9, hosts: [...whole.hosts, total("old", 8)] };
  expect([describeAmount(part), describeAmount(part, "old")]).toEqual(["11 requests and connections", "8 times"]);
});
