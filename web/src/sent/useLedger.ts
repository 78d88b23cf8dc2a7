// Holds the end of a ledger and keeps it current. Asking for the last entry is cheap; more is read only if it is new.

import type { HoronError, SessionInfo } from "@horon/sdk";
import { useRef } from "react";
import { untilRestarted } from "../state/cache.ts";
import { type Answer, useCall, useConnection } from "../state/connection.ts";
import { caughtUp, type List, withOlder } from "./reading.ts";

/** No event tells of a connection, or of a request until its answer comes, so the ledger is polled while either can start. */
const POLL_MS = 1000;

/** `owner` is the session's id, or null for the daemon's own ledger. It must not change while mounted. */
export function useLedger(owner: string | null, { activity }: SessionInfo) {
  const { client, queries } = useConnection();
  const jobs = useCall("job.list", owner === null ? null : { session: owner }).data?.jobs;
  const working = activity !== "idle" || (jobs?.some(({ running }) => running) ?? false);
  const olderThan = useRef<number>(undefined);
  const list: List = (page) => client.call("egress.list", { session: owner, ...page });
  const queryFn = async ({ queryKey }: { queryKey: readonly unknown[] }): Promise<Answer<"egress.list">> => {
    if (client.state.status !== "connected") return untilRestarted();
    const held = queries.getQueryData<Answer<"egress.list">>(queryKey)?.data;
    try {
      const end = await list({ limit: 1 });
      // The meter under the composer shows these totals too.
      queries.setQueryData(["egress.list", { session: owner, limit: 1 }], { data: end });
      const page = await caughtUp(list, held, end);
      return { data: page.before === olderThan.current ? await withOlder(list, page) : page };
    } catch (error) {
      return { data: held, error: error as HoronError };
    }
  };
  const options = { queryFn, refetchInterval: working && POLL_MS };
  const { data: page, error, reload } = useCall("egress.list", { session: owner }, options);
  const loadOlder = () => {
    olderThan.current = page?.before ?? undefined;
    reload();
  };
  return { page, error, working, reload, loadOlder };
}
