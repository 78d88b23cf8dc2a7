// The working tree against its last commit or its base branch, so that what people changed shows too.

import type { DiffBase, GitStatus, SessionInfo } from "@horon/sdk";
import { Check, FolderGit2, RefreshCw } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { type Query, useQuery } from "../state/client.ts";
import { raise, useRevisions } from "../state/revisions.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Empty } from "../ui/states.tsx";
import { CommitButton } from "./Commit.tsx";
import { FileList, Total } from "./FileList.tsx";
import { fromGit, unfolded } from "./grouping.ts";

const refresh = () => raise("files");

interface GitChangesProps {
  session: SessionInfo;
  status: Query<GitStatus>;
  against: DiffBase;
}

export function GitChanges({ session, status, against }: GitChangesProps): ReactNode {
  const { cwd } = session;
  const revision = useRevisions(({ files }) => files);
  const diff = useQuery("git.diff", status.data?.root ? { cwd, against } : null, revision);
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
