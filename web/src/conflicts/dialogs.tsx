// Asks before work on a merge or a rebase is discarded: all of it, or that in one file.

import type { Conflicts } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { useConnection } from "../state/connection.ts";
import { revealHidden } from "../text/hidden.ts";
import { Confirm } from "../ui/Confirm.tsx";
import { Losses } from "../ui/Losses.tsx";
import { notify } from "../ui/notices.ts";
import { OPERATIONS, sidesOf } from "./words.ts";

interface DialogProps {
  cwd: string;
  conflicts: Conflicts;
  onClose: () => void;
}

/** The listing as it was when the dialog opened, and a way to hold an action to it. Only a refusal brings a newer one. */
function useShown(cwd: string, first: Conflicts): [Conflicts, (action: Promise<unknown>) => Promise<unknown>] {
  const { call } = useConnection();
  const [shown, setShown] = useState(first);
  const held = (action: Promise<unknown>) =>
    action.catch(async (error: unknown) => {
      setShown(await call("git.conflicts", { cwd }));
      throw error;
    });
  return [shown, held];
}

export function AbortDialog({ cwd, conflicts, onClose }: DialogProps): ReactNode {
  const { call } = useConnection();
  const [{ abort }, held] = useShown(cwd, conflicts);
  const [first] = useState(conflicts);
  const noun = OPERATIONS[first.operation ?? "merge"];
  const confirm = () =>
    held(call("git.abort", { cwd, shown: abort?.digest })).then(() => notify(`The ${noun} was aborted.`));
  return (
    <Confirm
      danger
      title={`Abort the ${noun}?`}
      action={`Abort the ${noun}`}
      disabled={!abort}
      onConfirm={confirm}
      onClose={onClose}
    >
      <p>{afterAborting(first)}</p>
      {abort && abort.discarded.items.length > 0 && (
        <Losses title="Reset, losing any edits" losses={[abort.discarded]} />
      )}
      {abort && abort.kept.items.length > 0 && (
        <Losses title="Kept, with your other uncommitted changes" losses={[abort.kept]} />
      )}
    </Confirm>
  );
}

function afterAborting(conflicts: Conflicts): string {
  const { ours, theirs } = sidesOf(conflicts);
  if (conflicts.operation === "merge")
    return `Nothing of ${theirs} is merged into ${ours}, and both keep their commits.`;
  const branch = conflicts.operation === "rebase" ? theirs : ours;
  return `This puts ${branch} back as it was at the start. The commits that were made on the way are dropped.`;
}

export function ReopenDialog({ cwd, conflicts, path, onClose }: DialogProps & { path: string }): ReactNode {
  const { call } = useConnection();
  const [{ resolved }, held] = useShown(cwd, conflicts);
  const shown = resolved.find((file) => file.path === path)?.digest ?? "";
  const confirm = () => held(call("git.resolve", { cwd, path, shown, choice: "reopen" }));
  return (
    <Confirm
      danger
      title="Reopen the conflicts?"
      action="Reopen"
      disabled={!shown}
      onConfirm={confirm}
      onClose={onClose}
    >
      <p>
        <code>{revealHidden(path)}</code> gets its conflicts back. How they were resolved is discarded, and so is any
        other edit to the file since.
      </p>
    </Confirm>
  );
}
