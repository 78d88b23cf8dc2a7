// Writes hooks for a test, and reads back what they were told.

import { join } from "node:path";
import type { Conversation, Installation } from "./installation.ts";

/** An event, a command and the entry's other keys. `matcher` goes to its group. */
export type Hook = [event: string, command: string, rest?: { matcher?: string; [key: string]: unknown }];

export function hooksFile(...hooks: Hook[]): string {
  const events: Record<string, unknown[]> = {};
  for (const [event, command, { matcher, ...rest } = {}] of hooks) {
    events[event] = [...(events[event] ?? []), { matcher, hooks: [{ type: "command", command, ...rest }] }];
  }
  return JSON.stringify({ hooks: events });
}

export function homeHooks(horon: Installation, ...hooks: Hook[]): void {
  horon.write(join(horon.home, "hooks.json"), hooksFile(...hooks));
}

export async function trust(horon: Installation): Promise<void> {
  const { code, stderr } = await horon.cli(["trust", "--yes"]);
  if (code !== 0) throw new Error(stderr);
}

export async function projectHooks(horon: Installation, ...hooks: Hook[]): Promise<void> {
  horon.write(".horon/hooks.json", hooksFile(...hooks));
  await trust(horon);
}

/** A command that prints this JSON. */
export function prints(answer: object): string {
  return `echo '${JSON.stringify(answer)}'`;
}

export function decides(permissionDecision: string, rest: object = {}): string {
  return prints({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, ...rest } });
}

/** A command of the home that keeps what it is told, for `told`. */
export const KEEP = 'cat >> "$HOME/told"';

export interface Payload {
  hook_event_name: string;
  tool_name?: string;
  tool_input?: Record<string, unknown>;
  transcript_path: string;
  [field: string]: unknown;
}

export function told(horon: Installation): Payload[] {
  const file = join(horon.user, "told");
  const lines = horon.exists(file) ? horon.read(file).split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

export function runs(session: Conversation) {
  return session.events.all("hook_ran").map(({ run }) => run);
}
