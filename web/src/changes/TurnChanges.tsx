// One turn in the timeline: its prompt, its restore points, and their diffs.

import type { Point, SessionInfo } from "@horon/sdk";
import { History } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCall, useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { Failure, Spinner } from "../ui/states.tsx";
import { FileList } from "./FileList.tsx";
import type { ChangedFile } from "./grouping.ts";
import { PointRow } from "./PointRow.tsx";
import { isCutShort, isRevert, MOST_DIFFS, startOf, type Turn, titleOf } from "./points.ts";
import type { PointDiffs } from "./usePointDiffs.ts";
import { undoRevert } from "./useStaging.tsx";

/** A turn's first message is among this many records after its start. */
const OPENING_RECORDS = 6;
const POINTS_AT_FIRST = 8;

interface TurnChangesProps {
  session: SessionInfo;
  turn: Turn;
  /** All the session's points. */
  all: Point[];
  /** The point whose diffs alone are shown, if it is one of this turn. */
  selected?: Point;
  /** The points whose diffs `files` are. */
  compared: Point[];
  files: ChangedFile[];
  unfolded: Set<ChangedFile>;
  diffs: PointDiffs;
  onSelect: (point?: number) => void;
  onRestore: (point: number) => void;
}

export function TurnChanges(props: TurnChangesProps): ReactNode {
  const { session, turn, all, selected, compared, files, unfolded, diffs, onSelect, onRestore } = props;
  const { call } = useConnection();
  const [showsAll, setShowsAll] = useState(false);
  const start = startOf(turn);
  const rows = turn.points.toReversed().slice(0, showsAll ? undefined : POINTS_AT_FIRST);
  const error = compared.map(diffs.errorOf).find(Boolean);
  const loading = compared.some((point) => !diffs.of(point) && !diffs.errorOf(point));
  return (
    <section className="changes-turn">
      <div className="changes-turn-head">
        {turn.seq === 0 && turn.points.some(isRevert) ? (
          <h2>Your own changes</h2>
        ) : (
          <Prompt session={session.id} turn={turn.seq} />
        )}
        {start && (
          <Button
            small
            variant="ghost"
            icon={History}
            aria-label="Go back to before this turn"
            title="Go back to before this turn. The conversation stays."
            data-acts={`turn ${start.id}`}
            onClick={() => onRestore(start.id)}
          >
            Go back
          </Button>
        )}
      </div>
      <ol className="points" aria-label="Restore points, the latest first">
        {rows.map((point) => (
          <PointRow
            key={point.id}
            point={point}
            title={titleOf(point, all)}
            folder={session.cwd}
            selected={point === selected}
            onSelect={() => onSelect(point === selected ? undefined : point.id)}
            onRestore={() => onRestore(point.id)}
            onUndo={isRevert(point) && !point.undone ? () => undoRevert(call, session, point.id) : undefined}
          />
        ))}
        {rows.length < turn.points.length && (
          <li className="points-more">
            <Button small variant="ghost" onClick={() => setShowsAll(true)}>
              Show {count(turn.points.length - rows.length, "earlier change")}
            </Button>
          </li>
        )}
      </ol>
      {selected && (
        <div className="changes-line">
          <span className="spacer">{selected.files > 0 ? "Only the selected change" : "It changed no file"}</span>
          <Button small variant="ghost" onClick={() => onSelect()}>
            Show the whole turn
          </Button>
        </div>
      )}
      {compared.some((point) => isCutShort(point, diffs.of(point))) && (
        <p className="changes-line">A change shows only its first {MOST_DIFFS} files. Going back covers them all.</p>
      )}
      {error && (
        <div className="pane-inset">
          <Failure title="Some diffs could not be read" error={error} onRetry={diffs.retry} />
        </div>
      )}
      <FileList key={selected?.id} session={session} files={files} unfolded={unfolded} />
      {loading && files.length === 0 && (
        <div className="pane-loading pane-inset" role="status" aria-label="The diffs: loading">
          <Spinner />
        </div>
      )}
    </section>
  );
}

function Prompt({ session, turn }: { session: string; turn: number }): ReactNode {
  const opening = { session, before: turn + OPENING_RECORDS, limit: OPENING_RECORDS };
  const { data } = useCall("session.history", turn > 0 ? opening : null);
  const [start, ...after] = data?.events.filter(({ seq }) => seq !== null && seq >= turn) ?? [];
  const message = start?.seq === turn ? after.find((event) => event.type === "user_message")?.text : undefined;
  const title = start?.seq === turn ? message || "A turn without a message" : "A turn no longer in the conversation";
  return (
    <h2 className="truncate" title={message}>
      {data ? title : "A turn"}
    </h2>
  );
}
