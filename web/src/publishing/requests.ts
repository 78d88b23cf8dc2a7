// The palette's way to push or to open a pull request. It opens the Changes pane, whose strip takes the request up.

import { GitPullRequestArrow, Upload } from "lucide-react";
import { create } from "zustand";
import type { Action } from "../state/actions.ts";
import { showPane, useView } from "../state/view.ts";

export type Step = "push" | "pr";

export const useRequest = create<{ step: Step; session: string | null } | null>(() => null);

/** What is asked for in this session, and not yet taken up. */
export function useRequested(session: string): Step | undefined {
  return useRequest((request) => (request?.session === session ? request.step : undefined));
}

function request(step: Step): void {
  useRequest.setState({ step, session: useView.getState().session }, true);
  showPane("changes");
}

export const PUBLISH_ACTIONS: Action[] = [
  { title: "Push…", icon: Upload, command: "push", run: () => request("push") },
  {
    title: "Pull request…",
    icon: GitPullRequestArrow,
    command: "pr",
    keywords: "checks GitHub",
    run: () => request("pr"),
  },
];
