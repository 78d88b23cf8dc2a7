// One changed file's row, which unfolds to its diffs, and a diff that takes comments.

import type { FileDiff, SessionInfo } from "@horon/sdk";
import { ChevronRight, MessageSquare } from "lucide-react";
import { type ComponentProps, type ReactNode, useCallback, useId } from "react";
import { useShallow } from "zustand/react/shallow";
import { Diff, DiffStat } from "../code/Diff.tsx";
import { type DiffLine, firstChange } from "../code/patch.ts";
import { ViewButton } from "../files/ViewButton.tsx";
import { useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, relativeTo } from "../text/paths.ts";
import { EditorButton } from "../ui/EditorButton.tsx";
import { CommentBox, startComment } from "./Comments.tsx";
import { isIn, placeOf } from "./review.ts";
import { useUnsent } from "./unsent.ts";

export const BADGES: Record<string, string | undefined> = { added: "New", deleted: "Deleted", undone: "Undone" };

type Folders = Pick<SessionInfo, "cwd" | "project">;

export function shownPath({ cwd, project }: Folders, path: string): string {
  return revealHidden(relativeTo(project, relativeTo(cwd, path)));
}

interface FileRowProps {
  session: Folders & { id: string };
  path: string;
  outcome: string;
  badge?: string;
  stat: Pick<FileDiff, "added" | "removed">;
  /** The diffs whose comments count as this file's. */
  diffIds: string[];
  /** The editor opens at its first change. */
  patch?: string | null;
  exists: boolean;
  open: boolean;
  onToggle: () => void;
  actions?: ReactNode;
  children: ReactNode;
}

export function FileRow(props: FileRowProps): ReactNode {
  const { session, path, outcome, badge, stat, diffIds, patch, exists, open, onToggle, actions, children } = props;
  const comments = useUnsent(
    useConnection().keyOf(session.id),
    ({ comments }) => comments.filter(({ place, text }) => text && diffIds.some((id) => isIn(id, place))).length,
  );
  const shown = shownPath(session, path);
  const name = baseName(shown);
  const line = () => firstChange(patch);
  return (
    <div className="changed-file" data-outcome={outcome}>
      <div className="changed-file-head">
        <button type="button" aria-expanded={open} title={revealHidden(path)} onClick={onToggle}>
          <ChevronRight className="chevron" />
          <span className="changed-file-path">
            <span className="faint truncate">{shown.slice(0, -name.length)}</span>
            <span className="truncate">{name}</span>
          </span>
          {badge && <span className="badge">{badge}</span>}
        </button>
        {exists && (
          <span className="changed-file-open">
            <ViewButton path={path} line={line} />
            <EditorButton path={path} line={line} title={`Open ${name} in the editor`} />
          </span>
        )}
        {comments > 0 && (
          <span className="changed-file-comments" role="img" aria-label={count(comments, "comment")}>
            <MessageSquare />
            {comments}
          </span>
        )}
        <DiffStat {...stat} />
        {actions}
      </div>
      {open && children}
    </div>
  );
}

interface CommentedDiffProps extends Pick<ComponentProps<typeof Diff>, "diff" | "above"> {
  session: string;
  /** Names this diff among all that the pane can show. */
  id: string;
}

export function CommentedDiff({ session: sessionId, id, diff, above }: CommentedDiffProps): ReactNode {
  const session = useConnection().keyOf(sessionId);
  // A file that is partly staged can show one line twice.
  const view = useId();
  // Only the places are watched, so that typing in a comment does not draw the diff again.
  const places = useUnsent(
    session,
    useShallow(({ comments }) => comments.map(({ place }) => place).filter((place) => isIn(id, place))),
  );
  const comment = useCallback(
    (line: DiffLine) => startComment(session, view, { place: placeOf(id, line), path: diff.path, line, text: "" }),
    [session, view, id, diff.path],
  );
  const below = useCallback(
    (line: DiffLine) =>
      places.includes(placeOf(id, line)) && <CommentBox session={session} view={view} place={placeOf(id, line)} />,
    [session, view, id, places],
  );
  return <Diff diff={diff} onComment={comment} below={below} above={above} />;
}
