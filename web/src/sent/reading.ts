// Reads a run of a ledger that has no hole and reaches its end, and keeps it current. Ids count up from 1. An entry never
// changes, except for a connection, which gets its counts when it closes, a request to a router, which says where it
// went on to when it answers, and a request that turns out never to connect.

import type { EgressEntry, EgressPage } from "@horon/sdk";
import { isUnclosed } from "./connections.ts";
import { awaitsRouter } from "./onward.ts";

export type List = (page: { before?: number; limit: number }) => Promise<EgressPage>;

/** How many requests one step back reads. Connections come with them, so that an install does not crowd them out. */
const REQUESTS = 100;
/** One step back reads no more entries than these, however few requests are among them. */
const ENTRIES = 5000;
const LARGEST_PAGE = 1000;
/** Entries that are at most this far apart are read in one call. */
const NEAR = 20;

/** `end` is the ledger's last entry, as a page of its own. */
export async function caughtUp(list: List, held: EgressPage | undefined, end: EgressPage): Promise<EgressPage> {
  const first = held?.entries[0]?.id;
  const known = held?.entries.at(-1)?.id ?? 0;
  const last = end.entries[0]?.id ?? 0;
  if (!held || first === undefined || last < known || last - known > ENTRIES) {
    return withOlder(list, { entries: [], before: last > 0 ? last + 1 : null, hosts: end.hosts });
  }
  const unsentTo = (page: EgressPage, host: string) => page.hosts.find((total) => total.host === host)?.unsent ?? 0;
  const mayHaveFailed = ({ host, connection, unsent }: EgressEntry) =>
    !connection && !unsent && unsentTo(end, host) > unsentTo(held, host);
  const unsettled = held.entries
    .filter((entry) => isUnclosed(entry) || awaitsRouter(entry, end.hosts) || mayHaveFailed(entry))
    .map(({ id }) => id);
  const fresh = Array.from({ length: last - known }, (_, index) => known + 1 + index);
  const read = new Map<number, EgressEntry>();
  for (const page of pagesOf([...unsettled, ...fresh])) {
    for (const entry of (await list(page)).entries) read.set(entry.id, entry);
  }
  const entries = [...held.entries.map((old) => read.get(old.id) ?? old), ...fresh.flatMap((id) => read.get(id) ?? [])];
  return { entries, before: held.before, hosts: end.hosts };
}

export async function withOlder(list: List, held: EgressPage): Promise<EgressPage> {
  let { before } = held;
  let older: EgressEntry[] = [];
  let requests = 0;
  while (before !== null && requests < REQUESTS && older.length < ENTRIES) {
    // Pages grow with the connections that were met, as requests are far larger to list.
    const wanted = REQUESTS - requests + (older.length - requests);
    const page = await list({ before, limit: Math.min(wanted, LARGEST_PAGE, ENTRIES - older.length) });
    older = [...page.entries, ...older];
    requests += page.entries.filter(({ connection }) => !connection).length;
    before = page.before;
  }
  return { ...held, entries: [...older, ...held.entries], before };
}

/** The pages that cover these rising ids. */
function pagesOf(ids: number[]): { before: number; limit: number }[] {
  const pages: { before: number; limit: number }[] = [];
  for (const id of ids) {
    const page = pages.at(-1);
    const more = id + 1 - (page?.before ?? 0);
    if (page && more <= NEAR && page.limit + more <= LARGEST_PAGE) {
      page.before += more;
      page.limit += more;
    } else pages.push({ before: id + 1, limit: 1 });
  }
  return pages;
}
