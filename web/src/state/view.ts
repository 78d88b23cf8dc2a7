// What the window shows: which session, which pane, which dialog.

import type { Folder, Image } from "@horon/sdk";
import { create } from "zustand";
import { persist } from "zustand/middleware";

export type Pane = "changes" | "sent" | "jobs";

export type Overlay =
  | { type: "palette" | "folder" | "model" | "archive" | "usage" | "folders" }
  | { type: "settings"; section?: string }
  | { type: "rename" | "delete"; session: string }
  | { type: "edit"; session: string; seq: number; text: string; images: Image[] }
  | { type: "image"; source: string; label: string };

interface View {
  /** Null while a new session is being written. It is created when its first message is sent. */
  session: string | null;
  /** Where a new session would work. */
  folder: string | null;
  /** Whether a new session gets a git worktree. */
  worktree: boolean;
  /** By the folder that a new session would work in, the others that it would get. */
  added: Record<string, Folder[]>;
  /** The `seq` of an event to scroll to once the session is open. */
  target: number | null;
  pane: Pane | null;
  sidebar: boolean;
  /** Below this width the sidebar and the pane are drawers over the conversation. */
  narrow: boolean;
  overlay: Overlay | null;
  /** Whether first run fills the window. */
  setup: boolean;
}

const narrowness = matchMedia("(max-width: 1000px)");

export const useView = create<View>()(
  persist(
    (): View => ({
      session: null,
      folder: null,
      worktree: false,
      added: {},
      target: null,
      pane: null,
      sidebar: !narrowness.matches,
      narrow: narrowness.matches,
      overlay: null,
      setup: false,
    }),
    { name: "view", partialize: ({ session, folder, added }) => ({ session, folder, added }) },
  ),
);

narrowness.addEventListener("change", ({ matches: narrow }) => {
  useView.setState(({ pane }) => ({ narrow, sidebar: !narrow, pane: narrow ? null : pane }));
});

/** Whether a drawer lies over the conversation. */
export function isCovered({ narrow, sidebar, pane, session }: View): boolean {
  return narrow && (sidebar || (pane !== null && session !== null));
}

export function openSession(session: string, target: number | null = null): void {
  useView.setState({ session, target, overlay: null });
  closeDrawers();
}

export function newSession(folder = useView.getState().folder, worktree = false): void {
  useView.setState({ session: null, folder, worktree, target: null, overlay: null });
  closeDrawers();
}

export function showPane(pane: Pane | null): void {
  useView.setState(({ narrow, sidebar }) => ({ pane, sidebar: sidebar && !narrow }));
}

export function togglePane(pane: Pane): void {
  showPane(useView.getState().pane === pane ? null : pane);
}

export function showSidebar(sidebar: boolean): void {
  useView.setState(({ narrow, pane }) => ({ sidebar, pane: narrow ? null : pane }));
}

export function closeDrawers(): void {
  if (useView.getState().narrow) useView.setState({ sidebar: false, pane: null });
}

export function showOverlay(overlay: Overlay): void {
  useView.setState({ overlay });
}

export function closeOverlay(): void {
  useView.setState({ overlay: null });
}

export function openSettings(section?: string): void {
  showOverlay({ type: "settings", section });
}

export function showSetup(setup: boolean): void {
  useView.setState({ setup, overlay: null });
}
