// What can be told from the ledger's entries alone.

import type { EgressEntry, EgressPage } from "@horon/sdk";

const PURPOSES = new Map([
  ["turn", "Conversation"],
  ["title", "Session title"],
  ["compaction", "Summary"],
  ["commit", "Commit message"],
  ["fetch", "Web page"],
  ["search", "Web search"],
  ["image", "Image"],
  ["mcp", "MCP server"],
  ["models", "List of models"],
  ["test", "Connection test"],
  ["sync", "Session upload"],
]);

export function purposeOf({ purpose }: EgressEntry): string {
  return PURPOSES.get(purpose) ?? purpose.charAt(0).toUpperCase() + purpose.slice(1).replaceAll("_", " ");
}

/** Whether a host, with or without a port, is this computer. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i.test(host);
}

/** Joins two runs of entries. Of two that do not meet, the later is kept, so that the result has no hole. */
export function joined(held: EgressPage | undefined, page: EgressPage): EgressPage {
  const start = ({ entries }: EgressPage) => entries[0]?.id ?? 0;
  const end = ({ entries }: EgressPage) => entries.at(-1)?.id ?? 0;
  if (!held) return page;
  const [earlier, later] = start(held) <= start(page) ? [held, page] : [page, held];
  if (end(earlier) + 1 < start(later)) return later;
  const entries = [...earlier.entries, ...later.entries.filter(({ id }) => id > end(earlier))];
  return { entries, before: earlier.before, hosts: page.hosts };
}

export interface Item {
  name: string;
  /** The id of the first request with it. */
  first: number;
  requests: number;
  hosts: string[];
}

/** Every file or secret that the entries name, the latest to appear first. */
export function itemsOf(entries: EgressEntry[], kind: "files" | "secrets"): Item[] {
  const items = new Map<string, Item>();
  for (const entry of entries) {
    for (const name of new Set(entry[kind])) {
      const item = items.get(name) ?? { name, first: entry.id, requests: 0, hosts: [] };
      items.set(name, item);
      item.requests++;
      if (!item.hosts.includes(entry.host)) item.hosts.push(entry.host);
    }
  }
  return [...items.values()].sort((a, b) => b.first - a.first);
}

/** By a request's id, the names of the items that it was the first to have. */
export function namesByFirstRequest(items: Item[]): Map<number, string[]> {
  const names = new Map<number, string[]>();
  for (const { first, name } of items) names.set(first, [...(names.get(first) ?? []), name]);
  return names;
}
