// What Find looks through, and which folds hide what it has found.

import type { Event, HookRun } from "@horon/sdk";
import { type Call, callsOf, isQuiet, type Row } from "./rows.ts";

export function mentions(event: Event, pattern: RegExp): boolean {
  return holds(textsOf(event), pattern);
}

/** The keys of the folds to open, so that each match in the row shows. */
export function foldsHiding(row: Row, pattern: RegExp): string[] {
  const ifIn = (texts: unknown[], ...keys: string[]) => (holds(texts, pattern) ? keys : []);
  /** A run that had nothing to say lies within `outer`. */
  const ofRuns = (id: string, runs: HookRun[], outer: string) =>
    runs.flatMap((run, index) => ifIn(textsOfRun(run), `${id}:hook:${index}`, ...(isQuiet(run) ? [outer] : [])));
  const ofCall = ({ id, arguments: given, output, hooks = [] }: Call) => [
    ...ifIn([...valuesIn(given), output], id),
    ...ofRuns(id, hooks, id),
  ];
  if (row.type === "user") return ifIn([row.expanded], `${row.key}:expanded`);
  if (row.type === "reply") return ifIn([row.reasoning], `${row.key}:reasoning`);
  if (row.type === "note") return ifIn([row.detail], row.key);
  if (row.type === "hooks") return ofRuns(row.key, row.runs, `${row.key}:hooks`);
  const keys = callsOf(row).flatMap(ofCall);
  return keys.length > 0 ? [row.key, ...keys] : [];
}

function textsOf(event: Event): unknown[] {
  switch (event.type) {
    case "user_message":
      return [event.text, event.expanded];
    case "assistant_message":
      return [event.text, event.reasoning, ...event.calls.flatMap((call) => valuesIn(call.arguments))];
    case "tool_finished":
      return [event.output];
    case "hook_ran":
      return textsOfRun(event.run);
    case "compacted":
      return [event.summary];
    case "turn_ended":
      return [event.error?.message];
    case "warning":
      return [event.text];
    default:
      return [];
  }
}

function textsOfRun({ command, output }: HookRun): string[] {
  return [command, output];
}

function holds(texts: unknown[], pattern: RegExp): boolean {
  return texts.some((text) => String(text ?? "").search(pattern) >= 0);
}

function valuesIn(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(valuesIn) : [value];
}
