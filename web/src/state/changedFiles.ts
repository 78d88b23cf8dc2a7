// Brings the answer of `git.changes` up to date by asking only about the paths that are known to have changed.

import type { Client, Event, FileDiff, FilePatch, GitChanges, GitFile, Methods, ToolView } from "@horon/sdk";

/** With more paths than this, looking at everything is about as quick. */
const MOST_PATHS = 100;
/** The most paths that `git.patch` takes. */
export const MOST_PATCHES = 20;
/** A change to one of these can change what git says of any other file. */
const GITS_OWN = /[/\\]\.git(ignore|attributes|modules)?($|[/\\])/;

/** The patches that came with each client's latest update. */
const latest = new WeakMap<Client, FilePatch[]>();

export function knownPatch(client: Client, { path, fingerprint }: GitFile): FilePatch | undefined {
  return latest.get(client)?.find(({ file }) => file.path === path && file.fingerprint === fingerprint);
}

export function diffsOf(view: ToolView | null | undefined): FileDiff[] | undefined {
  return view?.type === "edit" ? [view.diff] : view?.type === "patch" ? view.diffs : undefined;
}

/** The files that an event says were written, if nothing else can have changed with them. */
export function pathsOf(event: Event): string[] | undefined {
  const diffs = event.type === "tool_finished" ? diffsOf(event.view) : undefined;
  const paths = event.type === "files_restored" ? event.paths : diffs?.map(({ path }) => path);
  return paths && isSmallChange(paths) ? paths : undefined;
}

/** Whether the paths are few, and git says the same of all other files as before. */
function isSmallChange(paths: string[]): boolean {
  return paths.length > 0 && paths.length <= MOST_PATHS && !paths.some((path) => GITS_OWN.test(path));
}

/** Whether one of the paths is above or below a listed file. Git drops a file for a folder of its name, and the reverse. */
function displaces(files: GitFile[], paths: string[]): boolean {
  const isAbove = (folder: string, path: string) => path.startsWith(folder) && /[/\\]/.test(path.charAt(folder.length));
  return files.some((file) => paths.some((path) => isAbove(path, file.path) || isAbove(file.path, path)));
}

export async function updateChanges(
  client: Client,
  params: Methods["git.changes"]["params"],
  known: GitChanges,
  paths: string[],
): Promise<GitChanges> {
  const isEnough = known.unlisted === 0 && isSmallChange(paths) && !displaces(known.files, paths);
  if (!isEnough) return client.call("git.changes", params);
  // Git takes as long to list a few files as to give their patches, so one request does for both.
  const patches =
    paths.length > MOST_PATCHES ? undefined : (await client.call("git.patch", { ...params, paths })).patches;
  latest.set(client, patches ?? []);
  const files = patches?.map(({ file }) => file) ?? (await client.call("git.changes", { ...params, paths })).files;
  const replaced = new Set([...paths, ...files.map(({ path }) => path)]);
  const merged = [...known.files.filter(({ path }) => !replaced.has(path)), ...files];
  return { files: merged.sort(byPath), unlisted: 0 };
}

/** In git's order, which is the same on every system. */
function byPath(one: GitFile, other: GitFile): number {
  const a = one.path.replaceAll("\\", "/");
  const b = other.path.replaceAll("\\", "/");
  return Number(a > b) - Number(a < b);
}
