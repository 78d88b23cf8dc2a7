// The Changes pane's menu for the worktree that a session works in.

import type { SessionInfo } from "@horon/sdk";
import { ChevronDown, GitBranch, GitMerge, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useActions } from "../state/actions.ts";
import { showOverlay } from "../state/view.ts";
import { Button } from "../ui/Button.tsx";
import { Menu, MenuItem, MenuSeparator } from "../ui/Menu.tsx";
import { MergeWorktree } from "./MergeWorktree.tsx";
import { RemoveWorktree } from "./RemoveWorktree.tsx";

export function WorktreeMenu({ session, branch }: { session: SessionInfo; branch: string }): ReactNode {
  const [step, go] = useState<"merge" | "remove">();
  const actions = [
    { title: "Merge the worktree…", icon: GitMerge, run: () => go("merge") },
    { title: "Remove the worktree…", icon: Trash2, run: () => go("remove") },
  ];
  useActions(actions);
  const trigger = (
    <Button small variant="ghost" title={branch}>
      Worktree
      <ChevronDown className="faint" />
    </Button>
  );
  const dialog = { cwd: session.project, branch, onClose: () => go(undefined) };
  return (
    <>
      <Menu trigger={trigger} align="end">
        {actions.map(({ title, icon, run }) => (
          <MenuItem key={title} icon={icon} onSelect={run}>
            {title}
          </MenuItem>
        ))}
        <MenuSeparator />
        <MenuItem icon={GitBranch} onSelect={() => showOverlay({ type: "worktrees", project: session.project })}>
          All worktrees…
        </MenuItem>
      </Menu>
      {step === "merge" && <MergeWorktree {...dialog} session={session} />}
      {step === "remove" && <RemoveWorktree {...dialog} />}
    </>
  );
}
