// The bar above the conversation: the session's title, where it works, and the buttons for the panes.

import type { SessionInfo } from "@horon/sdk";
import { ArrowLeft, Ellipsis, GitBranch, PanelLeft } from "lucide-react";
import type { ReactNode } from "react";
import { AttemptBadge } from "../attempts/AttemptBadge.tsx";
import { OpenServer } from "../jobs/OpenServer.tsx";
import { SessionMenu } from "../sidebar/SessionMenu.tsx";
import { useSeveralComputers } from "../state/computers.ts";
import { useCall, useComputer, useHome } from "../state/connection.ts";
import { useListedSessions } from "../state/everywhere.ts";
import { needsYou, titleOf } from "../state/sessions.ts";
import { openSession, showSidebar, togglePane, useView } from "../state/view.ts";
import { withTilde } from "../text/paths.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { describeKeys } from "../ui/keys.ts";
import { PANES } from "./panes.ts";

export function Header({ session }: { session: SessionInfo | undefined }): ReactNode {
  const sidebar = useView((view) => view.sidebar && !view.narrow);
  const pane = useView((view) => view.pane);
  return (
    <header className="header" data-empty={!session}>
      {!sidebar && <SidebarButton open={session} />}
      {session && (
        <>
          {session.parent && <Parent id={session.parent} />}
          <h1 className="truncate">{titleOf(session)}</h1>
          {session.parent && <span className="badge">Worker</span>}
          {session.archived && <span className="badge">Archived</span>}
          <AttemptBadge session={session} />
          <SessionMenu session={session} trigger={<IconButton small icon={Ellipsis} label="Session actions" />} />
          <FolderAndBranch session={session} />
          <OpenServer session={session} />
          {pane === null &&
            PANES.map(({ value, label, icon, keys }) => (
              <Button
                key={value}
                className="pane-button"
                variant="ghost"
                icon={icon}
                title={`${label} (${describeKeys(keys)})`}
                onClick={() => togglePane(value)}
              >
                {label}
              </Button>
            ))}
        </>
      )}
    </header>
  );
}

function SidebarButton({ open }: { open: SessionInfo | undefined }): ReactNode {
  const phone = useView((view) => view.phone);
  const wanted = useListedSessions().some(({ session }) => needsYou(session) && session !== open);
  return (
    <IconButton
      className={wanted ? "wanted" : undefined}
      icon={phone ? ArrowLeft : PanelLeft}
      label={wanted ? "Show the sidebar: a session needs you" : "Show the sidebar"}
      keys="mod+b"
      onClick={() => showSidebar(true)}
    />
  );
}

function Parent({ id }: { id: string }): ReactNode {
  return <IconButton icon={ArrowLeft} label="Back to the session that started it" onClick={() => openSession(id)} />;
}

function FolderAndBranch({ session: { cwd, project, worktree } }: { session: SessionInfo }): ReactNode {
  const home = useHome();
  const { name } = useComputer();
  const several = useSeveralComputers();
  const { data, error } = useCall("git.status", { cwd });
  const gone = error?.code === "not_found";
  const branch = gone ? null : (data?.branch ?? worktree);
  return (
    <div className="whereabouts" title={cwd}>
      {several && <span className="badge computer-badge truncate">{name}</span>}
      <span className="truncate">{withTilde(worktree ? project : cwd, home)}</span>
      {gone && <span className="badge">{worktree ? "Worktree removed" : "Folder is gone"}</span>}
      {branch && (
        <>
          <GitBranch />
          <span className="truncate">{branch}</span>
        </>
      )}
    </div>
  );
}
