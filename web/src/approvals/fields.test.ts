import type { FormField } from "@horon/sdk";
import { expect, test } from "vitest";
import { answerFor, defaultEntry, isMissing } from "./fields.ts";

const PLAIN = { name: "a", title: null, description: null, required: false, default: null, choices: [], format: null };
const field = (kind: FormField["kind"], rest: Partial<FormField> = {}): FormField => ({
  ...PLAIN,
  kind,
  minimum: null,
  maximum: null,
  ...rest,
});

test.for([
  ["text", "Hello"],
  ["number", 0.5],
  ["integer", 0],
  ["boolean", false],
  ["choice", "a"],
  ["choices", ["a", "b"]],
] as const)("an untouched %s gives its default", ([kind, value]) => {
  const given = field(kind, { default: value });
  expect(answerFor(given, defaultEntry(given))).toEqual(value);
});

test("a default that was cleared does not come back", () => {
  expect(answerFor(field("text", { default: "Hello" }), "")).toBeNull();
  expect(answerFor(field("choices", { default: ["a"] }), [])).toBeNull();
});

test("what is not exactly a number is left for the daemon to refuse", () => {
  const typed = [" 12 ", "0x10", "1,5", "9007199254740993"];
  expect(typed.map((text) => answerFor(field("integer"), text))).toEqual([12, ...typed.slice(1)]);
});

test("No answers a required question, and nothing does not", () => {
  const required = field("boolean", { required: true });
  expect([isMissing(required, ["false"]), isMissing(required, [])]).toEqual([false, true]);
});
