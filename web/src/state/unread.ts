// Which sessions have finished a turn that the person has not seen.

import type { SessionInfo } from "@horon/sdk";
import type { Connection } from "./connection.ts";
import type { ComputerPreferences } from "./preferences.ts";

type Reader = Pick<Connection, "preferences">;

export function isUnread(session: SessionInfo, { seen, readUntil }: ComputerPreferences): boolean {
  const finished = session.activity === "idle" && session.last_turn !== null;
  return finished && session.updated > readUntil && session.last_seq > (seen[session.id] ?? 0);
}

export function markRead({ preferences }: Reader, session: SessionInfo): void {
  if (!isUnread(session, preferences.getState())) return;
  preferences.setState(({ seen }) => ({ seen: { ...seen, [session.id]: session.last_seq } }));
}

/** A session that was read stays so when only its title or its settings change. */
export function carryRead(reader: Reader, before: SessionInfo | undefined, after: SessionInfo): void {
  const wasRead = before?.activity === "idle" && !isUnread(before, reader.preferences.getState());
  if (wasRead && before.last_turn === after.last_turn) markRead(reader, after);
}

export function forgetReading({ preferences }: Reader, session: string): void {
  preferences.setState(({ seen: { [session]: _gone, ...seen } }) => ({ seen }));
}
