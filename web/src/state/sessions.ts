// The list of sessions, kept current from the daemon's change notices.

import type { SessionInfo, SessionPage } from "@horon/sdk";
import { create } from "zustand";
import { client } from "./client.ts";
import { useView } from "./view.ts";

interface Sessions {
  /** The listed sessions, and any other that was opened or has changed: archived ones and workers too. */
  byId: Record<string, SessionInfo>;
  loaded: boolean;
  /** Whether the daemon has older ones than those listed. */
  more: boolean;
  error?: unknown;
}

const PAGE = 100;
let wanted = PAGE;

export const useSessions = create<Sessions>(() => ({ byId: {}, loaded: false, more: false }));

export function useSession(id: string | null): SessionInfo | undefined {
  return useSessions((state) => (id === null ? undefined : state.byId[id]));
}

export function titleOf(session: SessionInfo): string {
  return session.title || session.preview || "New session";
}

/** The sessions that the sidebar lists, the latest updated first. */
export function listed(byId: Sessions["byId"]): SessionInfo[] {
  return Object.values(byId)
    .filter((session) => !session.archived && !session.parent)
    .sort((a, b) => b.updated - a.updated);
}

export function noteSession(session: SessionInfo): void {
  useSessions.setState(({ byId }) => ({ byId: { ...byId, [session.id]: newer(byId[session.id], session) } }));
}

export function forgetSession(id: string): void {
  useSessions.setState(({ byId: { [id]: _gone, ...byId } }) => ({ byId }));
}

/** Lists the sessions anew. The open one is kept even if the list leaves it out. */
export async function refreshSessions(): Promise<void> {
  try {
    const before = useSessions.getState().byId;
    const sessions: SessionInfo[] = [];
    let cursor: string | null = null;
    do {
      const page: SessionPage = await client.call("session.list", { cursor, limit: PAGE });
      sessions.push(...page.sessions);
      cursor = page.next;
    } while (cursor !== null && sessions.length < wanted);
    const open = useView.getState().session;
    const now = useSessions.getState().byId;
    const changed = Object.values(now).filter((session) => session !== before[session.id] || session.id === open);
    const byId = Object.fromEntries(changed.map((session) => [session.id, session]));
    for (const session of sessions) byId[session.id] = newer(byId[session.id], session);
    useSessions.setState({ byId, loaded: true, more: cursor !== null, error: undefined });
  } catch (error) {
    useSessions.setState({ error });
  }
}

export function wantOlderSessions(): void {
  wanted += PAGE;
}

function newer(known: SessionInfo | undefined, heard: SessionInfo): SessionInfo {
  return known && known.last_seq > heard.last_seq ? known : heard;
}
