// The connection that the page is given: the way to one computer's daemon, all that the page knows from it,
// and the hooks that read it.

import type { Client, ConnectionState, HoronError, Methods } from "@horon/sdk";
import { type QueryClient, type UseQueryOptions, useQuery } from "@tanstack/react-query";
import { createContext, use, useCallback, useSyncExternalStore } from "react";
import { type StoreApi, useStore } from "zustand";
import type { LiveSession } from "../conversation/live.ts";
import type { Computer, Presence } from "./computers.ts";
import type { ComputerPreferences } from "./preferences.ts";
import type { Sessions } from "./sessions.ts";

export interface Connection {
  /** The computer's id. */
  id: string;
  /** The key under which the page keeps something about a session or a folder of this computer. Null is a new session. */
  keyOf(name: string | null): string;
  client: Client;
  /** Calls a method, and then refetches the queries whose answers the call may have changed. */
  call: Client["call"];
  queries: QueryClient;
  sessions: Sessions;
  live: LiveSession;
  home: StoreApi<string>;
  preferences: StoreApi<ComputerPreferences>;
  /** Tries to connect at once, as the person has asked for it. */
  retry(): void;
  /** Takes the place of `session.prompt`, for a transport that can leave a prompt for a computer that is away. */
  prompt?(params: Methods["session.prompt"]["params"]): Promise<void>;
  /** Words a failure to connect that the transport knows more about than its message says. */
  explain?(error: HoronError): Explanation | undefined;
}

export interface Explanation {
  /** The banner's whole text. */
  text: string;
  /** What the sidebar says in place of Reconnecting. */
  presence?: Presence;
  /** The banner's button, in place of trying again. */
  action?: { label: string; run: () => void };
}

export const ComputerContext = createContext<Computer | null>(null);

export function useComputer(): Computer {
  const computer = use(ComputerContext);
  if (!computer) throw new Error("This component needs an OnComputer above it.");
  return computer;
}

export function useConnection(): Connection {
  return useComputer().connection;
}

/** What a sentence calls the computer: its name, unless it is the one that the window runs on. */
export function useComputerInWords(): string {
  const { kind, name } = useComputer();
  return kind === "local" ? "this computer" : name;
}

export function useComputerPreferences<Part>(select: (preferences: ComputerPreferences) => Part): Part {
  return useStore(useConnection().preferences, select);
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
  staleTime: ({ state: { data } }: { state: { data?: { error?: unknown } } }) =>
    data && !data.error ? ("static" as const) : 0,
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
