// A daemon's list of sessions. Lists, change notices and the results of calls all add to it, and the newest wins.

import type { Client, SessionInfo, SessionPage } from "@horon/sdk";
import { createStore, useStore } from "zustand";
import { useConnection } from "./connection.ts";
import { useView } from "./view.ts";

interface State {
  /** The listed sessions, and any other that was opened or has changed: archived ones and workers too. */
  byId: Record<string, SessionInfo>;
  loaded: boolean;
  /** Whether the daemon has older ones than those listed. */
  more: boolean;
  error?: unknown;
}

const PAGE = 100;
/** Asking updates a session, so an archived one that asks is among the latest. */
const ARCHIVED_PAGE = 20;

export class Sessions {
  readonly store = createStore<State>(() => ({ byId: {}, loaded: false, more: false }));
  readonly #client: Client;
  #wanted = PAGE;

  constructor(client: Client) {
    this.#client = client;
  }

  get(id: string | null): SessionInfo | undefined {
    return id === null ? undefined : this.store.getState().byId[id];
  }

  readonly note = (session: SessionInfo): void => {
    this.store.setState(({ byId }) => ({ byId: { ...byId, [session.id]: newer(byId[session.id], session) } }));
  };

  forget(id: string): void {
    this.store.setState(({ byId: { [id]: _gone, ...byId } }) => ({ byId }));
  }

  /** Lists the sessions anew, with `olderPages` more than before. The open one is kept even if the list omits it. */
  async refresh(olderPages = 0): Promise<void> {
    this.#wanted += olderPages * PAGE;
    try {
      const before = this.store.getState().byId;
      const [{ sessions, more }, archived] = await Promise.all([
        this.#list(),
        this.#client.call("session.list", { archived: true, limit: ARCHIVED_PAGE }),
      ]);
      sessions.push(...archived.sessions.filter(needsYou));
      const open = useView.getState().session;
      const now = this.store.getState().byId;
      const changed = Object.values(now).filter((session) => session !== before[session.id] || session.id === open);
      const byId = Object.fromEntries(changed.map((session) => [session.id, session]));
      for (const session of sessions) byId[session.id] = newer(byId[session.id], session);
      this.store.setState({ byId, loaded: true, more, error: undefined });
    } catch (error) {
      this.store.setState({ error });
    }
  }

  async #list(): Promise<{ sessions: SessionInfo[]; more: boolean }> {
    const sessions: SessionInfo[] = [];
    let cursor: string | null = null;
    do {
      const page: SessionPage = await this.#client.call("session.list", { cursor, limit: PAGE });
      sessions.push(...page.sessions);
      cursor = page.next;
    } while (cursor !== null && sessions.length < this.#wanted);
    return { sessions, more: cursor !== null };
  }
}

export function useSessions<Part>(select: (state: State) => Part): Part {
  return useStore(useConnection().sessions.store, select);
}

export function useSession(id: string | null): SessionInfo | undefined {
  return useSessions((state) => (id === null ? undefined : state.byId[id]));
}

/** The folder that the page is in on this computer: the open one, or while another computer is shown, the latest. */
export function useOpenFolder(): string | null {
  const { id } = useConnection();
  const open = useView(({ computer, folder }) => (computer === id ? folder : undefined));
  return useSessions(({ byId }) => (open === undefined ? (listed(byId)[0]?.project ?? null) : open));
}

export function titleOf(session: SessionInfo): string {
  return session.title || session.preview || "New session";
}

/** A job can ask a question while no turn runs. */
export function needsYou({ activity, questions }: SessionInfo): boolean {
  return questions > 0 || activity === "waiting";
}

/** The sessions that the sidebar lists, the latest updated first. An archived one is among them while it asks. */
export function listed(byId: State["byId"]): SessionInfo[] {
  return Object.values(byId)
    .filter((session) => (!session.archived || needsYou(session)) && !session.parent)
    .sort((a, b) => b.updated - a.updated);
}

function newer(known: SessionInfo | undefined, heard: SessionInfo): SessionInfo {
  return known && known.last_seq > heard.last_seq ? known : heard;
}
