// Reads a chat reply as a client would, and throws unless it says what the endpoint was to say.

import { deepStrictEqual } from "node:assert";
import { type Kind, PRICES, SCRIPTS, SLOT, USAGE } from "./script.ts";

const COST = (USAGE.prompt_tokens * PRICES.input + USAGE.completion_tokens * PRICES.output) / 1e6;

interface Said {
  content?: string | null;
  reasoning_content?: string | null;
  tool_calls?: { index?: number; function?: { name?: string | null; arguments?: string | null } }[] | null;
}

interface Completion {
  error?: unknown;
  choices?: { message?: Said; delta?: Said; finish_reason?: string | null }[];
  usage?: { prompt_tokens: number; completion_tokens: number; cost?: number } | null;
}

export interface Expected {
  kind: Kind;
  /** What stands in the place of the script's `SLOT`. */
  opening: string;
  /** Whether the usage must have the cost, which shows that a budget was charged. */
  priced: boolean;
}

export class Reader {
  /** The text so far. */
  text = "";
  #reasoning = "";
  readonly #calls: [name: string, args: string][] = [];
  #finish: string | undefined;
  #usage: Completion["usage"];
  #unread = "";
  #done = false;

  /** Takes all of a reply that is not streamed. */
  whole(body: string): void {
    this.#take(JSON.parse(body));
    this.#done = true;
  }

  /** Takes the next piece of a stream, which may end within an event. */
  piece(piece: string): void {
    const lines = (this.#unread + piece).split("\n");
    this.#unread = lines.pop() ?? "";
    for (const line of lines) {
      if (line === "data: [DONE]") this.#done = true;
      else if (line.startsWith("data:")) this.#take(JSON.parse(line.slice("data:".length)));
    }
  }

  check({ kind, opening, priced }: Expected): void {
    const { reasoning, text, calls } = SCRIPTS[kind];
    const heard = {
      done: this.#done,
      reasoning: this.#reasoning,
      text: this.text,
      calls: this.#calls.map(([name, args]) => [name, JSON.parse(args)]),
      finish: this.#finish,
      tokens: [this.#usage?.prompt_tokens, this.#usage?.completion_tokens],
      cost: priced ? this.#usage?.cost?.toFixed(9) : undefined,
    };
    deepStrictEqual(heard, {
      done: true,
      reasoning: reasoning.join(""),
      text: text.join("").replace(SLOT, opening),
      calls,
      finish: calls.length > 0 ? "tool_calls" : "stop",
      tokens: [USAGE.prompt_tokens, USAGE.completion_tokens],
      cost: priced ? COST.toFixed(9) : undefined,
    });
  }

  #take({ error, choices, usage }: Completion): void {
    if (error) throw new Error(`The reply holds an error: ${JSON.stringify(error)}`);
    const said = choices?.[0]?.delta ?? choices?.[0]?.message;
    this.text += said?.content ?? "";
    this.#reasoning += said?.reasoning_content ?? "";
    for (const [position, call] of (said?.tool_calls ?? []).entries()) {
      const index = call.index ?? position;
      const [name, args] = this.#calls[index] ?? ["", ""];
      this.#calls[index] = [name + (call.function?.name ?? ""), args + (call.function?.arguments ?? "")];
    }
    this.#finish = choices?.[0]?.finish_reason ?? this.#finish;
    this.#usage = usage ?? this.#usage;
  }
}
