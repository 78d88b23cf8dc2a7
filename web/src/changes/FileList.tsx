// Changed files, each of which unfolds to its diffs and their comments.

import type { SessionInfo } from "@horon/sdk";
import { ChevronRight, MessageSquare } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { Diff, DiffStat } from "../code/Diff.tsx";
import { type DiffLine, parsePatch } from "../code/patch.ts";
import { useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, relativeTo } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { EditorButton } from "../ui/EditorButton.tsx";
import { CommentBox, startComment } from "./Comments.tsx";
import { type ChangedFile, outcomeOf, type Revision, totalOf } from "./grouping.ts";
import { isIn, placeOf } from "./review.ts";
import { useUnsent } from "./unsent.ts";

const FILES_AT_ONCE = 100;
const BADGES = { added: "New", deleted: "Deleted", undone: "Undone", modified: null };

export function Total({ files, children }: { files: ChangedFile[]; children?: ReactNode }): ReactNode {
  const total = totalOf(files);
  return (
    <p className="changes-total" aria-live="polite">
      <strong>{count(total.files, "file")}</strong>
      <DiffStat {...total} />
      <span className="faint truncate">{children}</span>
    </p>
  );
}

interface FileListProps {
  session: SessionInfo;
  files: ChangedFile[];
  unfolded: Set<ChangedFile>;
  /** How many are listed before the person asks for more. */
  atFirst?: number;
}

export function FileList({ session, files, unfolded, atFirst = FILES_AT_ONCE }: FileListProps): ReactNode {
  const [limit, setLimit] = useState(atFirst);
  return (
    <div>
      {files.slice(0, limit).map((file) => (
        <File key={file.path} session={session} file={file} unfolded={unfolded.has(file)} />
      ))}
      {files.length > limit && (
        <div className="pane-inset">
          <Button small onClick={() => setLimit(limit * 3)}>
            Show more ({count(files.length - limit, "file")} left)
          </Button>
        </div>
      )}
    </div>
  );
}

function File({ session, file, unfolded }: { session: SessionInfo; file: ChangedFile; unfolded: boolean }): ReactNode {
  const { path, revisions } = file;
  const [open, setOpen] = useState(unfolded);
  const key = useConnection().keyOf(session.id);
  const comments = useUnsent(
    key,
    ({ comments }) => comments.filter(({ place, text }) => text && revisions.some(({ id }) => isIn(id, place))).length,
  );
  const shown = revealHidden(relativeTo(session.project, relativeTo(session.cwd, path)));
  const name = baseName(shown);
  const outcome = outcomeOf(file);
  const exists = outcome === "undone" ? revisions[0]?.diff.change !== "added" : outcome !== "deleted";
  return (
    <div className="changed-file" data-outcome={outcome}>
      <div className="changed-file-head">
        <button type="button" aria-expanded={open} title={path} onClick={() => setOpen(!open)}>
          <ChevronRight className="chevron" />
          <span className="changed-file-path">
            <span className="faint truncate">{shown.slice(0, -name.length)}</span>
            <span className="truncate">{name}</span>
          </span>
          {BADGES[outcome] && <span className="badge">{BADGES[outcome]}</span>}
          <span className="spacer" />
          {comments > 0 && (
            <span className="changed-file-comments" role="img" aria-label={count(comments, "comment")}>
              <MessageSquare />
              {comments}
            </span>
          )}
          <DiffStat {...totalOf([file])} />
        </button>
        <EditorButton
          path={path}
          line={() => firstChange(file)}
          title={`Open ${name} in the editor`}
          disabled={!exists}
        />
      </div>
      {open &&
        revisions.map((revision, index) => (
          <div key={revision.id} className="revision" data-undone={revision.undone}>
            {(revisions.length > 1 || revision.command) && (
              <p className="revision-head truncate">
                {revisions.length > 1 && `${index + 1} of ${revisions.length} · `}
                {revision.command ? <code>{revealHidden(revision.command)}</code> : "edit"}
              </p>
            )}
            <CommentedDiff session={key} revision={revision} />
          </div>
        ))}
    </div>
  );
}

function CommentedDiff({ session, revision: { id, diff } }: { session: string; revision: Revision }): ReactNode {
  // Only the places are watched, so that typing in a comment does not draw the diff again.
  const places = useUnsent(
    session,
    useShallow(({ comments }) => comments.map(({ place }) => place).filter((place) => isIn(id, place))),
  );
  const comment = useCallback(
    (line: DiffLine) => startComment(session, { place: placeOf(id, line), path: diff.path, line, text: "" }),
    [session, id, diff.path],
  );
  const below = useCallback(
    (line: DiffLine) =>
      places.includes(placeOf(id, line)) && <CommentBox session={session} place={placeOf(id, line)} />,
    [session, id, places],
  );
  return <Diff diff={diff} onComment={comment} below={below} />;
}

function firstChange({ revisions }: ChangedFile): number | undefined {
  const lines = parsePatch(revisions.findLast(({ undone }) => !undone)?.diff.patch ?? "")[0]?.lines ?? [];
  const from = lines.findIndex(({ kind }) => kind !== "context");
  return lines.slice(from).find(({ after }) => after !== null)?.after ?? undefined;
}
