// The side questions that are open, by the key of their session. They live only in this page's memory.

import type { SideExchange } from "@horon/sdk";
import { create } from "zustand";

export interface Thread {
  open: boolean;
  answered: (SideExchange & { truncated: boolean })[];
  waiting?: { id: string; question: string; since: number };
  error?: unknown;
  /** What the card's field holds. */
  draft: string;
  /** Set until that field has taken the focus. */
  wantsFocus?: boolean;
}

export const useThreads = create<Record<string, Thread | undefined>>(() => ({}));
