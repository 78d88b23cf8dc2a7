// Removes a worktree, once all that goes with it has been shown.

import type { Loss } from "@horon/sdk";
import type { ReactNode } from "react";
import { useCall, useConnection } from "../state/connection.ts";
import { useView } from "../state/view.ts";
import { count } from "../text/format.ts";
import { Confirm } from "../ui/Confirm.tsx";
import { Losses } from "../ui/Losses.tsx";
import { notify } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";
import type { WorktreeName } from "./standing.ts";

export function stopped(jobs: string[]): Loss[] {
  const summary = count(jobs.length, "running job or terminal", "running jobs and terminals");
  return jobs.length > 0 ? [{ summary, items: jobs }] : [];
}

export function RemoveWorktree({ cwd, branch, onClose }: WorktreeName & { onClose: () => void }): ReactNode {
  const { call } = useConnection();
  // New losses appear only after a refusal, so that the button never comes to mean more than the person has read.
  const { data, error, reload } = useCall("worktree.losses", { cwd, branch }, { refetchOnWindowFocus: false });
  const { losses = [], jobs = [], digest } = data ?? {};
  const force = losses.length > 0;
  const remove = async () => {
    await call("worktree.remove", { cwd, branch, force, shown: digest });
    // A new session may have been planned for its folder, whose name ends in the branch's id.
    if (useView.getState().folder?.includes(branch.replace("horon/", "-"))) useView.setState({ folder: cwd });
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
      onClose={onClose}
    >
      <p>
        Its folder and the branch <strong>{branch}</strong> are deleted. The sessions that worked in it can still be
        read, but cannot go on.
      </p>
      {error && <Failure title="Its work could not be checked" error={error} onRetry={reload} />}
      {force && <Losses title="Work would be lost" losses={losses} />}
      {jobs.length > 0 && <Losses title="This is stopped" losses={stopped(jobs)} />}
    </Confirm>
  );
}
