// What stands above the composer before a session exists: where it will work.

import { ChevronDown, Folder, FolderOpen, GitBranch } from "lucide-react";
import { type ReactNode, useId } from "react";
import { ComputerSelect } from "../computers/ComputerSelect.tsx";
import { useCall, useHome } from "../state/connection.ts";
import { newSessionOn, showOverlay, useView } from "../state/view.ts";
import { baseName, withTilde } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Switch } from "../ui/Switch.tsx";
import { Failure } from "../ui/states.tsx";

const chooseFolder = () => showOverlay({ type: "folder" });

export function Start({ folder }: { folder: string | null }): ReactNode {
  const id = useId();
  const setWorktree = (worktree: boolean) => useView.setState({ worktree });
  const home = useHome();
  const worktree = useView((view) => view.worktree);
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
      <div>
        <span className="start-place">
          {computers}
          <Button
            variant="ghost"
            className="start-folder"
            icon={Folder}
            title="Choose another folder"
            onClick={chooseFolder}
          >
            <span className="truncate">{withTilde(folder, home)}</span>
            {git?.branch && <GitBranch className="faint" />}
            {git?.branch && <span className="truncate faint">{git.branch}</span>}
            <ChevronDown className="faint" />
          </Button>
        </span>
        {(git?.root || worktree) && (
          <span className="switch-line" title="A copy of the project on a new branch, which you can merge later">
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
