// Changes to a list of added folders.

import type { Folder } from "@horon/sdk";

/** A folder that is listed already keeps its place, and takes the new access. */
export function withFolder(folders: Folder[], folder: Folder): Folder[] {
  const index = folders.findIndex(({ path }) => path === folder.path);
  return index < 0 ? [...folders, folder] : folders.with(index, folder);
}

export function withoutFolder(folders: Folder[], path: string): Folder[] {
  return folders.filter((folder) => folder.path !== path);
}
