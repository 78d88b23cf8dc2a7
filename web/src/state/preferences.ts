// What the window remembers between runs. None of it is needed to rebuild a session.

import type { Settings } from "@horon/sdk";
import { create } from "zustand";
import { persist } from "zustand/middleware";

export type Theme = "system" | "light" | "dark";

interface Preferences {
  theme: Theme;
  paneWidth: number;
  /** The projects that are folded in the sidebar. */
  folded: string[];
  /** What a new session starts with: the choices last made for one. */
  newSettings: Settings;
  /** Sessions that have not changed since this time count as read. */
  readUntil: number;
  /** For each session opened since, the last `seq` that was on screen. */
  seen: Record<string, number>;
  /** The profile that first run has saved but not yet tested. */
  unfinishedProfile: string | null;
}

export const usePreferences = create<Preferences>()(
  persist(
    (): Preferences => ({
      theme: "system",
      paneWidth: 460,
      folded: [],
      newSettings: {},
      readUntil: Date.now(),
      seen: {},
      unfinishedProfile: null,
    }),
    { name: "preferences" },
  ),
);

export function setTheme(theme: Theme): void {
  usePreferences.setState({ theme });
}
