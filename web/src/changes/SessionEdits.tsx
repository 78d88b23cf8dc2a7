// The edit journal: what the file tools wrote in each turn, with undo and redo.

import type { HoronError, SessionInfo } from "@horon/sdk";
import { FileDiff, Redo2, Undo2 } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { useActions } from "../state/actions.ts";
import { client, useQuery } from "../state/client.ts";
import { raise, useRevisions } from "../state/revisions.ts";
import { formatWhen } from "../text/format.ts";
import { relativeTo } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { notify, reportFailure } from "../ui/notices.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Empty } from "../ui/states.tsx";
import { CommitButton } from "./Commit.tsx";
import { FileList, Total } from "./FileList.tsx";
import { byTurn, unfolded } from "./grouping.ts";

type Direction = "undo" | "redo";

const VERBS = { undo: "Undo", redo: "Redo" };
/** A turn's first message is among this many records after its start. */
const OPENING_RECORDS = 6;

interface SessionEditsProps {
  session: SessionInfo;
  inRepository: boolean;
  onShowUncommitted: () => void;
}

export function SessionEdits({ session, inRepository, onShowUncommitted }: SessionEditsProps): ReactNode {
  const revision = useRevisions(({ files }) => files);
  const { data, error, reload } = useQuery("session.edits", { session: session.id }, revision);
  const turns = useMemo(() => byTurn(data?.edits ?? []), [data]);
  const [refusal, setRefusal] = useState<{ direction: Direction; message: string; latest?: string }>();
  const [busy, setBusy] = useState(false);

  const names = (paths: string[]) => paths.map((path) => relativeTo(session.cwd, path)).join(", ");
  const next = {
    undo: data?.edits.findLast(({ undone }) => !undone)?.files.map(({ path }) => path),
    redo: data?.edits.find(({ undone }) => undone)?.files.map(({ path }) => path),
  };
  // Once the agent has edited again, the question is about another edit than a forced undo would take.
  const latest = data?.edits.at(-1)?.call;
  const restore = (direction: Direction, force = false) => {
    if (busy) return;
    setBusy(true);
    setRefusal(undefined);
    client
      .call(`session.${direction}`, { session: session.id, force })
      .then(
        ({ overwritten }) => overwritten.length > 0 && notify(`Overwrote the later changes to ${names(overwritten)}.`),
        (error: HoronError) =>
          error.code === "conflict" && !force
            ? setRefusal({ direction, message: error.message, latest })
            : reportFailure(error),
      )
      .finally(() => {
        setBusy(false);
        raise("files");
      });
  };
  useActions([
    { title: "Undo the latest edit", icon: Undo2, enabled: Boolean(next.undo), run: () => restore("undo") },
    { title: "Redo the undone edit", icon: Redo2, enabled: Boolean(next.redo), run: () => restore("redo") },
  ]);

  if (!data) return <Awaited what="The edits" error={error} reload={reload} />;
  if (turns.length === 0) {
    const actions = inRepository && <Button onClick={onShowUncommitted}>Show uncommitted changes</Button>;
    return (
      <Empty icon={FileDiff} title="No edits to review" actions={actions}>
        The agent's edits appear here turn by turn, and can be undone until the daemon restarts.
      </Empty>
    );
  }
  const files = turns.flatMap(({ files }) => files);
  const open = unfolded(files);
  return (
    <>
      <div className="pane-bar">
        <Total files={files} />
        {(["undo", "redo"] as const).map((direction) => (
          <Button
            key={direction}
            small
            variant="ghost"
            icon={direction === "undo" ? Undo2 : Redo2}
            title={next[direction] && `${VERBS[direction]} the edit to ${names(next[direction])}`}
            disabled={!next[direction]}
            onClick={() => restore(direction)}
          >
            {VERBS[direction]}
          </Button>
        ))}
        {inRepository && <CommitButton session={session} />}
      </div>
      <div className="pane-scroll">
        {turns.map(({ turn, files }) => (
          <section key={turn} className="changes-turn">
            <TurnHeading session={session.id} turn={turn} />
            <FileList session={session} files={files} unfolded={open} />
          </section>
        ))}
        <p className="pane-note">
          Edits can be undone until the daemon restarts. What commands changed is under Uncommitted.
        </p>
      </div>
      {refusal && refusal.latest === latest && (
        <Dialog
          title={`${VERBS[refusal.direction]} over later changes?`}
          onClose={() => setRefusal(undefined)}
          footer={
            <>
              <Button onClick={() => setRefusal(undefined)}>Keep the files</Button>
              <Button variant="danger" onClick={() => restore(refusal.direction, true)}>
                {VERBS[refusal.direction]} anyway
              </Button>
            </>
          }
        >
          <p>{refusal.message}</p>
          <p>If you go ahead, those later changes are overwritten and cannot be brought back.</p>
        </Dialog>
      )}
    </>
  );
}

function TurnHeading({ session, turn }: { session: string; turn: number }): ReactNode {
  const opening = { session, before: turn + OPENING_RECORDS, limit: OPENING_RECORDS };
  const { data } = useQuery("session.history", opening);
  const [start, ...after] = data?.events.filter(({ seq }) => seq !== null && seq >= turn) ?? [];
  const message = after.find((event) => event.type === "user_message")?.text;
  const title = start?.seq === turn ? message || "A turn without a message" : "A turn that was taken back";
  return (
    <div className="changes-turn-head">
      <h2 className="truncate" title={message}>
        {data ? title : "Turn"}
      </h2>
      {start?.seq === turn && <span>{formatWhen(start.time)}</span>}
    </div>
  );
}
