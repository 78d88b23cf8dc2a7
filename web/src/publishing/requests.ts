// The palette's way to push or to open a pull request. It opens the Changes pane, whose strip takes the request up.

import { GitPullRequestArrow, Upload } from "lucide-react";
import { create } from "zustand";
import type { Action } from "../state/actions.ts";
import { showPane } from "../state/view.ts";

export type Step = "push" | "pr";

export const useRequest = create<Step | null>(() => null);

function request(step: Step): void {
  useRequest.setState(step, true);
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
