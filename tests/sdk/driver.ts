// The tests' end of a driver: a program that takes steps as JSON lines, does each with one SDK, and prints the events
// that it hears and then the step's result or error.

import type { Event } from "@horon/sdk";
import { expect, type Program } from "../harness/index.ts";

interface Line {
  event?: Event;
  note?: string;
  result?: unknown;
  error?: unknown;
}

export class Driver {
  readonly program: Program;
  #steps = 0;

  constructor(program: Program) {
    this.program = program;
  }

  /** Rejects with the SDK's error, as `{ code, message }`. */
  // biome-ignore lint/suspicious/noExplicitAny: each step has a result of its own
  async do(step: string, args: Record<string, unknown> = {}): Promise<any> {
    const index = this.#steps++;
    this.program.child.stdin.write(`${JSON.stringify({ do: step, ...args })}\n`);
    const answer = await this.#printed((lines) => lines.filter((line) => "result" in line || "error" in line)[index]);
    if (answer.error) throw answer.error;
    return answer.result;
  }

  /** Waits for an event of this type, or a note of the driver's. */
  async heard(what: Event["type"] | "holding" | "accepted"): Promise<void> {
    await this.#printed((lines) => lines.find(({ event, note }) => (event?.type ?? note) === what));
  }

  get events(): Event[] {
    return this.#lines.flatMap(({ event }) => event ?? []);
  }

  get streamed(): string {
    return this.events.map((event) => (event.type === "text_delta" ? event.text : "")).join("");
  }

  async #printed(find: (lines: Line[]) => Line | undefined): Promise<Line> {
    for (;;) {
      const lines = this.#lines;
      const found = find(lines);
      if (found) return found;
      await this.program.printed(new RegExp(`^(?:[^\\n]*\\n){${lines.length + 1}}`));
    }
  }

  get #lines(): Line[] {
    return this.program.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }
}

/** The stored events that the driver heard must be exactly a stretch of the log. */
export async function expectNothingLostOrRepeated(sdk: Driver) {
  const heard = sdk.events.filter(({ seq }) => seq !== null);
  const log: typeof heard = await sdk.do("history");
  const [first = 0, last = 0] = [heard[0]?.seq ?? 0, heard.at(-1)?.seq ?? 0];
  expect(heard.at(-1)?.type).toBe("turn_ended");
  expect(heard).toEqual(log.filter(({ seq }) => seq !== null && seq >= first && seq <= last));
}
