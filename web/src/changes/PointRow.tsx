// One restore point in the timeline: what it was, and the way back to before it.

import type { Point } from "@horon/sdk";
import {
  CircleAlert,
  CircleDot,
  CircleHelp,
  FilePen,
  History,
  type LucideIcon,
  Terminal,
  Undo2,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";
import { count, formatWhen } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { IconButton } from "../ui/Button.tsx";
import { NotCovered } from "./NotCovered.tsx";

const KINDS: Record<string, { icon: LucideIcon; note?: string }> = {
  edit: { icon: FilePen },
  command: { icon: Terminal },
  unattributed: { icon: CircleHelp, note: "You or another session may have done this, so Undo passes it by." },
  restore: { icon: Undo2 },
  forced: { icon: Zap, note: "Go back to before this to bring back what it overwrote." },
  damaged: { icon: CircleAlert, note: "It cannot be read, so what it changed cannot be taken back." },
};

interface PointRowProps {
  point: Point;
  title: string;
  folder: string;
  selected: boolean;
  onSelect: () => void;
  onRestore: () => void;
  /** Takes back this point alone. */
  onUndo?: () => void;
}

export function PointRow({ point, title, folder, selected, onSelect, onRestore, onUndo }: PointRowProps): ReactNode {
  const { icon: Icon, note } = KINDS[point.kind] ?? { icon: CircleDot };
  return (
    <li className="point" data-kind={point.kind} data-undone={point.undone}>
      <div className="point-line">
        <button
          type="button"
          aria-pressed={selected}
          title={revealHidden(title)}
          disabled={point.kind === "damaged"}
          onClick={onSelect}
        >
          <Icon />
          <span className="point-title truncate">{revealHidden(title)}</span>
          {point.undone && <span className="badge">Undone</span>}
          <span className="spacer" />
          {point.files > 0 && <span className="point-fact">{count(point.files, "file")}</span>}
          <span className="point-fact">{formatWhen(point.time)}</span>
        </button>
        {onUndo && (
          <IconButton small icon={Undo2} label="Undo this revert" data-acts={`undo ${point.id}`} onClick={onUndo} />
        )}
        <IconButton
          small
          icon={History}
          label="Go back to before this"
          data-acts={`restore ${point.id}`}
          onClick={onRestore}
        />
      </div>
      {point.git.length > 0 && <p className="point-note">In git: {revealHidden(point.git.join(", "))}</p>}
      {note && !point.undone && <p className="point-note">{note}</p>}
      {point.not_covered.length > 0 && (
        <div className="point-note">
          <strong>Cannot be brought back</strong>
          <NotCovered folder={folder} sentences={point.not_covered} />
        </div>
      )}
    </li>
  );
}
