// Holds the end of a ledger and keeps it current. Asking for the last entry is cheap; a page is read when that changes.

import type { EgressPage, SessionInfo } from "@horon/sdk";
import { useState } from "react";
import { client, useQuery } from "../state/client.ts";
import { usePulse } from "../state/pulse.ts";
import { useRevisions } from "../state/revisions.ts";
import { reportFailure } from "../ui/notices.ts";
import { joined } from "./ledger.ts";

const PAGE = 100;
/** No event tells of a request until its answer comes, so a running turn's ledger is polled. */
const POLL_MS = 1000;

export interface Ledger {
  page?: EgressPage;
  error?: unknown;
  reload: () => void;
  loadOlder: () => Promise<void>;
}

/** `owner` is the session's id, or null for the daemon's own ledger. It must not change while mounted. */
export function useLedger(owner: string | null, { activity, title }: SessionInfo): Ledger {
  const revision = useRevisions(({ requests, files }) => requests + files) + usePulse(activity === "running", POLL_MS);
  const last = useQuery("egress.list", { session: owner, limit: 1 }, `${revision} ${title}`);
  const latest = useQuery("egress.list", last.data ? { session: owner, limit: PAGE } : null, last.data?.entries[0]?.id);
  const [{ page, taken }, setHeld] = useState<{ page?: EgressPage; taken?: EgressPage }>({});
  if (latest.data && latest.data !== taken) setHeld({ page: joined(page, latest.data), taken: latest.data });
  return {
    page,
    error: last.error ?? latest.error,
    reload: () => {
      last.reload();
      latest.reload();
    },
    loadOlder: () =>
      client
        .call("egress.list", { session: owner, before: page?.before, limit: PAGE })
        .then((older) => setHeld((held) => ({ ...held, page: joined(held.page, older) })), reportFailure),
  };
}
