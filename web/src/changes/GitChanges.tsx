// The working tree against its last commit or its base branch, so that what people changed shows too.

import type { DiffBase, SessionInfo } from "@horon/sdk";
import { Check, FolderGit2, RefreshCw } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { FILES, invalidate } from "../state/cache.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Empty } from "../ui/states.tsx";
import { CommitButton } from "./Commit.tsx";
import { FileList, Total } from "./FileList.tsx";
import { fromGit, unfolded } from "./grouping.ts";

export function GitChanges({ session, against }: { session: SessionInfo; against: DiffBase }): ReactNode {
  const { queries } = useConnection();
  const refresh = () => invalidate(queries, FILES);
  const status = useCall("git.status", { cwd: session.cwd });
  const diff = useCall("git.diff", status.data?.root ? { cwd: session.cwd, against } : null);
  const files = useMemo(() => fromGit(diff.data?.files ?? []), [diff.data]);
  const again = <Button onClick={refresh}>Look again</Button>;

  if (status.data?.root === null) {
    return (
      <Empty icon={FolderGit2} title="Not a git repository" actions={again}>
        Run <code>git init</code> in this folder to see here all that has changed, and to commit.
      </Empty>
    );
  }
  if (!status.data || !diff.data) {
    return <Awaited what="The changes" error={status.error ?? diff.error} reload={refresh} />;
  }
  const { base, branch } = status.data;
  const since = against === "branch" && base !== null && base !== branch ? base : null;
  if (files.length === 0) {
    return (
      <Empty icon={Check} title={since ? "Nothing new on this branch" : "Nothing to commit"} actions={again}>
        {since ? `No file has changed since it left ${since}.` : "The files match the last commit."}
      </Empty>
    );
  }
  return (
    <>
      <div className="pane-bar">
        <Total files={files}>{since && `since ${since}`}</Total>
        <IconButton small icon={RefreshCw} label="Look again" onClick={refresh} />
        <CommitButton session={session} />
      </div>
      <div className="pane-scroll">
        <FileList session={session} files={files} unfolded={unfolded(files)} />
      </div>
    </>
  );
}
