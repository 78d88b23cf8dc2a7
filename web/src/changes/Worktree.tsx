// The end of a worktree's life: merging its branch, and removing it.

import type { SessionInfo } from "@horon/sdk";
import { ChevronDown, GitMerge, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useActions } from "../state/actions.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Losses } from "../ui/Losses.tsx";
import { Menu, MenuItem } from "../ui/Menu.tsx";
import { notify } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";
import { useAttempt } from "../ui/useAttempt.ts";
import { CommitDialog } from "./Commit.tsx";

type Step = "merge" | "commit" | "remove";

interface StepProps {
  session: SessionInfo;
  branch: string;
  go: (step?: Step) => void;
}

export function WorktreeMenu({ session, branch }: Omit<StepProps, "go">): ReactNode {
  const [step, go] = useState<Step>();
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
  return (
    <>
      <Menu trigger={trigger} align="end">
        {actions.map(({ title, icon, run }) => (
          <MenuItem key={title} icon={icon} onSelect={run}>
            {title}
          </MenuItem>
        ))}
      </Menu>
      {step === "merge" && <Merge {...{ session, branch, go }} />}
      {step === "commit" && <CommitDialog session={session} onClose={() => go("merge")} />}
      {step === "remove" && <Remove {...{ session, branch, go }} />}
    </>
  );
}

function Merge({ session, branch, go }: StepProps): ReactNode {
  const { call } = useConnection();
  const base = useCall("git.status", { cwd: session.cwd }).data?.base ?? "its base";
  const diff = useCall("git.diff", { cwd: session.cwd });
  const uncommitted = diff.data?.files.length ?? 0;
  const { busy, error, run } = useAttempt();
  const merge = () =>
    run(async () => {
      const { commit } = await call("worktree.merge", { session: session.id });
      go();
      notify(`Merged into ${base} as ${commit.slice(0, 7)}.`);
    });
  const footer = (
    <Button variant="primary" disabled={busy || !diff.data} onClick={uncommitted ? () => go("commit") : merge}>
      {uncommitted ? "Commit first…" : "Merge"}
    </Button>
  );
  return (
    <Dialog title={`Merge into ${base}?`} onClose={() => go()} cancel="Cancel" footer={footer}>
      <p>
        The commits on <strong>{branch}</strong> go into <strong>{base}</strong>. If they conflict, nothing is changed.
      </p>
      {uncommitted > 0 && <p>The changes to {count(uncommitted, "file")} are not committed yet.</p>}
      {diff.error && <Failure title="The changes could not be read" error={diff.error} onRetry={diff.reload} />}
      {error !== undefined && <Failure title="It was not merged" error={error} />}
    </Dialog>
  );
}

function Remove({ session, branch, go }: StepProps): ReactNode {
  const { call } = useConnection();
  const { data, error, reload } = useCall("worktree.losses", { session: session.id });
  const { losses = [], jobs = [], digest } = data ?? {};
  const force = losses.length > 0;
  const remove = async () => {
    await call("worktree.remove", { session: session.id, force, shown: digest });
    notify(`Removed the worktree and ${branch}.`);
  };
  return (
    <Confirm
      title="Remove this worktree?"
      size="medium"
      action={force ? "Remove and lose the work" : "Remove"}
      failureTitle="It was not removed"
      danger
      disabled={!data}
      onConfirm={remove}
      onClose={() => go()}
    >
      <p>
        Its folder and the branch <strong>{branch}</strong> are deleted. The conversation stays, but it cannot go on,
        and neither can its forks.
      </p>
      {error && <Failure title="Its work could not be checked" error={error} onRetry={reload} />}
      {force && <Losses title="Work would be lost" losses={losses} />}
      {jobs.length > 0 && (
        <Losses title="This is stopped" losses={[{ summary: count(jobs.length, "running job"), items: jobs }]} />
      )}
    </Confirm>
  );
}
