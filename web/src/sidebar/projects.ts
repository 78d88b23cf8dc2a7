// The sidebar's order. Places do not change as sessions work, so that a glance finds each where it was.

import type { SessionInfo } from "@horon/sdk";
import { attemptOf } from "../attempts/tags.ts";
import { baseName } from "../text/paths.ts";

export interface Project {
  path: string;
  /** Its folder's name, with the parent's where two have the same. */
  name: string;
  /** The newest first. */
  sessions: SessionInfo[];
}

export function byProject(sessions: SessionInfo[]): Project[] {
  const paths = [...new Set(sessions.map(({ project }) => project))];
  const nameOf = (path: string) => {
    const shared = paths.some((other) => other !== path && baseName(other) === baseName(path));
    return shared ? path.split(/[/\\]/).slice(-2).join("/") : baseName(path);
  };
  return paths
    .map((path) => ({
      path,
      name: nameOf(path),
      sessions: newestFirst(sessions.filter(({ project }) => project === path)),
    }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

/** The attempts at one prompt stay together and in their order, where the first of them began. */
function newestFirst(sessions: SessionInfo[]): SessionInfo[] {
  const groups = new Map<string, SessionInfo[]>();
  for (const session of sessions.toSorted((a, b) => a.created - b.created)) {
    const key = attemptOf(session)?.group ?? session.id;
    groups.set(key, [...(groups.get(key) ?? []), session]);
  }
  const numberOf = (session: SessionInfo) => attemptOf(session)?.number ?? 0;
  return [...groups.values()].reverse().flatMap((group) => group.sort((a, b) => numberOf(a) - numberOf(b)));
}
