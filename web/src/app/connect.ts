// Makes a computer's connection, and keeps its cache and its list of sessions current from the daemon's change notices.

import { Client } from "@horon/sdk";
import { createStore } from "zustand";
import { LiveSession } from "../conversation/live.ts";
import type { PatientTransport } from "../native/context.ts";
import { CONFIG, createQueries, invalidate, REMOTE, STALE_AFTER_CALL, staleAfterChange } from "../state/cache.ts";
import { type Computer, LOCAL } from "../state/computers.ts";
import type { Connection } from "../state/connection.ts";
import { preferencesFor } from "../state/preferences.ts";
import { Sessions } from "../state/sessions.ts";
import { carryRead } from "../state/unread.ts";
import { reportFailure } from "../ui/notices.ts";

export interface ConnectOptions extends Omit<Computer, "connection">, Pick<Connection, "prompt" | "explain"> {
  transport: PatientTransport;
  /** The person's home folder there. Left out, the daemon is asked. */
  home?: Promise<string>;
  /** What the daemon's log calls this program. */
  program?: string;
}

/** Starts to connect. The page shows the computer once it is given to `addComputer`. */
export function connect({ id, name, kind, transport, prompt, explain, ...options }: ConnectOptions): Computer {
  const client = new Client({ transport, name: options.program ?? "horon-desktop" });
  const queries = createQueries(client);
  const sessions = new Sessions(client);
  const preferences = preferencesFor(id);
  const home = createStore<string>(() => "");
  const setHome = (path: string) => home.setState(path, true);
  options.home?.then(setHome, reportFailure);

  client.onState(({ status }) => {
    // Losing the daemon counts too: it abandons the fetches under way, whose failures the banner already explains.
    invalidate(queries, "all");
    if (status !== "connected" || options.home || home.getState()) return;
    // Without the home, paths are only shown in full. The next connection asks again.
    client.call("folders.list", {}).then(
      (folders) => setHome(folders.home),
      () => {},
    );
  });
  client.watch((change) => {
    if (change.type === "config") invalidate(queries, CONFIG);
    else if (change.type === "remote") {
      invalidate(queries, REMOTE);
      // The shared projects may have changed.
      if (kind === "paired") void sessions.refresh();
    } else if (change.type === "sessions") void sessions.refresh();
    else if (change.type === "session_removed") invalidate(queries, ["usage.get"]);
    else if (change.type === "session") {
      const before = sessions.get(change.session.id);
      carryRead({ preferences }, before, change.session);
      sessions.note(change.session);
      invalidate(queries, staleAfterChange(before, change.session), change.session.id);
    }
  });
  const call: Client["call"] = (method, params) =>
    client.call(method, params).finally(() => invalidate(queries, STALE_AFTER_CALL[method] ?? []));
  // This computer's keys have no prefix, so that what was stored before there were others still opens.
  const prefix = id === LOCAL ? "" : `${id}/`;
  const keyOf = (name: string | null) => prefix + (name ?? "new");
  const retry = () => {
    transport.forgetFailure?.();
    client.retryNow();
  };
  const connection = { id, keyOf, client, call, queries, sessions, home, preferences, retry, prompt, explain };
  return { id, name, kind, connection: { ...connection, live: new LiveSession(connection) } };
}
