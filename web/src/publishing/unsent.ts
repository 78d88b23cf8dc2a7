// The pull requests that the person has begun and not yet opened. They survive a restart.
// Each `session` here is the key that its connection gives it.

import { create } from "zustand";
import { persist } from "zustand/middleware";

export interface UnsentPullRequest {
  title: string;
  body: string;
  base?: string;
  draft: boolean;
}

const BLANK: UnsentPullRequest = { title: "", body: "", draft: false };

/** By session, and then by the branch's full name. */
export const useUnsentPullRequests = create<Record<string, Record<string, UnsentPullRequest>>>()(
  persist(() => ({}), { name: "pull-requests" }),
);

export function unsentOf(session: string, branch: string, all = useUnsentPullRequests.getState()): UnsentPullRequest {
  return all[session]?.[`refs/heads/${branch}`] ?? BLANK;
}

/** Null forgets it. */
export function changeUnsent(session: string, branch: string, change: Partial<UnsentPullRequest> | null): void {
  const name = `refs/heads/${branch}`;
  const { [name]: before = BLANK, ...others } = useUnsentPullRequests.getState()[session] ?? {};
  if (change) useUnsentPullRequests.setState({ [session]: { ...others, [name]: { ...before, ...change } } });
  else if (Object.keys(others).length > 0) useUnsentPullRequests.setState({ [session]: others });
  else forgetPullRequests(session);
}

export function forgetPullRequests(session: string): void {
  useUnsentPullRequests.setState(({ [session]: _, ...others }) => others, true);
}
