// The tests' end of a driver: a program that takes steps as JSON lines, does each with one SDK, and prints the events
// that it hears and then the step's result or error.

import type { Event } from "@horon/sdk";
import type { Program } from "../harness/index.ts";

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
    await this.program.printed(
      new RegExp(`(?:^\\{"(?:result|error)".*\\n(?:(?!\\{"(?:result|error)").*\\n)*){${index + 1}}`, "m"),
    );
    const answer = this.#lines.filter((line) => "result" in line || "error" in line)[index];
    if (answer.error) throw answer.error;
    return answer.result;
  }

  /** Waits for an event of this type, or a note of the driver's. */
  async heard(what: Event["type"] | "holding" | "accepted"): Promise<void> {
    await this.program.printed(new RegExp(`"(type|note)": ?"${what}".*\\n`));
  }

  get events(): Event[] {
    return this.#lines.flatMap(({ event }) => event ?? []);
  }

  get streamed(): string {
    return this.events.map((event) => (event.type === "text_delta" ? event.text : "")).join("");
  }

  get #lines() {
    return this.program.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }
}
