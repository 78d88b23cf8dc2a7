// Brings the answer of `git.changes` up to date by asking only about the paths that are known to have changed.

import type { Client, Event, GitChanges, Methods } from "@horon/sdk";

/** With more paths than this, looking at everything is about as quick. */
const MOST_PATHS = 100;
/** A change to one of these can change what git says of any other file. */
const GITS_OWN = /[/\\]\.git(ignore|attributes|modules)?($|[/\\])/;

/** The files that an event says were written, if nothing else can have changed with them. */
export function pathsOf(event: Event): string[] | undefined {
  const view = event.type === "tool_finished" ? event.view : undefined;
  const diffs = view?.type === "edit" ? [view.diff] : view?.type === "patch" ? view.diffs : undefined;
  const paths = event.type === "files_restored" ? event.paths : diffs?.map(({ path }) => path);
  return paths && isLocal(paths) ? paths : undefined;
}

function isLocal(paths: string[]): boolean {
  return paths.length > 0 && paths.length <= MOST_PATHS && !paths.some((path) => GITS_OWN.test(path));
}

export async function updateChanges(
  client: Client,
  params: Methods["git.changes"]["params"],
  known: GitChanges,
  paths: string[],
): Promise<GitChanges> {
  if (known.unlisted > 0 || !isLocal(paths)) return client.call("git.changes", params);
  const { files, unlisted } = await client.call("git.changes", { ...params, paths });
  const isAsked = (path: string) =>
    paths.some((asked) => path.startsWith(asked) && /^$|[/\\]/.test(path.charAt(asked.length)));
  const merged = [...known.files.filter(({ path }) => !isAsked(path)), ...files];
  return { files: merged.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path)), unlisted };
}
