// What has changed, for review: the session's own timeline, or all that git sees.

import type { SessionInfo } from "@horon/sdk";
import { GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import { Conflicts } from "../conflicts/Conflicts.tsx";
import { Publishing } from "../publishing/Publishing.tsx";
import { useCall } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { newSession, showOverlay } from "../state/view.ts";
import { Button } from "../ui/Button.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Segments } from "../ui/Segments.tsx";
import { Empty } from "../ui/states.tsx";
import { WorktreeMenu } from "../worktrees/WorktreeMenu.tsx";
import { ReviewBar } from "./Comments.tsx";
import { GitChanges } from "./GitChanges.tsx";
import { OthersEdits } from "./OthersEdits.tsx";
import { setScope, useScope } from "./scope.ts";
import { Timeline } from "./Timeline.tsx";
import "./changes.css";

const SCOPES = [
  { value: "session", label: "This session" },
  { value: "head", label: "Uncommitted" },
  { value: "branch", label: "Branch" },
] as const;

export default function Changes({ session }: { session: SessionInfo }): ReactNode {
  const scope = useScope();
  const { administer } = useRights();
  const status = useCall("git.status", { cwd: session.cwd });
  if (!status.data && !status.error) return <Awaited what="The changes" reload={status.reload} />;
  if (session.worktree && status.error?.code === "not_found") {
    const actions = (
      <>
        <Button onClick={() => newSession(session.project)}>New session in the project</Button>
        <Button onClick={() => showOverlay({ type: "worktrees", project: session.project })}>Worktrees</Button>
      </>
    );
    return (
      <Empty icon={GitBranch} title="This worktree was removed" actions={actions}>
        The conversation stays, but it has no folder to work in.
      </Empty>
    );
  }
  return (
    <>
      <div className="pane-bar changes-scopes">
        <Segments small label="Which changes" options={SCOPES} value={scope} onChange={setScope} />
        {session.worktree && administer && <WorktreeMenu session={session} branch={session.worktree} />}
      </div>
      <Conflicts session={session} />
      {scope === "session" ? (
        <Timeline session={session} onShowUncommitted={() => setScope("head")} />
      ) : (
        <GitChanges key={scope} session={session} against={scope} />
      )}
      <Publishing session={session} />
      <ReviewBar session={session} />
      <OthersEdits session={session} />
    </>
  );
}
