// What the load generator and the endpoint agree on. A request says which reply it wants and has a number, which its
// reply repeats, so that a reply from a cache or for another request is noticed.

import { createHash } from "node:crypto";
import type { Api } from "../../../tests/harness/formats/format.ts";
import { FORMATS } from "../../../tests/harness/recorded.ts";
import type { Call } from "../../../tests/harness/replies.ts";
import { keyOf } from "../../../tests/harness/router.ts";

export const KEY = keyOf("bench");
export const MODEL = "scripted";
export const USAGE = { prompt_tokens: 1_000, completion_tokens: 50 };
/** Dollars for a million tokens. */
export const PRICES = { input: 1, output: 4 };

/** A `text` is only that, a `step` has reasoning and a call too, and a `paced` text comes a burst at a time. */
export type Kind = "text" | "step" | "paced";

/** The chunks of text in a reply, or in one burst of it. */
export const CHUNKS = 20;
export const BURSTS = 100;

/** The request with this number is read in full, and its reply opens with its `fingerprint`. */
export const AUDIT = 0;
/** Stands where a request's number or a reply's opening will be. */
export const SLOT = "@@@@@@@@";
export const MARKER = "[bench ";

export interface Script {
  reasoning: string[];
  text: string[];
  calls: Call[];
}

/** As long as `SLOT`, so that a request's length does not depend on its number. */
export function label(number: number): string {
  return String(number).padStart(SLOT.length, "0");
}

function chunks(count: number, words: string): string[] {
  return Array.from({ length: count }, (_, index) => ` ${words} ${index}`);
}

const text = (count: number) => [SLOT, ...chunks(count - 1, 'A "quoted" piece of the reply,\nnº')];

export const SCRIPTS: Record<Kind, Script> = {
  text: { reasoning: [], text: text(CHUNKS), calls: [] },
  step: { reasoning: chunks(CHUNKS, "A thought"), text: text(CHUNKS), calls: [["read", { path: "src/next.ts" }]] },
  paced: { reasoning: [], text: text(CHUNKS * BURSTS), calls: [] },
};

/** The same in every format for a request with the same words and tools. */
export function fingerprint(api: Api, body: { tools?: { name?: string; function?: { name: string } }[] }): string {
  const words = FORMATS[api].entries(body).map((entry) => entry.text);
  const tools = (body.tools ?? []).map((tool) => tool.name ?? tool.function?.name);
  return createHash("sha256")
    .update([...words, ...tools].join(""))
    .digest("hex");
}
