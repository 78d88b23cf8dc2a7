// Writes a session's file as Claude Code 2.1 does: a row for each block of a reply, and each row naming its parent.

import { randomUUID } from "node:crypto";
import { appendFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Installation } from "./installation.ts";

/** The time of each session's first row. The others follow a second apart. */
export const BEGAN = Date.UTC(2026, 2, 3, 9);

export class ClaudeSession {
  readonly id = randomUUID();
  readonly file: string;
  /** The parent of the next row. Setting it to an earlier row is a rewind. */
  last: string | null = null;
  /** The time of the latest row. */
  time = BEGAN - 1000;
  readonly #cwd: string;

  constructor(horon: Installation, cwd = horon.project) {
    this.#cwd = cwd;
    this.file = horon.write(join(horon.user, ".claude/projects", cwd.replace(/\W/g, "-"), `${this.id}.jsonl`), "");
  }

  /** A line that is no part of the conversation, such as its title. */
  line(fields: object): void {
    appendFileSync(this.file, `${JSON.stringify({ ...fields, sessionId: this.id })}\n`);
  }

  row(type: string, fields: object): string {
    this.time += 1000;
    const [parentUuid, uuid, timestamp] = [this.last, randomUUID(), new Date(this.time).toISOString()];
    this.line({ parentUuid, isSidechain: false, type, uuid, timestamp, cwd: this.#cwd, ...fields });
    this.last = uuid;
    return uuid;
  }

  user(content: string | object[], fields: object = {}): string {
    return this.row("user", { message: { role: "user", content }, ...fields });
  }

  /** Gives the row of each block. */
  reply(...blocks: (string | object)[]): string[] {
    const [id, usage] = [`msg_${randomUUID()}`, { input_tokens: 90_000, output_tokens: 700 }];
    return blocks.map((block) => {
      const content = [typeof block === "string" ? { type: "text", text: block } : block];
      return this.row("assistant", { message: { id, role: "assistant", model: "claude-opus-5-6", content, usage } });
    });
  }

  /** The result of the call in the row `parent`. */
  result(parent: string | undefined, id: string, content: unknown, details: object = {}, failed = false): string {
    const block = { type: "tool_result", tool_use_id: id, content, ...(failed && { is_error: true }) };
    return this.user([block], { parentUuid: parent, sourceToolAssistantUUID: parent, toolUseResult: details });
  }

  /** A reply of one call, and its result. */
  ran(name: string, input: object, output: unknown, details: object = {}): void {
    const id = `toolu_${randomUUID()}`;
    this.result(this.reply({ type: "tool_use", id, name, input })[0], id, output, details);
  }

  turn(prompt: string, answer: string): this {
    this.user(prompt);
    this.reply(answer);
    return this;
  }

  usedAt(time: number): void {
    utimesSync(this.file, new Date(time), new Date(time));
  }
}
