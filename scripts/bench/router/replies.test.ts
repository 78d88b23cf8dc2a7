// The benchmark gives no figure for a proxy whose replies are wrong.

import { expect, test } from "vitest";
import { DONE, reply, type Streamed } from "../../../tests/harness/replies.ts";
import { Reader } from "./replies.ts";
import { SCRIPTS, SLOT, USAGE } from "./script.ts";

const RIGHT: Streamed = { ...SCRIPTS.step, usage: { ...USAGE, cost: 0.0012 } };

function stream(change: Streamed = {}): string {
  return reply({ ...RIGHT, ...change }).parts.join("");
}

function check(body: string, opening = SLOT): void {
  const reader = new Reader();
  for (const character of body) reader.piece(character);
  reader.check({ kind: "step", opening, priced: true });
}

test("the right reply passes, however it is cut into pieces, but only for its own request", () => {
  check(stream());
  expect(() => check(stream(), "00000007")).toThrow("00000007");
});

test.for<[string, string]>([
  ["a lost chunk", stream({ text: SCRIPTS.step.text.slice(0, -1) })],
  ["no reasoning", stream({ reasoning: [] })],
  ["other arguments", stream({ calls: [["read", {}]] })],
  ["another reason to finish", stream({ finish: "length" })],
  ["no cost", stream({ usage: USAGE })],
  ["no end", stream().replace(DONE, "")],
  ["an error", `data: {"error":{"message":"overloaded"}}\n\n${stream()}`],
])("a reply with %s is refused", ([, body]) => {
  expect(() => check(body)).toThrow();
});
