// The folders that the open session may use beside its project. Those for a session that does not exist yet are kept in
// the window, and go to that one session only.

import type { Folder } from "@horon/sdk";
import { useSession } from "../state/sessions.ts";
import { showOverlay, useView } from "../state/view.ts";

export function useFolders(): Folder[] {
  const { session, folder, added } = useView();
  const saved = useSession(session)?.settings.folders;
  return (session === null ? added[folder ?? ""] : saved) ?? [];
}

/** Sets the folders that the next session in `cwd` will get. */
export function planFolders(cwd: string, folders: Folder[]): void {
  useView.setState(({ added: { [cwd]: _before, ...added } }) => ({
    added: folders.length > 0 ? { ...added, [cwd]: folders } : added,
  }));
}

/** Folders are added to a project, so that comes first. */
export function showFolders(): void {
  const { session, folder } = useView.getState();
  showOverlay({ type: session === null && folder === null ? "folder" : "folders" });
}
