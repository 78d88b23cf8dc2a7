// The listed sessions of all computers together.

import type { SessionInfo } from "@horon/sdk";
import { useMemo, useSyncExternalStore } from "react";
import { type Computer, useComputers } from "./computers.ts";
import { listed } from "./sessions.ts";

export interface ListedSession {
  computer: Computer;
  session: SessionInfo;
}

/** By computer, and on each the latest updated first. */
export function useListedSessions(): ListedSession[] {
  const computers = useComputers();
  const { subscribe, read } = useMemo(() => follow(computers), [computers]);
  return useSyncExternalStore(subscribe, read);
}

function follow(computers: Computer[]) {
  const stores = computers.map(({ connection }) => connection.sessions.store);
  let states: unknown[] = [];
  let all: ListedSession[] = [];
  return {
    subscribe(listener: () => void) {
      const stops = stores.map((store) => store.subscribe(listener));
      return () => {
        for (const stop of stops) stop();
      };
    },
    /** React needs the same list for as long as nothing has changed. */
    read() {
      if (stores.every((store, index) => store.getState() === states[index])) return all;
      states = stores.map((store) => store.getState());
      all = computers.flatMap((computer) =>
        listed(computer.connection.sessions.store.getState().byId).map((session) => ({ computer, session })),
      );
      return all;
    },
  };
}
