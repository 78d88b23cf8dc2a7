// What the window remembers between runs. None of it is needed to rebuild a session.

import type { Settings } from "@horon/sdk";
import { create, createStore, type StoreApi } from "zustand";
import { persist } from "zustand/middleware";
import { LOCAL } from "./computers.ts";

export type Theme = "system" | "light" | "dark";

export interface ComputerPreferences {
  /** The projects that are folded in the sidebar. */
  folded: string[];
  /** What a new session starts with: the choices last made for one. */
  newSettings: Settings;
  /** Sessions that have not changed since this time count as read. */
  readUntil: number;
  /** For each session opened since, the last `seq` that was on screen. */
  seen: Record<string, number>;
}

/** The window's own are stored with those for the computer that it runs on. */
interface Preferences extends ComputerPreferences {
  theme: Theme;
  paneWidth: number;
}

const atFirst = (): ComputerPreferences => ({ folded: [], newSettings: {}, readUntil: Date.now(), seen: {} });

export const usePreferences = create<Preferences>()(
  persist((): Preferences => ({ theme: "system", paneWidth: 460, ...atFirst() }), {
    name: "preferences",
  }),
);

export function preferencesFor(computer: string): StoreApi<ComputerPreferences> {
  return computer === LOCAL ? usePreferences : createStore(persist(atFirst, { name: `preferences:${computer}` }));
}

export function forgetPreferences(computer: string): void {
  localStorage.removeItem(`preferences:${computer}`);
}

export function setTheme(theme: Theme): void {
  usePreferences.setState({ theme });
}
