// Which sessions have finished a turn that the person has not seen.

import type { SessionInfo } from "@horon/sdk";
import { usePreferences } from "./preferences.ts";

export function isUnread(session: SessionInfo, { seen, readUntil } = usePreferences.getState()): boolean {
  const finished = session.activity === "idle" && session.last_turn !== null;
  return finished && session.updated > readUntil && session.last_seq > (seen[session.id] ?? 0);
}

export function markRead(session: SessionInfo): void {
  if (isUnread(session)) usePreferences.setState(({ seen }) => ({ seen: { ...seen, [session.id]: session.last_seq } }));
}

/** A session that was read stays so when only its title or its settings change. */
export function carryRead(before: SessionInfo | undefined, after: SessionInfo): void {
  if (before?.activity === "idle" && before.last_turn === after.last_turn && !isUnread(before)) markRead(after);
}

export function forgetReading(session: string): void {
  usePreferences.setState(({ seen: { [session]: _gone, ...seen } }) => ({ seen }));
}
