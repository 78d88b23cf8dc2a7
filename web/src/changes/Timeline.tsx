// The session's restore points, turn by turn, with undo and redo.

import type { Points, SessionInfo } from "@horon/sdk";
import { History, Redo2, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { CommitButton } from "../commit/CommitButton.tsx";
import { useActions } from "../state/actions.ts";
import { useCall } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Empty, Spinner } from "../ui/states.tsx";
import { Total } from "./FileList.tsx";
import { fromPoints, sumOf, unfolded } from "./grouping.ts";
import { NotCoveredInProject } from "./NotCovered.tsx";
import { byTurn, isCutShort, stands, titleOf } from "./points.ts";
import { SteadyList } from "./SteadyList.tsx";
import { TurnChanges } from "./TurnChanges.tsx";
import { usePointDiffs } from "./usePointDiffs.ts";
import { type Destination, useRestore } from "./useRestore.tsx";
import "./timeline.css";

const TURNS_AT_FIRST = 3;
const MORE_TURNS = 10;
const STEPS = [
  { direction: "undo", verb: "Undo", icon: Undo2 },
  { direction: "redo", verb: "Redo", icon: Redo2 },
] as const;

export function Timeline(props: { session: SessionInfo; onShowUncommitted: () => void }): ReactNode {
  const { session, onShowUncommitted } = props;
  const inRepository = Boolean(useCall("git.status", { cwd: session.cwd }).data?.root);
  const { data, error, reload } = useCall("session.points", { session: session.id });
  const { busy, restore, dialog } = useRestore(session, data);
  useActions([
    { title: "Undo the latest change", icon: Undo2, enabled: Boolean(data?.undo), run: () => restore("undo") },
    { title: "Redo the undone change", icon: Redo2, enabled: Boolean(data?.redo), run: () => restore("redo") },
  ]);

  if (!data) return <Awaited what="The restore points" error={error} reload={reload} />;
  if (data.points.length === 0) {
    const actions = inRepository && <Button onClick={onShowUncommitted}>Show uncommitted changes</Button>;
    return (
      <div className="pane-scroll">
        <Empty icon={History} title="No changes to review" actions={actions}>
          What the agent's edits and commands change appears here turn by turn, and can be taken back.
        </Empty>
        <NotCoveredInProject folder={session.cwd} sentences={data.not_covered} />
      </div>
    );
  }
  return (
    <>
      <Turns session={session} data={data} busy={busy} onRestore={restore}>
        {inRepository && <CommitButton session={session} />}
      </Turns>
      {dialog}
    </>
  );
}

interface TurnsProps {
  session: SessionInfo;
  data: Points;
  busy: boolean;
  onRestore: (to: Destination) => void;
  /** Further buttons for the bar. */
  children: ReactNode;
}

function Turns({ session, data, busy, onRestore, children }: TurnsProps): ReactNode {
  const turns = byTurn(data.points);
  // A turn that is shown stays when new ones come, as the person may be reading it.
  const [oldest, setOldest] = useState(turns[TURNS_AT_FIRST - 1]?.seq ?? 0);
  const [selection, setSelection] = useState<number>();
  const shown = turns.filter(({ seq }) => seq >= oldest);
  const standing = shown.flatMap(({ points }) => points.filter(stands));
  const diffs = usePointDiffs(session.id, [...data.points.filter(({ id }) => id === selection), ...standing]);
  const sections = shown.map((turn) => {
    const selected = turn.points.find(({ id }) => id === selection);
    const compared = selected ? [selected] : turn.points.filter(stands);
    return { turn, selected, compared, files: fromPoints(compared, diffs.of) };
  });
  const open = unfolded(sections.filter(({ selected }) => !selected).flatMap(({ files }) => files));

  const total = sumOf(standing.flatMap((point) => diffs.of(point) ?? []));
  const inEffect = data.points.filter((point) => stands(point) || (point.kind === "damaged" && !point.undone));
  const nothing = data.points.some(({ undone }) => undone) ? "All undone" : "No changes of its own";
  const isTotalKnown =
    inEffect.length === standing.length &&
    standing.every((point) => !diffs.errorOf(point) && !isCutShort(point, diffs.of(point)));
  return (
    <>
      <div className="pane-bar">
        {isTotalKnown && total.files > 0 ? (
          <Total total={total} />
        ) : (
          <p className="changes-total" aria-live="polite">
            <strong>{inEffect.length > 0 ? count(inEffect.length, "change") : nothing}</strong>
          </p>
        )}
        {busy && (
          <span className="timeline-busy" role="status" aria-label="Restoring">
            <Spinner />
          </span>
        )}
        {STEPS.map(({ direction, verb, icon }) => {
          const next = data.points.find(({ id }) => id === data[direction]);
          return (
            <Button
              key={direction}
              small
              variant="ghost"
              icon={icon}
              title={next && `${verb}: ${titleOf(next, data.points)}`}
              disabled={!next}
              onClick={() => onRestore(direction)}
            >
              {verb}
            </Button>
          );
        })}
        {children}
      </div>
      <SteadyList>
        {sections.map((section) => (
          <TurnChanges
            key={section.turn.seq}
            {...section}
            session={session}
            all={data.points}
            unfolded={section.selected ? unfolded(section.files) : open}
            diffs={diffs}
            onSelect={setSelection}
            onRestore={onRestore}
          />
        ))}
        {shown.length < turns.length && (
          <div className="pane-inset">
            <Button small onClick={() => setOldest(turns[shown.length + MORE_TURNS - 1]?.seq ?? 0)}>
              Show earlier turns ({turns.length - shown.length} left)
            </Button>
          </div>
        )}
        <NotCoveredInProject folder={session.cwd} sentences={data.not_covered} />
      </SteadyList>
    </>
  );
}
