// A session's terminals, and which of them is shown.

import type { Terminal } from "@horon/sdk";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { type Answer, useCall, useConnection } from "../state/connection.ts";
import { useSeen } from "../ui/steady.ts";

export type ListedTerminal = Terminal & { gone: boolean };

export const identify = ({ id, started }: Terminal) => `${id}:${started}`;

/** Only the person changes which is shown. A job's terminal that appears must not replace the one that they type in. */
export function useShown(terminals: ListedTerminal[], chosen: string | null | undefined): ListedTerminal | undefined {
  const before = useRef<string>(undefined);
  const named = (wanted?: string | null) => terminals.findLast(({ id }) => id === wanted);
  const shown =
    named(chosen) ?? named(before.current) ?? terminals.findLast(({ job }) => job === null) ?? terminals.at(-1);
  before.current = shown?.id;
  return shown;
}

/** The session's terminals. One that goes by itself keeps its tab, with its screen and the reason, until it is closed. */
export function useTerminals(session: string) {
  const { queries } = useConnection();
  const { data, error, reload } = useCall("terminal.list", { session });
  const [dismissed, setDismissed] = useState<string[]>([]);
  const queryKey = ["terminal.list", { session }];
  const kept = useSeen(data?.terminals, identify).filter((terminal) => !dismissed.includes(identify(terminal)));
  // Events tell of jobs, and none of terminals.
  const ofJobs = useCall("job.list", { session })
    .data?.jobs.map(({ terminal }) => terminal)
    .join();
  const relist = useEffectEvent(reload);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it reads the list for each change among the jobs
  useEffect(() => relist(), [ofJobs]);
  return {
    terminals: data || kept.length > 0 ? kept : undefined,
    error,
    reload,
    opened(terminal: Terminal) {
      void queries.cancelQueries({ queryKey });
      queries.setQueryData<Answer<"terminal.list">>(queryKey, (listed) => ({
        data: { terminals: [...(listed?.data?.terminals ?? []), terminal] },
      }));
    },
    closed(terminal: Terminal) {
      setDismissed((before) => [...before, identify(terminal)]);
      reload();
    },
  };
}
