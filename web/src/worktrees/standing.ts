// Words how a worktree stands, and finds a session to work in it with.

import type { SessionInfo, WorktreeInfo } from "@horon/sdk";
import type { Connection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";

/** Names a worktree in a call. */
export interface WorktreeName {
  cwd: string;
  branch: string;
}

export function baseOf({ base }: WorktreeInfo): string {
  return base === null ? "its base" : revealHidden(base);
}

export function describeStanding(worktree: WorktreeInfo): string {
  const { folder, base, ahead, behind, uncommitted, conflicts, unfinished } = worktree;
  const parts = [
    base === null ? "No base branch" : `${ahead > 0 ? count(ahead, "commit") : "No commits"} to merge`,
    uncommitted > 0 && `${count(uncommitted, "file")} not committed`,
    behind > 0 && `${count(behind, "commit")} behind`,
    conflicts.length > 0 && `conflicts in ${count(conflicts.length, "file")}`,
    unfinished && `${unfinished} in progress`,
    folder === null && "its folder is gone",
  ];
  return parts.filter(Boolean).join(" · ");
}

/** The latest session there that is not archived. If there is none, it makes one. */
export async function sessionIn({ call, sessions }: Connection, worktree: WorktreeInfo): Promise<SessionInfo> {
  const session =
    worktree.sessions.find(({ archived }) => !archived) ??
    (await call("session.create", { cwd: worktree.folder ?? "" }));
  sessions.note(session);
  return session;
}
