// A project's worktrees as git has them, whichever sessions use them.

import type { SessionInfo, WorktreeInfo } from "@horon/sdk";
import { ArrowRight, GitBranch, GitMerge, MessageSquare, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { attemptOf } from "../attempts/tags.ts";
import { Mark } from "../sidebar/Mark.tsx";
import { useCall, useConnection, useHome } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { titleOf, useSession } from "../state/sessions.ts";
import { closeOverlay, newSessionOn, openSession, useView } from "../state/view.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, withTilde } from "../text/paths.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { EditorButton } from "../ui/EditorButton.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Empty, Failure } from "../ui/states.tsx";
import { useSteadyOrder } from "../ui/steady.ts";
import { MergeWorktree } from "./MergeWorktree.tsx";
import { RemoveWorktree } from "./RemoveWorktree.tsx";
import { baseOf, describeStanding } from "./standing.ts";
import "./worktrees.css";

type Step = "merge" | "remove";

export default function Worktrees({ project }: { project: string }): ReactNode {
  const { id: computer } = useConnection();
  const { data, error, reload } = useCall("worktree.list", { cwd: project });
  const worktrees = useSteadyOrder(data?.worktrees ?? [], ({ branch }) => branch);
  const [open, setOpen] = useState<{ step: Step; branch: string }>();
  const start = () => {
    newSessionOn(computer, project);
    useView.setState({ worktree: true });
  };
  const dialog = open && { cwd: project, branch: open.branch, onClose: () => setOpen(undefined) };
  const footer = (
    <Button icon={Plus} onClick={start}>
      New session in a new worktree
    </Button>
  );
  return (
    <Dialog title={`Worktrees of ${baseName(project)}`} size="medium" footer={footer} onClose={closeOverlay}>
      {!data && <Awaited what="The worktrees" error={error} reload={reload} />}
      {data && worktrees.length === 0 && (
        <Empty icon={GitBranch} title="No worktrees">
          A worktree is a copy of the project on a branch of its own. Those that Horon makes stay here until you remove
          them.
        </Empty>
      )}
      {worktrees.length > 0 && (
        <ul className="worktrees">
          {worktrees.map((worktree) => (
            <Row key={worktree.branch} worktree={worktree} go={(step) => setOpen({ step, branch: worktree.branch })} />
          ))}
        </ul>
      )}
      {dialog && (open.step === "merge" ? <MergeWorktree {...dialog} /> : <RemoveWorktree {...dialog} />)}
    </Dialog>
  );
}

function Row({ worktree, go }: { worktree: WorktreeInfo; go: (step: Step) => void }): ReactNode {
  const { branch, folder, subject, problem, sessions } = worktree;
  const { id: computer } = useConnection();
  const { administer } = useRights();
  const home = useHome();
  return (
    <li aria-label={branch}>
      <div className="worktree-head">
        <GitBranch className="faint" />
        <strong title={folder ? withTilde(folder, home) : undefined}>{branch}</strong>
        <ArrowRight className="faint" role="img" aria-label="merges into" />
        <span className="truncate faint spacer">{baseOf(worktree)}</span>
        <EditorButton path={folder ?? ""} title={`Open ${branch} in the editor`} disabled={!folder} />
        <IconButton
          small
          icon={Plus}
          label={`New session in ${branch}`}
          disabled={!folder}
          onClick={() => newSessionOn(computer, folder ?? undefined)}
        />
        {administer && (
          <>
            <IconButton small icon={Trash2} label={`Remove ${branch}…`} onClick={() => go("remove")} />
            <Button small icon={GitMerge} onClick={() => go("merge")}>
              Merge…
            </Button>
          </>
        )}
      </div>
      {problem ? <Failure error={problem} /> : <p className="faint">{describeStanding(worktree)}</p>}
      {sessions.map((session) => (
        <SessionLink key={session.id} listed={session} />
      ))}
      {sessions.length === 0 && (
        <p className="faint truncate">No session uses it.{subject && ` Last commit: ${revealHidden(subject)}`}</p>
      )}
    </li>
  );
}

function SessionLink({ listed }: { listed: SessionInfo }): ReactNode {
  const { id: computer, sessions } = useConnection();
  const session = useSession(listed.id) ?? listed;
  const attempt = attemptOf(session);
  const open = () => {
    sessions.note(session);
    openSession(session.id, null, computer);
  };
  return (
    <Button small variant="ghost" icon={MessageSquare} title="Open this session" onClick={open}>
      <span className="truncate">{titleOf(session)}</span>
      {attempt && <span className="badge">Attempt {attempt.number}</span>}
      {session.archived && <span className="badge">Archived</span>}
      <Mark session={session} />
    </Button>
  );
}
