// Finds out which of the paths on screen are files. Questions are gathered into one request, and their answers are kept
// until the session's files change. A path that leads nowhere may be the end of a file's, such as its name alone. Finding
// that out walks the project, so it is asked only as the path comes on screen, and holds no other answer up.

import { QueryObserver } from "@tanstack/react-query";
import { useCallback, useSyncExternalStore } from "react";
import { type Connection, useConnection } from "../state/connection.ts";
import { oneAtATime } from "../state/oneAtATime.ts";
import { useShownSession } from "../state/view.ts";

const GATHER_MS = 40;
const GATHER_SEARCHES_MS = 250;
const MOST_IN_REQUEST = 1000;

class Locator {
  readonly session: string;
  readonly close: () => void;
  readonly #connection: Connection;
  readonly #files = new Map<string, string | null>();
  readonly #listeners = new Map<string, Set<() => void>>();
  /** The paths whose answers are current, or on their way. */
  readonly #asked = new Set<string>();
  /** The paths that have been searched for since the files last changed, or are about to be. */
  readonly #searched = new Set<string>();
  /** The paths that are to be searched for if they lead nowhere. */
  readonly #new = new Set<string>();
  /** The paths that wait for a search, each with what to search for. */
  readonly #sought = new Map<string, string>();
  readonly #askSoon = gathered(GATHER_MS, () => this.#ask());
  readonly #searchSoon = gathered(GATHER_SEARCHES_MS, () => this.#search());

  constructor(connection: Connection, session: string) {
    this.#connection = connection;
    this.session = session;
    // This query fetches nothing. Through it the cache tells when answers about files have gone stale.
    const queryFn = () => {
      this.#asked.clear();
      this.#searched.clear();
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
    if (this.fileAt(path) === null && !this.#searched.has(path)) {
      this.#searched.add(path);
      this.#new.add(path);
      this.#asked.delete(path);
    }
    if (!this.#asked.has(path)) this.#askSoon();
    return () => {
      listeners.delete(listener);
      if (listeners.size > 0) return;
      this.#listeners.delete(path);
      if (!this.#new.delete(path) && !this.#sought.delete(path)) return;
      this.#searched.delete(path);
      this.#asked.delete(path);
    };
  }

  async #ask(): Promise<void> {
    const paths = [...this.#listeners.keys()].filter((path) => !this.#asked.has(path)).slice(0, MOST_IN_REQUEST);
    // A call would start a daemon that was stopped on purpose. Connecting makes all answers stale, and so asks again.
    if (paths.length === 0 || !this.#isConnected()) return;
    for (const path of paths) this.#asked.add(path);
    const files = await this.#locate(paths, false);
    for (const [index, path] of paths.entries()) {
      const file = files[index] ?? null;
      // What a search has found is then looked up by its whole path, which walks nothing.
      const isNew = this.#new.delete(path);
      const sought = this.fileAt(path) ?? (isNew ? path : null);
      if (file !== null || sought === null) this.#answer(path, file);
      else this.#sought.set(path, sought);
    }
    this.#askSoon();
    if (this.#sought.size > 0) this.#searchSoon();
  }

  async #search(): Promise<void> {
    const sought = [...this.#sought].slice(0, MOST_IN_REQUEST);
    if (sought.length === 0 || !this.#isConnected()) return;
    for (const [path] of sought) this.#sought.delete(path);
    const names = sought.map(([, name]) => name);
    const files = await this.#locate(names, true);
    for (const [index, [path, name]] of sought.entries()) {
      // A file may have been made meanwhile, and found by the path itself.
      if ((this.fileAt(path) ?? name) === name) this.#answer(path, files[index] ?? null);
    }
    this.#searchSoon();
  }

  /** What cannot be located stays plain text, which needs no message. */
  async #locate(paths: string[], search: boolean): Promise<(string | null)[]> {
    const asked = this.#connection.client.call("files.locate", { session: this.session, paths, search });
    return (await asked.catch(() => {}))?.files ?? [];
  }

  #answer(path: string, file: string | null): void {
    this.#files.set(path, file);
    for (const listener of this.#listeners.get(path) ?? []) listener();
  }

  #isConnected(): boolean {
    return this.#connection.client.state.status === "connected";
  }
}

/** Gives the function that has the work run after a pause, and never twice at once. */
function gathered(pause: number, work: () => Promise<void>): () => void {
  return oneAtATime(() => new Promise((later) => setTimeout(later, pause)).then(work));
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
