// What the window shows: which computer, which session, which pane, which dialog.

import type { Folder, Image } from "@horon/sdk";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { LOCAL } from "./computers.ts";

export type Pane = "changes" | "sent" | "jobs" | "terminal" | "files";

/** A dialog is about the computer that is shown, unless it names another. */
export type Overlay = { computer?: string } & (
  | { type: "palette" | "folder" | "model" | "archive" | "usage" | "folders" | "add-computer" }
  | { type: "settings"; section?: string }
  | { type: "rename" | "delete" | "attempts"; session: string }
  | { type: "worktrees"; project: string }
  | { type: "edit"; session: string; seq: number; text: string; images: Image[] }
  | { type: "image"; source: string; label: string }
);

interface View {
  /** The id of the computer that the session and the folder are on. */
  computer: string;
  /** Null while a new session is being written. It is created when its first message is sent. */
  session: string | null;
  /** Where a new session would work. */
  folder: string | null;
  /** Whether a new session gets a git worktree. */
  worktree: boolean;
  /** By the key of the folder that a new session would work in, the others that it would get. */
  added: Record<string, Folder[]>;
  /** The `seq` of an event to scroll to once the session is open. */
  target: number | null;
  pane: Pane | null;
  sidebar: boolean;
  /** Below this width the sidebar and the pane are drawers over the conversation. */
  narrow: boolean;
  /** Whether the page is as narrow as a phone. */
  phone: boolean;
  overlay: Overlay | null;
  /** Whether first run fills the window. */
  setup: boolean;
}

const narrowness = matchMedia("(max-width: 1000px)");
const phoneWidth = matchMedia("(max-width: 600px)");

export const useView = create<View>()(
  persist(
    (): View => ({
      computer: LOCAL,
      session: null,
      folder: null,
      worktree: false,
      added: {},
      target: null,
      pane: null,
      sidebar: !narrowness.matches,
      narrow: narrowness.matches,
      phone: phoneWidth.matches,
      overlay: null,
      setup: false,
    }),
    { name: "view", partialize: ({ computer, session, folder, added }) => ({ computer, session, folder, added }) },
  ),
);

narrowness.addEventListener("change", ({ matches: narrow }) => {
  useView.setState(({ pane }) => ({ narrow, sidebar: !narrow, pane: narrow ? null : pane }));
});

phoneWidth.addEventListener("change", ({ matches: phone }) => useView.setState({ phone }));

/** Whether a drawer lies over the conversation. */
export function isCovered({ narrow, sidebar, pane, session }: View): boolean {
  return narrow && (sidebar || (pane !== null && session !== null));
}

/** Whether that session of that computer is on screen. Null stands for a new one. */
export function isShown(computer: string, session: string | null): boolean {
  const view = useView.getState();
  return view.computer === computer && view.session === session;
}

/** The session on screen, if it is one of that computer's. */
export function useShownSession(computer: string): string | null {
  return useView((view) => (view.computer === computer ? view.session : null));
}

/** A folder is a path on one computer, so it does not go along to another. */
function moveTo(computer: string): Partial<View> {
  return computer === useView.getState().computer ? {} : { computer, folder: null, worktree: false };
}

export function openSession(
  session: string,
  target: number | null = null,
  computer = useView.getState().computer,
): void {
  useView.setState({ ...moveTo(computer), session, target, overlay: null });
  closeDrawers();
}

export function newSession(folder = useView.getState().folder, worktree = false): void {
  useView.setState({ session: null, folder, worktree, target: null, overlay: null });
  closeDrawers();
}

/** Without a folder, the new session works in that computer's latest project. */
export function newSessionOn(computer: string, folder?: string): void {
  useView.setState({ ...moveTo(computer), session: null, ...(folder && { folder }) });
  newSession();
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

/** A dialog that is opened from another stays on that one's computer. */
export function showOverlay(overlay: Overlay): void {
  useView.setState((view) => ({ overlay: { ...overlay, computer: overlay.computer ?? view.overlay?.computer } }));
}

export function closeOverlay(): void {
  useView.setState({ overlay: null });
}

export function openSettings(section?: string, computer?: string): void {
  showOverlay({ type: "settings", section, computer });
}

export function showSetup(setup: boolean): void {
  useView.setState({ setup, overlay: null });
}
