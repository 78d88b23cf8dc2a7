// What git is in the middle of, at the top of the Changes pane: the files that have conflicts, and the ways to go on.

import type { Conflicts as Listing, SessionInfo } from "@horon/sdk";
import { Check, ChevronRight, GitMerge, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { CommitDialog } from "../commit/CommitDialog.tsx";
import { useTurns } from "../conversation/turns.ts";
import { useCall } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { closeDrawers } from "../state/view.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Failure, withCode } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { ContinueDialog } from "./ContinueDialog.tsx";
import { AbortDialog, ReopenDialog } from "./dialogs.tsx";
import { ResolveDialog } from "./ResolveDialog.tsx";
import { describeConflict, headline, OPERATIONS, promptFor, sidesOf } from "./words.ts";
import "./conflicts.css";

type Open = { dialog: "finish" | "continue" | "abort" } | { dialog: "resolve" | "reopen"; path: string };

export function Conflicts({ session }: { session: SessionInfo }): ReactNode {
  const { cwd } = session;
  const { data, error, reload } = useCall("git.conflicts", { cwd });
  const root = useCall("git.status", { cwd }).data?.root;
  const [open, setOpen] = useState<Open>();
  const onClose = () => setOpen(undefined);
  // Where git cannot read the folder at all, the pane says so itself.
  if (error && root) return <Failure title="Conflicts could not be looked for" error={error} onRetry={reload} />;
  if (!data || !root) return null;
  const shared = { cwd, conflicts: data, onClose };
  return (
    <>
      {(data.operation || data.files.length > 0) && (
        <Summary {...{ session, root }} conflicts={data} onOpen={setOpen} />
      )}
      {open?.dialog === "finish" && <CommitDialog {...{ session, onClose }} />}
      {open?.dialog === "continue" && <ContinueDialog {...shared} root={root} />}
      {open?.dialog === "abort" && <AbortDialog {...shared} />}
      {open?.dialog === "reopen" && <ReopenDialog {...shared} path={open.path} />}
      {open?.dialog === "resolve" && (
        <ResolveDialog
          {...shared}
          root={root}
          path={open.path}
          onNext={(path) => setOpen({ dialog: "resolve", path })}
        />
      )}
    </>
  );
}

interface SummaryProps {
  session: SessionInfo;
  root: string;
  conflicts: Listing;
  onOpen: (open: Open) => void;
}

function Summary({ session, root, conflicts, onOpen }: SummaryProps): ReactNode {
  const { operation, files, resolved, unlisted, needs_terminal } = conflicts;
  const { administer } = useRights();
  const { prompt } = useTurns(session.id);
  const handing = useTask();
  const left = files.length + unlisted;
  const isWorking = session.activity !== "idle";
  const sides = sidesOf(conflicts);
  // A file keeps its place when it is resolved.
  const rows = [...files, ...resolved].toSorted((a, b) => a.path.localeCompare(b.path));
  const handOver = () => handing.run(() => prompt({ text: promptFor(conflicts, root) }).then(closeDrawers));
  const state = left > 0 ? `${count(left, "file")} to resolve` : "No conflicts are left";

  return (
    <section className="conflicts" aria-label="Conflicts" data-working={isWorking}>
      <header>
        <GitMerge />
        <div>
          <h2>{headline(conflicts)}</h2>
          <p role="status">{isWorking ? `${state}. A turn is running.` : state}</p>
        </div>
      </header>
      {rows.length > 0 && (
        <ul>
          {rows.map(({ path }) => {
            const file = files.find((file) => file.path === path);
            const name = revealHidden(path);
            return file ? (
              <li key={path}>
                <button type="button" onClick={() => onOpen({ dialog: "resolve", path })}>
                  <span title={name}>{name}</span>
                  <small>{describeConflict(file, sides)}</small>
                  <ChevronRight />
                </button>
              </li>
            ) : (
              <li key={path}>
                <div>
                  <span title={name}>{name}</span>
                  <Check />
                  <small>resolved</small>
                </div>
                {administer && (
                  <IconButton
                    small
                    icon={Undo2}
                    label={`Reopen ${name}…`}
                    onClick={() => onOpen({ dialog: "reopen", path })}
                  />
                )}
              </li>
            );
          })}
          {unlisted > 0 && (
            <li className="faint">{count(unlisted, "more file")} will be listed as these are resolved</li>
          )}
        </ul>
      )}
      {handing.error !== undefined && <Failure title="The agent was not asked" error={handing.error} />}
      {needs_terminal && administer && <p>{withCode(needs_terminal)}</p>}
      {operation && !administer && <p>Finish or abort the {OPERATIONS[operation]} at the computer itself.</p>}
      <footer>
        <Button small disabled={left === 0 || isWorking || handing.busy} onClick={handOver}>
          Hand to the agent
        </Button>
        {operation && administer && (
          <>
            <Button small variant="ghost" onClick={() => onOpen({ dialog: "abort" })}>
              Abort…
            </Button>
            <Button
              small
              variant="primary"
              disabled={left > 0 || Boolean(needs_terminal)}
              onClick={() => onOpen({ dialog: operation === "merge" ? "finish" : "continue" })}
            >
              {operation === "merge" ? "Finish…" : "Continue…"}
            </Button>
          </>
        )}
      </footer>
    </section>
  );
}
