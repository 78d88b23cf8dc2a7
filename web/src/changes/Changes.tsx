// What has changed, for review: the session's own edits, or all that git sees.

import type { SessionInfo } from "@horon/sdk";
import type { ReactNode } from "react";
import { create } from "zustand";
import { Segments } from "../ui/Segments.tsx";
import { ReviewBar } from "./Comments.tsx";
import { GitChanges } from "./GitChanges.tsx";
import { SessionEdits } from "./SessionEdits.tsx";
import { WorktreeMenu } from "./Worktree.tsx";
import "./changes.css";

const SCOPES = [
  { value: "session", label: "This session" },
  { value: "head", label: "Uncommitted" },
  { value: "branch", label: "Branch" },
] as const;

type Scope = (typeof SCOPES)[number]["value"];

const useScope = create<Scope>(() => "session");
const setScope = (scope: Scope) => useScope.setState(scope, true);

export default function Changes({ session }: { session: SessionInfo }): ReactNode {
  const scope = useScope();
  return (
    <>
      <div className="pane-bar changes-scopes">
        <Segments small label="Which changes" options={SCOPES} value={scope} onChange={setScope} />
        {session.worktree && <WorktreeMenu session={session} branch={session.worktree} />}
      </div>
      {scope === "session" ? (
        <SessionEdits session={session} onShowUncommitted={() => setScope("head")} />
      ) : (
        <GitChanges key={scope} session={session} against={scope} />
      )}
      <ReviewBar session={session} />
    </>
  );
}
