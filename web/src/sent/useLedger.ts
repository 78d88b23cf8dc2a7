// Holds the end of a ledger and keeps it current. Asking for the last entry is cheap; a page is read when that changes.

import type { EgressPage, SessionInfo } from "@horon/sdk";
import { useState } from "react";
import { invalidate } from "../state/cache.ts";
import { READ_ONCE, useCall, useConnection } from "../state/connection.ts";
import { reportFailure } from "../ui/notices.ts";
import { joined } from "./ledger.ts";

const PAGE = 100;
/** No event tells of a request until its answer comes, so a running turn's ledger is polled. */
const POLL_MS = 1000;

/** `owner` is the session's id, or null for the daemon's own ledger. It must not change while mounted. */
export function useLedger(owner: string | null, { activity }: SessionInfo) {
  const { call, queries } = useConnection();
  const refetchInterval = activity === "running" && POLL_MS;
  const last = useCall("egress.list", { session: owner, limit: 1 }, { refetchInterval });
  const before = (last.data?.entries[0]?.id ?? 0) + 1;
  const latest = useCall("egress.list", last.data ? { session: owner, before, limit: PAGE } : null, READ_ONCE);
  const [{ page, taken }, setHeld] = useState<{ page?: EgressPage; taken?: EgressPage }>({});
  if (latest.data && latest.data !== taken) setHeld({ page: joined(page, latest.data), taken: latest.data });
  return {
    page,
    error: last.error ?? latest.error,
    reload: () => invalidate(queries, ["egress.list"]),
    loadOlder: () =>
      call("egress.list", { session: owner, before: page?.before, limit: PAGE }).then(
        (older) => setHeld((held) => ({ ...held, page: joined(held.page, older) })),
        reportFailure,
      ),
  };
}
