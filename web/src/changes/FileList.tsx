// The files that restore points have changed, each of which unfolds to its diffs and their comments.

import type { SessionInfo } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { DiffStat } from "../code/Diff.tsx";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { BADGES, CommentedDiff, FileRow } from "./FileRow.tsx";
import { type ChangedFile, outcomeOf, REVISIONS_AT_FIRST, type Totals, totalOf } from "./grouping.ts";

const FILES_AT_FIRST = 30;

export function Total({ total, children }: { total: Totals; children?: ReactNode }): ReactNode {
  return (
    <p className="changes-total" aria-live="polite">
      <strong>{count(total.files, "file")}</strong>
      <DiffStat {...total} />
      <span className="faint truncate">{children}</span>
    </p>
  );
}

export function MoreFiles({ left, onClick }: { left: number; onClick: () => void }): ReactNode {
  if (left <= 0) return null;
  return (
    <div className="pane-inset">
      <Button small onClick={onClick}>
        Show more ({count(left, "file")} left)
      </Button>
    </div>
  );
}

interface FileListProps {
  session: SessionInfo;
  files: ChangedFile[];
  unfolded: Set<ChangedFile>;
}

export function FileList({ session, files, unfolded }: FileListProps): ReactNode {
  const [limit, setLimit] = useState(FILES_AT_FIRST);
  return (
    <div>
      {files.slice(0, limit).map((file) => (
        <File key={file.path} session={session} file={file} unfolded={unfolded.has(file)} />
      ))}
      <MoreFiles left={files.length - limit} onClick={() => setLimit(limit * 3)} />
    </div>
  );
}

function File({ session, file, unfolded }: { session: SessionInfo; file: ChangedFile; unfolded: boolean }): ReactNode {
  const { path, revisions } = file;
  const [open, setOpen] = useState(unfolded);
  const [showsAll, setShowsAll] = useState(false);
  const outcome = outcomeOf(file);
  const hidden = showsAll ? 0 : Math.max(0, revisions.length - REVISIONS_AT_FIRST);
  return (
    <FileRow
      {...{ session, path, outcome, open }}
      badge={BADGES[outcome]}
      stat={totalOf([file])}
      diffIds={revisions.map(({ id }) => id)}
      patch={revisions.findLast(({ undone }) => !undone)?.diff.patch}
      exists={outcome === "undone" ? revisions[0]?.diff.change !== "added" : outcome !== "deleted"}
      onToggle={() => setOpen(!open)}
    >
      {hidden > 0 && (
        <div className="changes-line">
          <Button small variant="ghost" onClick={() => setShowsAll(true)}>
            Show {count(hidden, "earlier diff")}
          </Button>
        </div>
      )}
      {revisions.slice(hidden).map(({ id, diff, undone, command, isRevert }, index) => (
        <div key={id} className="revision" data-undone={undone}>
          {(revisions.length > 1 || command) && (
            <p className="revision-head truncate">
              {revisions.length > 1 && `${hidden + index + 1} of ${revisions.length} · `}
              {command ? <code>{revealHidden(command)}</code> : isRevert ? "your revert" : "edit"}
            </p>
          )}
          <CommentedDiff session={session.id} id={id} diff={diff} />
        </div>
      ))}
    </FileRow>
  );
}
