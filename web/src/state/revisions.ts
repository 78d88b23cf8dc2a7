// Counters that rise when the open session may have changed something. Pass one to `useQuery` to stay current.

import type { Event } from "@horon/sdk";
import { create } from "zustand";

interface Revisions {
  /** Files or background jobs. */
  files: number;
  /** The ledger. */
  requests: number;
  /** Which turns are in the conversation. */
  rewinds: number;
}

const FILES: Event["type"][] = ["tool_finished", "files_changed", "files_restored", "rewound", "turn_ended"];
const REQUESTS: Event["type"][] = ["assistant_message", "retrying", "compacted", "turn_ended"];

export const useRevisions = create<Revisions>(() => ({ files: 0, requests: 0, rewinds: 0 }));

export function noteEvents(events: Event[]): void {
  if (events.some(({ type }) => FILES.includes(type))) raise("files");
  if (events.some(({ type }) => REQUESTS.includes(type))) raise("requests");
  if (events.some(({ type }) => type === "rewound")) raise("rewinds");
}

export function raise(revision: keyof Revisions): void {
  useRevisions.setState((state) => ({ [revision]: state[revision] + 1 }));
}
