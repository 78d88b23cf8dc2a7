// What stands above the composer before a session exists: where it will work.

import { ChevronDown, Columns3, Folder, FolderOpen, GitBranch } from "lucide-react";
import { lazy, type ReactNode, useId } from "react";
import { ComputerSelect } from "../computers/ComputerSelect.tsx";
import { useCall, useHome } from "../state/connection.ts";
import { newSessionOn, showOverlay, useView } from "../state/view.ts";
import { baseName, withTilde } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Switch } from "../ui/Switch.tsx";
import { Boundary, Failure } from "../ui/states.tsx";
import { changePlan, planAttempts, usePlan } from "../worktrees/plan.ts";

const StartOptions = lazy(() => import("../worktrees/StartOptions.tsx"));

const chooseFolder = () => showOverlay({ type: "folder" });

export function Start({ folder }: { folder: string | null }): ReactNode {
  const id = useId();
  const setWorktree = (worktree: boolean) => {
    useView.setState({ worktree });
    changePlan({ attempts: undefined });
  };
  const home = useHome();
  const attempts = usePlan().attempts !== undefined;
  const worktree = useView((view) => view.worktree) || attempts;
  const { data: git, error } = useCall("git.status", folder === null ? null : { cwd: folder });
  const computers = <ComputerSelect variant="ghost" onChange={newSessionOn} />;
  if (folder === null) {
    return (
      <div className="start column">
        <h1>Where should Horon work?</h1>
        <p>It reads, edits and runs commands in the folder that you choose.</p>
        <div>
          <Button variant="primary" icon={FolderOpen} keys="mod+o" onClick={chooseFolder}>
            Open a folder
          </Button>
          {computers}
        </div>
      </div>
    );
  }
  return (
    <div className="start column">
      <h1>What shall we do in {baseName(folder)}?</h1>
      {/* It stands above its switches, which so stay under the pointer when it comes or goes. */}
      <Boundary>{worktree && <StartOptions folder={folder} />}</Boundary>
      <div>
        <span className="start-place">
          {computers}
          <Button variant="ghost" icon={Folder} title="Choose another folder" onClick={chooseFolder}>
            <span className="truncate">{withTilde(folder, home)}</span>
            {git?.branch && <GitBranch className="faint" />}
            {git?.branch && <span className="truncate faint">{git.branch}</span>}
            <ChevronDown className="faint" />
          </Button>
        </span>
        {(git?.root || worktree) && (
          <span className="switch-line" title="A copy of the project on a new branch, which you can merge later">
            <Button
              variant="ghost"
              className="start-attempts"
              icon={Columns3}
              title="Send one message to several models, and keep the best result"
              aria-pressed={attempts}
              onClick={() => (attempts ? changePlan({ attempts: undefined }) : planAttempts())}
            >
              Attempts
            </Button>
            <Switch id={id} label="In a new worktree" checked={worktree} onChange={setWorktree} />
            <label htmlFor={id}>In a new worktree</label>
          </span>
        )}
      </div>
      {error && (
        <Failure error={error}>
          <Button onClick={chooseFolder}>Choose another folder</Button>
        </Failure>
      )}
    </div>
  );
}
