// Which file and which folders each session has open in the Files pane, and the way to open one from anywhere.

import { create } from "zustand";
import { showPane, useView } from "../state/view.ts";

/** A request to show a file. Each is a new object, so asking for the same line again scrolls there again. */
export interface OpenFile {
  /** Absolute. */
  path: string;
  /** The first and last line to mark. */
  line?: number;
  end?: number;
}

export interface Browsing {
  file?: OpenFile;
  /** By path, whether a folder is unfolded. */
  folders: Record<string, boolean>;
  /** What is to take the focus, until it has: the open file or else the tree, or the field that finds a file. */
  focus?: "content" | "search";
}

const UNTOUCHED: Browsing = { folders: {} };
const useStore = create<Record<string, Browsing>>(() => ({}));
const keyOf = ({ computer, session }: { computer: string; session: string | null }) => `${computer} ${session}`;

/** The state of the session on screen. */
export function useBrowsing(): Browsing {
  const key = useView(keyOf);
  return useStore((all) => all[key] ?? UNTOUCHED);
}

export function changeBrowsing(change: (before: Browsing) => Partial<Browsing>): void {
  const key = keyOf(useView.getState());
  useStore.setState(({ [key]: before = UNTOUCHED }) => ({ [key]: { ...before, ...change(before) } }));
}

/** Shows a file of the session on screen, given by its absolute path, with the lines from `line` to `end` marked. */
export function openFile(path: string, line?: number, end?: number): void {
  const above = [...path.matchAll(/[/\\]/g)].map(({ index }) => [path.slice(0, index || 1), true]);
  changeBrowsing(({ folders }) => ({
    file: { path, line, end },
    focus: "content",
    folders: { ...folders, ...Object.fromEntries(above) },
  }));
  showPane("files");
}

export function closeFile(): void {
  changeBrowsing(() => ({ file: undefined, focus: "content" }));
}

export function goToFile(): void {
  showPane("files");
  changeBrowsing(() => ({ focus: "search" }));
}

// The pane takes the focus when it is opened, but not from its tabs, nor from the composer of the next session.
useView.subscribe(({ pane }, before) => {
  const opens = pane === "files" && before.pane !== pane && !document.activeElement?.matches(".tab");
  if (opens) changeBrowsing(() => ({ focus: "content" }));
});
