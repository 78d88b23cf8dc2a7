// The sidebar's order. Places do not change as sessions work, so that a glance finds each where it was.

import type { SessionInfo } from "@horon/sdk";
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
      sessions: sessions.filter(({ project }) => project === path).sort((a, b) => b.created - a.created),
    }))
    .sort((a, b) => a.name.localeCompare(b.name));
}
