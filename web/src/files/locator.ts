// Finds out which of the paths on screen are files. Questions are gathered into one request, and their answers are kept
// until the session's files change.

import { QueryObserver } from "@tanstack/react-query";
import { useCallback, useSyncExternalStore } from "react";
import { type Connection, useConnection } from "../state/connection.ts";
import { useShownSession } from "../state/view.ts";

const GATHER_MS = 40;
const MOST_IN_REQUEST = 1000;

class Locator {
  readonly session: string;
  readonly close: () => void;
  readonly #connection: Connection;
  readonly #files = new Map<string, string | null>();
  readonly #listeners = new Map<string, Set<() => void>>();
  /** The paths whose answers are current, or on their way. */
  readonly #asked = new Set<string>();
  #busy = false;

  constructor(connection: Connection, session: string) {
    this.#connection = connection;
    this.session = session;
    // This query fetches nothing. Through it the cache tells when answers about files have gone stale.
    const queryFn = () => {
      this.#asked.clear();
      for (const path of this.#files.keys()) if (!this.#listeners.has(path)) this.#files.delete(path);
      this.#askSoon();
      return {};
    };
    const query = { queryKey: ["files.locate", { session }], queryFn, initialData: {}, staleTime: Infinity };
    this.close = new QueryObserver(connection.queries, query).subscribe(() => {});
  }

  fileAt(path: string): string | null {
    return this.#files.get(path) ?? null;
  }

  watch(path: string, listener: () => void): () => void {
    const listeners = this.#listeners.get(path) ?? new Set();
    this.#listeners.set(path, listeners.add(listener));
    if (!this.#asked.has(path)) this.#askSoon();
    return () => {
      listeners.delete(listener);
      if (listeners.size === 0) this.#listeners.delete(path);
    };
  }

  #askSoon(): void {
    if (this.#busy) return;
    this.#busy = true;
    setTimeout(async () => {
      const paths = [...this.#listeners.keys()].filter((path) => !this.#asked.has(path)).slice(0, MOST_IN_REQUEST);
      // A call would start a daemon that was stopped on purpose. Connecting makes all answers stale, and so asks again.
      const asks = paths.length > 0 && this.#connection.client.state.status === "connected";
      if (asks) await this.#ask(paths);
      this.#busy = false;
      if (asks) this.#askSoon();
    }, GATHER_MS);
  }

  async #ask(paths: string[]): Promise<void> {
    for (const path of paths) this.#asked.add(path);
    // What cannot be located stays plain text, which needs no message.
    const answer = await this.#connection.client.call("files.locate", { session: this.session, paths }).catch(() => {});
    for (const [index, path] of paths.entries()) {
      this.#files.set(path, answer?.files[index] ?? null);
      for (const listener of this.#listeners.get(path) ?? []) listener();
    }
  }
}

/** For each computer, that of the session which was last shown. */
const locators = new WeakMap<Connection, Locator>();

function locatorOf(connection: Connection, session: string): Locator {
  const earlier = locators.get(connection);
  if (earlier?.session === session) return earlier;
  earlier?.close();
  const locator = new Locator(connection, session);
  locators.set(connection, locator);
  return locator;
}

/** The absolute path of the file that this names in the session on screen. It is null until one is known to exist. */
export function useLocated(path: string): string | null {
  const connection = useConnection();
  const session = useShownSession(connection.id);
  const subscribe = useCallback(
    (listener: () => void) => (session ? locatorOf(connection, session).watch(path, listener) : () => {}),
    [connection, session, path],
  );
  return useSyncExternalStore(subscribe, () => {
    const locator = locators.get(connection);
    return locator?.session === session ? locator.fileAt(path) : null;
  });
}
