// Merges a worktree into its base, and leads past what stands in the way: uncommitted work, or conflicts.

import type { SessionInfo, WorktreeInfo } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { CommitDialog } from "../commit/CommitDialog.tsx";
import { useCall, useConnection } from "../state/connection.ts";
import { openSession, showPane } from "../state/view.ts";
import { count, nameSome } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { codeOf, notify, reportFailure } from "../ui/notices.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { baseOf, sessionIn, type WorktreeName } from "./standing.ts";

interface MergeProps extends WorktreeName {
  /** The session in which to commit and to resolve conflicts, if the person came from one. */
  session?: SessionInfo;
  onClose: () => void;
}

export function MergeWorktree({ cwd, branch, session, onClose }: MergeProps): ReactNode {
  const connection = useConnection();
  const { call } = connection;
  const listed = useCall("worktree.list", { cwd, branch });
  const worktree = listed.data?.worktrees[0];
  const base = worktree ? baseOf(worktree) : "its base";
  const [committing, setCommitting] = useState<SessionInfo>();
  const { busy, error, run } = useTask();
  if (committing) return <CommitDialog session={committing} onClose={() => setCommitting(undefined)} />;

  const merge = (skip_hooks: boolean) =>
    run(async () => {
      const { commit, unchanged, warning } = await call("worktree.merge", { cwd, branch, skip_hooks });
      onClose();
      notify(unchanged ? `Nothing was merged: ${base} has it all.` : `Merged into ${base} as ${commit.slice(0, 7)}.`);
      if (warning) reportFailure(warning);
    });
  const workIn = async (worktree: WorktreeInfo) => session ?? (await sessionIn(connection, worktree));
  const commit = (worktree: WorktreeInfo) => run(async () => setCommitting(await workIn(worktree)));
  const resolve = (worktree: WorktreeInfo) =>
    run(async () => {
      if (!worktree.unfinished) {
        const { result } = await call("git.merge", { cwd: worktree.folder ?? "", branch: worktree.base ?? "" });
        // The person's own merge driver may settle what looked like a conflict.
        if (result === "merged" || result === "unchanged") return;
      }
      const { id } = await workIn(worktree);
      onClose();
      openSession(id, null, connection.id);
      showPane("changes");
    });

  const isReady = worktree && worktree.ahead > 0 && !worktree.uncommitted && !worktree.unfinished;
  const footer = (
    <Button variant="primary" disabled={busy || !isReady || worktree.conflicts.length > 0} onClick={() => merge(false)}>
      Merge
    </Button>
  );
  return (
    <Dialog title={`Merge into ${base}?`} onClose={onClose} cancel="Cancel" footer={footer}>
      {!listed.data && <Awaited what="The worktree" error={listed.error} reload={listed.reload} />}
      {listed.data && !worktree && <p>This worktree has been removed.</p>}
      {worktree && <MergePreview worktree={worktree} busy={busy} onCommit={commit} onResolve={resolve} />}
      {error !== undefined && (
        <Failure title="It was not merged" error={error}>
          {codeOf(error) === "hook" && <Button onClick={() => merge(true)}>Merge without hooks</Button>}
        </Failure>
      )}
    </Dialog>
  );
}

interface MergePreviewProps {
  worktree: WorktreeInfo;
  busy: boolean;
  onCommit: (worktree: WorktreeInfo) => void;
  onResolve: (worktree: WorktreeInfo) => void;
}

/** What merging would do, or what has to happen first. */
function MergePreview({ worktree, busy, onCommit, onResolve }: MergePreviewProps): ReactNode {
  const { branch, folder, ahead, uncommitted, conflicts, unfinished, problem } = worktree;
  const base = baseOf(worktree);
  const step = (text: string, label: string, take: MergePreviewProps["onCommit"]) => (
    <>
      <p>{text}</p>
      <div>
        <Button key={label} disabled={busy} onClick={() => take(worktree)}>
          {label}
        </Button>
      </div>
    </>
  );
  if (problem) return <Failure title="The worktree could not be read" error={problem} />;
  if (worktree.base === null) return <p>The branch that {branch} was made from is gone. Merge it with git.</p>;
  if (unfinished) return step(`Git is in the middle of ${unfinished} there.`, "Finish it in Changes", onResolve);
  if (uncommitted > 0) {
    return step(`The changes to ${count(uncommitted, "file")} are not committed yet.`, "Commit first…", onCommit);
  }
  if (conflicts.length > 0) {
    const cause = `The worktree and ${base} conflict in ${nameSome(conflicts.map(revealHidden), 5)}.`;
    if (folder === null) return <p>{cause} Its folder is gone, so merge the branch with git.</p>;
    const plan = `Bring ${base} into the worktree, resolve the conflicts there or have the agent do it, and merge again.`;
    return step(`${cause} ${plan} Until then ${base} stays as it is.`, "Resolve in the worktree", onResolve);
  }
  if (ahead === 0) return <p>There is nothing to merge: the worktree has no commit that {base} lacks.</p>;
  return (
    <p>
      {count(ahead, "commit")} on <strong>{branch}</strong> {ahead === 1 ? "goes" : "go"} into <strong>{base}</strong>.
      The worktree stays until you remove it.
    </p>
  );
}
