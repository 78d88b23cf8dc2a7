// Resolves one file: conflict by conflict where it has markers, and otherwise as a whole.

import type { ConflictedFile, Conflicts, ResolveConflict } from "@horon/sdk";
import { CircleCheck, FileDiff } from "lucide-react";
import type { ReactNode } from "react";
import { SteadyList } from "../changes/SteadyList.tsx";
import { GitFailure } from "../commit/GitFailure.tsx";
import { useConnection } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { EditorButton } from "../ui/EditorButton.tsx";
import { Empty } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { Hunk } from "./Hunk.tsx";
import { explanation, type Sides, sidesOf } from "./words.ts";

/** More come into view as these are resolved. */
const HUNKS_SHOWN = 50;

type Choice = Pick<ResolveConflict, "choice" | "hunk" | "text">;

interface ResolveDialogProps {
  cwd: string;
  root: string;
  conflicts: Conflicts;
  path: string;
  onNext: (path: string) => void;
  onClose: () => void;
}

export function ResolveDialog({ cwd, root, conflicts, path, onNext, onClose }: ResolveDialogProps): ReactNode {
  const { call, queries, keyOf } = useConnection();
  const { administer } = useRights();
  const { busy, error, run, clear } = useTask();
  const { files } = conflicts;
  const file = files.find((file) => file.path === path);
  const next = files.find((other) => other.path > path) ?? files.find((other) => other !== file);
  const sides = sidesOf(conflicts);
  const isResolved = !file && conflicts.resolved.some((file) => file.path === path);

  const choose = (choice: Choice, done?: () => void) =>
    run(async () => {
      await call("git.resolve", { cwd, path, shown: file?.digest ?? "", ...choice });
      // The next choice must be made on the file as it now is.
      await queries.refetchQueries({ queryKey: ["git.conflicts", { cwd }] });
      done?.();
    });
  const goTo = (path: string) => {
    clear();
    onNext(path);
  };

  const footer = (
    <>
      <EditorButton
        className="commit-draft"
        text="Open in the editor"
        disabled={!file || file.content === "missing"}
        path={`${root}/${path}`}
        line={() => file?.hunks[0]?.line}
      />
      <Button onClick={onClose}>Close</Button>
      <Button variant={file ? "plain" : "primary"} disabled={!next || busy} onClick={() => next && goTo(next.path)}>
        Next file
      </Button>
    </>
  );
  const hunks = file?.hunks ?? [];
  return (
    <Dialog title={revealHidden(path)} size="large" {...{ onClose, footer }}>
      <div className="resolve" aria-busy={busy}>
        {error !== undefined && <GitFailure title="It was not resolved" error={error} />}
        {!administer && file && <p className="faint">Resolve it at the computer itself, or hand it to the agent.</p>}
        <SteadyList>
          {hunks.slice(0, HUNKS_SHOWN).map((hunk, at) => (
            <Hunk
              // biome-ignore lint/suspicious/noArrayIndexKey: the focus stays in place, on the conflict that moves up
              key={at}
              {...{ hunk, sides, path }}
              title={`Conflict ${at + 1} of ${hunks.length}`}
              folder={keyOf(root)}
              onChoose={administer ? (choice, done) => choose({ ...choice, hunk: at }, done) : undefined}
            />
          ))}
          {hunks.length > HUNKS_SHOWN && (
            <p className="faint">The other conflicts come into view as these are resolved.</p>
          )}
          {file && hunks.length === 0 && <WholeFile {...{ file, sides }} onChoose={administer ? choose : undefined} />}
          {!file && (
            <Empty
              icon={CircleCheck}
              title={isResolved ? "This file is resolved" : "This file has no conflicts any more"}
            >
              {next ? "Go on to the next file." : "No conflicts are left."}
            </Empty>
          )}
        </SteadyList>
      </div>
    </Dialog>
  );
}

interface WholeFileProps {
  file: ConflictedFile;
  sides: Sides;
  onChoose?: (choice: Choice) => void;
}

function WholeFile({ file, sides, onChoose }: WholeFileProps): ReactNode {
  const choices: [Choice["choice"], string][] = [
    ["ours", file.in_ours ? `Keep the file from ${sides.ours}` : `Delete it, as in ${sides.ours}`],
    ["theirs", file.in_theirs ? `Keep the file from ${sides.theirs}` : `Delete it, as in ${sides.theirs}`],
    ["as_is", file.content === "missing" ? "Leave it deleted" : "Keep it as it is now"],
  ];
  const actions = choices.map(([choice, label]) => (
    <Button key={choice} data-acts={`${choice} ${file.digest}`} onClick={() => onChoose?.({ choice })}>
      {label}
    </Button>
  ));
  return (
    <Empty icon={FileDiff} title="Choose for the whole file" actions={onChoose && actions}>
      {explanation(file, sides)}
    </Empty>
  );
}
