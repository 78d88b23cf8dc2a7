// The connection that the page is given: the way to one computer's daemon, all that the page knows from it,
// and the hooks that read it.

import type { Client, ConnectionState, HoronError, Methods } from "@horon/sdk";
import { type QueryClient, type UseQueryOptions, useQuery } from "@tanstack/react-query";
import { createContext, use, useCallback, useSyncExternalStore } from "react";
import { type StoreApi, useStore } from "zustand";
import type { LiveSession } from "../conversation/live.ts";
import type { Sessions } from "./sessions.ts";

export interface Connection {
  client: Client;
  /** Calls a method, and then refetches the queries whose answers the call may have changed. */
  call: Client["call"];
  queries: QueryClient;
  sessions: Sessions;
  live: LiveSession;
  home: StoreApi<string>;
}

/** A query stays with the cache that it was mounted with, so a provider that changes connection needs a new `key`. */
export const ConnectionContext = createContext<Connection | null>(null);

export function useConnection(): Connection {
  const connection = use(ConnectionContext);
  if (!connection) throw new Error("This component needs a ConnectionContext above it.");
  return connection;
}

export function useConnectionState(): ConnectionState {
  const { client } = useConnection();
  const subscribe = useCallback((listener: () => void) => client.onState(listener), [client]);
  return useSyncExternalStore(subscribe, () => client.state);
}

/** The person's home folder on that computer, which paths show as `~`. It is empty until it is known. */
export function useHome(): string {
  return useStore(useConnection().home);
}

/**
 * A refusal is cached as an answer. Were it thrown, the library would retry it, keep the older result beside it, and
 * drop it during each refetch, so that its message would blink.
 */
export interface Answer<M extends keyof Methods> {
  data?: Methods[M]["result"];
  error?: HoronError;
}

export type Query<M extends keyof Methods> = Answer<M> & { reload: () => void };

/** For a result that is read once, and not again after an event or a reconnect. */
export const READ_ONCE = {
  staleTime: ({ state }: { state: { data?: { error?: unknown } } }) => (state.data?.error ? 0 : ("static" as const)),
};

/** Calls a reading method and keeps its answer current. The answer stays during a refetch. Null asks nothing. */
export function useCall<M extends keyof Methods>(
  method: M,
  params: Methods[M]["params"] | null,
  options?: Omit<UseQueryOptions<Answer<M>>, "queryKey">,
): Query<M> {
  const query = { queryKey: [method, params], enabled: params !== null, ...options };
  const { data: answer, refetch } = useQuery<Answer<M>>(query, useConnection().queries);
  return { ...answer, reload: () => void (params && refetch()) };
}
