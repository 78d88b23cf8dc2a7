// Undo, redo and going back to a point: the call, the question if it is refused, and the word on how it went.

import type { HoronError, Point, Points, Restored, SessionInfo } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { type Connection, useConnection } from "../state/connection.ts";
import { count, describeRestored } from "../text/format.ts";
import { relativeTo } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { notify, reportFailure } from "../ui/notices.ts";
import { NotCovered } from "./NotCovered.tsx";
import { withoutFolder } from "./points.ts";

/** A number is the point to go back to before. */
export type Destination = "undo" | "redo" | number;

interface Refusal {
  to: Destination;
  /** The point that it was about. */
  point: number | null | undefined;
  error: HoronError;
}

const MOST_NAMED = 3;
/** The daemon ends the message in this way if force gets past a damaged store. */
const OFFERS_FORCE = /\. Force [a-z ]+\.$/;

interface Restoring {
  busy: boolean;
  restore: (to: Destination) => void;
  dialog: ReactNode;
}

export function useRestore(session: SessionInfo, points: Points | undefined): Restoring {
  const connection = useConnection();
  const [busy, setBusy] = useState(false);
  const [refusal, setRefusal] = useState<Refusal>();
  const [left, setLeft] = useState<string[]>();
  const pointAt = (to: Destination) => (typeof to === "number" ? to : points?.[to]);

  const restore = async (to: Destination, force = false) => {
    if (busy) return;
    setBusy(true);
    setRefusal(undefined);
    try {
      const restored = await send(connection, session.id, to, force, pointAt(to));
      setLeft(restored.not_covered);
      await announce(connection, session, to, restored);
    } catch (thrown) {
      const error = thrown as HoronError;
      const canForce = error.code === "conflict" || (error.code === "storage" && OFFERS_FORCE.test(error.message));
      if (canForce && !force) setRefusal({ to, point: pointAt(to), error });
      else reportFailure(error);
    }
    setBusy(false);
  };

  let dialog: ReactNode;
  // Once the agent has changed something else, a forced undo would take another point than the question is about.
  if (refusal && refusal.point === pointAt(refusal.to)) {
    const force = () => restore(refusal.to, true);
    dialog = <Refused folder={session.cwd} {...refusal} onForce={force} onClose={() => setRefusal(undefined)} />;
  } else if (left?.length) {
    dialog = (
      <Dialog title="Not all was brought back" onClose={() => setLeft(undefined)} cancel="Close">
        <NotCovered folder={session.cwd} sentences={left} />
      </Dialog>
    );
  }
  return { busy, restore, dialog };
}

interface RefusedProps extends Refusal {
  folder: string;
  onForce: () => void;
  onClose: () => void;
}

function Refused({ folder, to, error, onForce, onClose }: RefusedProps): ReactNode {
  const verb = typeof to === "number" ? "Go back" : { undo: "Undo", redo: "Redo" }[to];
  const isConflict = error.code === "conflict";
  const title = `${verb} ${isConflict ? "over later changes" : "only in part"}?`;
  const footer = (
    <Button variant="danger" onClick={onForce}>
      {verb} anyway
    </Button>
  );
  return (
    <Dialog title={title} onClose={onClose} cancel="Keep the files" footer={footer}>
      <p className="refusal">{withoutFolder(folder, error.message)}</p>
      <p className="faint">
        If you go ahead, {isConflict ? "those changes are" : "any later changes to the same files are"} overwritten. The
        timeline can bring them back. A file that restore points cannot keep is left alone.
      </p>
    </Dialog>
  );
}

/** An undo names the point that was shown, as the agent may have made another by now. */
function send(
  { call }: Connection,
  session: string,
  to: Destination,
  force: boolean,
  shown?: number | null,
): Promise<Restored> {
  if (typeof to === "number") return call("session.restore", { session, point: to, force });
  return to === "undo"
    ? call("session.undo", { session, force, point: shown })
    : call("session.redo", { session, force });
}

/** A plain undo or redo shows in the timeline, and needs no word. */
async function announce(connection: Connection, session: SessionInfo, to: Destination, restored: Restored) {
  const { paths, overwritten, unlisted } = restored;
  if (typeof to !== "number" && overwritten.length === 0) return;
  if (paths.length === 0) return notify("No file was changed.");
  const named = overwritten.slice(0, MOST_NAMED).map((path) => relativeTo(session.cwd, path));
  const more = overwritten.length > MOST_NAMED ? ` and ${count(overwritten.length - MOST_NAMED, "other")}` : "";
  const text =
    overwritten.length > 0
      ? `Overwrote the later changes to ${named.join(", ")}${more}.`
      : `Restored ${describeRestored(paths, unlisted ?? 0)}.`;
  const own = await latestChange(connection, session.id).catch(() => undefined);
  const isOwn = own?.kind === "restore" || own?.kind === "forced";
  if (!isOwn) return notify(text);
  notify(text, { label: "Undo", run: () => reverse(connection, session.id, own).catch(reportFailure) });
}

async function latestChange({ call }: Connection, session: string): Promise<Point | undefined> {
  const { points } = await call("session.points", { session });
  return points.findLast(({ kind }) => kind !== "unattributed");
}

/** Takes back a restore or a forced step, unless that would take something else along. */
async function reverse(connection: Connection, session: string, point: Point): Promise<void> {
  const latest = await latestChange(connection, session);
  if (latest?.id !== point.id || latest.undone) return notify("More has changed since. Go back from the timeline.");
  const to = point.kind === "restore" ? "undo" : point.id;
  const { not_covered: left = [] } = await send(connection, session, to, false, point.id);
  if (left.length > 0) reportFailure(`Not all was brought back. ${left.join(" ")}`);
}
