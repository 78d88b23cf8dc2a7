// The folders that the open session may use beside its project. Those for a session that does not exist yet are kept in
// the window, and go to that one session only.

import type { Folder } from "@horon/sdk";
import { useConnection } from "../state/connection.ts";
import { useSession } from "../state/sessions.ts";
import { showOverlay, useView } from "../state/view.ts";

export function useFolders(): Folder[] {
  const { session, folder, added } = useView();
  const { keyOf } = useConnection();
  const saved = useSession(session)?.settings.folders;
  return (session === null ? added[keyOf(folder ?? "")] : saved) ?? [];
}

/** Sets the folders that the next session in a folder will get. `key` is that folder's, from the connection. */
export function planFolders(key: string, folders: Folder[]): void {
  useView.setState(({ added: { [key]: _before, ...added } }) => ({
    added: folders.length > 0 ? { ...added, [key]: folders } : added,
  }));
}

/** Folders are added to a project, so that comes first. */
export function showFolders(): void {
  const { session, folder } = useView.getState();
  showOverlay({ type: session === null && folder === null ? "folder" : "folders" });
}
