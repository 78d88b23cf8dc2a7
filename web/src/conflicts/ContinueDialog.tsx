// Lists what is staged for the step at which a rebase, cherry-pick or revert has stopped, and has git go on with that.

import type { Conflicts } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { CommitFiles } from "../commit/CommitFiles.tsx";
import { GitFailure } from "../commit/GitFailure.tsx";
import { READ_ONCE, useCall, useConnection } from "../state/connection.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { codeOf, notify, reportFailure } from "../ui/notices.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { OPERATIONS } from "./words.ts";

interface ContinueDialogProps {
  cwd: string;
  root: string;
  conflicts: Conflicts;
  onClose: () => void;
}

export function ContinueDialog({ cwd, root, conflicts, onClose }: ContinueDialogProps): ReactNode {
  const { call, queries } = useConnection();
  const [noun] = useState(OPERATIONS[conflicts.operation ?? "rebase"]);
  const preview = useCall("git.preview_commit", { cwd }, READ_ONCE);
  const staged = preview.data?.staged;
  const { busy, error, run, clear } = useTask();

  const goOn = () =>
    run(async (isOpen) => {
      const { finished, warning } = await call("git.continue", { cwd, shown: staged?.state }).catch(
        (error: unknown) => {
          if (!isOpen()) reportFailure(error);
          throw error;
        },
      );
      if (isOpen()) onClose();
      const outcome = finished ? `Finished the ${noun}.` : `The ${noun} went on, and has stopped at a later step.`;
      if (warning) reportFailure(`${outcome} ${revealHidden(warning)}`);
      else notify(outcome);
    });
  const lookAgain = () => {
    clear();
    void queries.resetQueries({ queryKey: ["git.preview_commit", { cwd }] });
  };

  const footer = (
    <Button variant="primary" disabled={!staged || busy} onClick={goOn}>
      {busy && <Spinner />}
      Continue
    </Button>
  );
  return (
    <Dialog title={`Continue the ${noun}`} size="medium" cancel={busy ? "Close" : "Cancel"} {...{ onClose, footer }}>
      {error !== undefined && (
        <GitFailure title={`The ${noun} did not go on`} error={error}>
          {codeOf(error) === "conflict" && <Button onClick={lookAgain}>Look again</Button>}
        </GitFailure>
      )}
      {!staged && <Awaited what="The staged files" error={preview.error} reload={preview.reload} />}
      {staged && (
        <>
          <p>
            {staged.files.length > 0
              ? "Git commits these files with the step's own message, and goes on."
              : "Nothing is staged, so this step gets no further commit. Git goes on with the steps that are left."}
          </p>
          {staged.files.length > 0 && <CommitFiles root={root} files={staged.files} />}
          <p className="commit-note faint">It all runs in the sandbox, hooks too, without network.</p>
        </>
      )}
    </Dialog>
  );
}
