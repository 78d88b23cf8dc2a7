// What can be told from the ledger's entries alone.

import type { EgressEntry, EgressPage } from "@horon/sdk";
import { hostsOf } from "./onward.ts";

const PURPOSES = new Map([
  ["turn", "Conversation"],
  ["title", "Session title"],
  ["compaction", "Summary"],
  ["commit", "Commit message"],
  ["command", "A command's connection"],
  ["side_question", "Side question"],
  ["git_push", "Push"],
  ["git_fetch", "Fetch"],
  ["pull_request_draft", "Pull request text"],
  ["pull_request_create", "New pull request"],
  ["pull_request", "Pull request and checks"],
  ["check_log", "Check's log"],
  ["fetch", "Web page"],
  ["search", "Web search"],
  ["image", "Image"],
  ["mcp", "MCP server"],
  ["mcp_sign_in", "MCP sign-in"],
  ["models", "List of models"],
  ["test", "Connection test"],
  ["sync", "Session upload"],
  ["account", "Account"],
  ["relay", "Connection to the relay"],
  ["device", "Connection to a paired device"],
  ["push", "Notification to a device"],
]);

export function purposeOf({ purpose }: Pick<EgressEntry, "purpose">): string {
  return PURPOSES.get(purpose) ?? purpose.charAt(0).toUpperCase() + purpose.slice(1).replaceAll("_", " ");
}

/** The body of such an entry says what git was told to send, and is not what it sent. */
export function isByGit({ method }: Pick<EgressEntry, "method">): boolean {
  return method === "GIT";
}

/** The requests on either side of an entry, past any connections. Before those that are held, ids are taken one by one. */
export function neighboursOf({ entries, before }: EgressPage, id: number): { earlier?: number; later?: number } {
  const ids = entries.filter(({ connection }) => !connection).map(({ id }) => id);
  const firstHeld = before ?? 1;
  const unheld = Math.min(id, firstHeld) - 1;
  return {
    earlier: ids.findLast((other) => other < id) ?? (unheld > 0 ? unheld : undefined),
    later: id + 1 < firstHeld ? id + 1 : ids.find((other) => other > id),
  };
}

export interface Item {
  name: string;
  /** The id of the first request with it. */
  first: number;
  requests: number;
  hosts: string[];
}

/** Every file or secret that the entries which were sent name, the latest to appear first. */
export function itemsOf(entries: EgressEntry[], kind: "files" | "secrets"): Item[] {
  const items = new Map<string, Item>();
  for (const entry of entries.filter(({ unsent }) => !unsent)) {
    for (const name of new Set(entry[kind])) {
      const item = items.get(name) ?? { name, first: entry.id, requests: 0, hosts: [] };
      items.set(name, item);
      item.requests++;
      item.hosts = [...new Set([...item.hosts, ...hostsOf(entry)])];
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
