// The button and the action that open the Commit dialog.

import type { SessionInfo } from "@horon/sdk";
import { GitCommitHorizontal } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useActions } from "../state/actions.ts";
import { useCall } from "../state/connection.ts";
import { Button } from "../ui/Button.tsx";
import { CommitDialog } from "./CommitDialog.tsx";

export function CommitButton({ session }: { session: SessionInfo }): ReactNode {
  const [open, setOpen] = useState(false);
  const hasConflicts = Boolean(useCall("git.conflicts", { cwd: session.cwd }).data?.files.length);
  useActions([{ title: "Commit…", icon: GitCommitHorizontal, command: "commit", run: () => setOpen(true) }]);
  return (
    <>
      <Button
        small
        disabled={hasConflicts}
        title={hasConflicts ? "Resolve the conflicts first" : undefined}
        onClick={() => setOpen(true)}
      >
        Commit…
      </Button>
      {open && <CommitDialog session={session} onClose={() => setOpen(false)} />}
    </>
  );
}
