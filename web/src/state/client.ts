// The window's one connection to the daemon, and the hook that reads from it.

import { Client, type ConnectionState, type HoronError, type Methods } from "@horon/sdk";
import { useCallback, useEffect, useState, useSyncExternalStore } from "react";
import { transport } from "../native/index.ts";

export const client = new Client({ transport, name: "horon-desktop" });

const onState = (listener: () => void) => client.onState(listener);

export function useConnection(): ConnectionState {
  return useSyncExternalStore(onState, () => client.state);
}

export interface Query<Result> {
  /** The latest answer for these parameters. It stays while a newer one is fetched. */
  data?: Result;
  error?: HoronError;
  reload: () => void;
}

/** Calls a reading method: at once, after a reconnect, and whenever `params` or `revision` change. Null asks nothing. */
export function useQuery<M extends keyof Methods>(
  method: M,
  params: Methods[M]["params"] | null,
  revision?: unknown,
): Query<Methods[M]["result"]> {
  const question = JSON.stringify([method, params]);
  const connected = useConnection().status === "connected";
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<{ question: string; data?: Methods[M]["result"]; error?: HoronError }>();
  // biome-ignore lint/correctness/useExhaustiveDependencies: `question` stands for the method and its parameters
  useEffect(() => {
    if (params === null || !connected) return;
    let wanted = true;
    client.call(method, params).then(
      (data) => wanted && setAnswer({ question, data }),
      (error: HoronError) => wanted && setAnswer({ question, error }),
    );
    return () => {
      wanted = false;
    };
  }, [question, connected, revision, attempt]);
  const reload = useCallback(() => setAttempt((attempt) => attempt + 1), []);
  return answer?.question === question ? { data: answer.data, error: answer.error, reload } : { reload };
}
