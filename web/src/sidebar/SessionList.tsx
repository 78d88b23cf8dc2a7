// One computer's sessions in the sidebar, by project.

import type { SessionInfo } from "@horon/sdk";
import { ChevronRight, Ellipsis, GitBranch, Plus } from "lucide-react";
import { type MouseEvent, memo, type ReactNode, useMemo, useState } from "react";
import { attemptOf } from "../attempts/tags.ts";
import { refocusing } from "../composer/drafts.ts";
import { useComputerPreferences, useConnection } from "../state/connection.ts";
import { listed, needsYou, titleOf, useSessions } from "../state/sessions.ts";
import { isUnread } from "../state/unread.ts";
import { newSessionOn, openSession, showOverlay, useShownSession } from "../state/view.ts";
import { IconButton } from "../ui/Button.tsx";
import { Failure } from "../ui/states.tsx";
import { Item } from "./Item.tsx";
import { useRowInSight } from "./inSight.ts";
import { Mark } from "./Mark.tsx";
import { byProject, type Project } from "./projects.ts";
import { SessionMenu } from "./SessionMenu.tsx";

/** One menu serves all rows, from where it was asked for. */
interface MenuRequest {
  session: SessionInfo;
  left: number;
  top: number;
  opener: HTMLElement;
}

type OnMenu = (request: MenuRequest) => void;

const AT_FIRST = 8;

export function SessionList(): ReactNode {
  const { sessions } = useConnection();
  const { byId, loaded, more, error } = useSessions((state) => state);
  const projects = useMemo(() => byProject(listed(byId)), [byId]);
  const [menu, setMenu] = useState<MenuRequest>();
  const retry = () => sessions.refresh();
  return (
    <>
      {projects.map((project) => (
        <ProjectGroup key={project.path} project={project} onMenu={setMenu} />
      ))}
      {error !== undefined && <Failure title="Sessions could not be listed" error={error} onRetry={retry} />}
      {loaded && projects.length === 0 && <p className="sidebar-note">Your sessions will be here, by project.</p>}
      {more && (
        <Item className="sidebar-more" onClick={() => sessions.refresh(1)}>
          Load older sessions
        </Item>
      )}
      {menu && (
        <SessionMenu
          session={menu.session}
          open
          onOpenChange={() => {
            setMenu(undefined);
            menu.opener.focus();
          }}
          trigger={
            <button
              type="button"
              className="menu-anchor"
              aria-label="Session actions"
              tabIndex={-1}
              style={{ left: menu.left, top: menu.top }}
            />
          }
        />
      )}
    </>
  );
}

function ProjectGroup({ project, onMenu }: { project: Project; onMenu: OnMenu }): ReactNode {
  const { path, name, sessions } = project;
  const connection = useConnection();
  const open = useShownSession(connection.id);
  const preferences = useComputerPreferences((all) => all);
  const folded = preferences.folded.includes(path);
  const [limit, setLimit] = useState(AT_FIRST);
  const recent = new Set(sessions.toSorted((a, b) => b.updated - a.updated).slice(0, folded ? 0 : limit));
  // What is open, at work, asking or unread is never hidden.
  const shown = sessions.filter(
    (session) =>
      recent.has(session) ||
      session.id === open ||
      session.activity !== "idle" ||
      needsYou(session) ||
      isUnread(session, preferences),
  );
  const fold = () =>
    connection.preferences.setState(({ folded: all }) => ({
      folded: folded ? all.filter((p) => p !== path) : [...all, path],
    }));
  const start = refocusing(() => newSessionOn(connection.id, path));
  return (
    <div className="project">
      <div className="sidebar-row">
        <Item className="project-name" title={path} aria-expanded={!folded} onClick={fold}>
          <span className="truncate">{name}</span>
          <ChevronRight />
        </Item>
        <IconButton
          small
          className="project-worktrees"
          icon={GitBranch}
          label={`Worktrees of ${name}`}
          onClick={() => showOverlay({ type: "worktrees", project: path, computer: connection.id })}
        />
        <IconButton small icon={Plus} label={`New session in ${name}`} onClick={start} />
      </div>
      <ul>
        {shown.map((session) => (
          <SessionRow key={session.id} session={session} open={session.id === open} onMenu={onMenu} />
        ))}
      </ul>
      {!folded && shown.length < sessions.length && (
        <Item className="sidebar-more" tabIndex={-1} onClick={() => setLimit(limit + 50)}>
          {sessions.length - shown.length} more
        </Item>
      )}
    </div>
  );
}

const SessionRow = memo(function SessionRow(props: { session: SessionInfo; open: boolean; onMenu: OnMenu }): ReactNode {
  const { session, open, onMenu } = props;
  const { id: computer, keyOf } = useConnection();
  const row = useRowInSight(needsYou(session) ? keyOf(session.id) : null);
  const title = titleOf(session);
  const attempt = attemptOf(session);
  const showMenu = (event: MouseEvent<HTMLElement>) => {
    event.preventDefault();
    const opener = event.currentTarget;
    const { left, bottom } = opener.getBoundingClientRect();
    const pointed = event.type === "contextmenu" && event.clientX > 0;
    onMenu({ session, opener, left: pointed ? event.clientX : left, top: pointed ? event.clientY : bottom });
  };
  return (
    <li ref={row} className="sidebar-row">
      <Item
        className="session"
        title={title}
        tabIndex={open ? 0 : -1}
        aria-current={open ? "page" : undefined}
        onClick={() => openSession(session.id, null, computer)}
        onContextMenu={showMenu}
      >
        <Mark session={session} />
        <span className="truncate spacer">{title}</span>
        {attempt ? (
          <span className="badge" title={`Attempt ${attempt.number} of ${attempt.total}`}>
            {attempt.kept ? "Kept" : `${attempt.number}/${attempt.total}`}
          </span>
        ) : (
          session.worktree && <GitBranch aria-label="In a worktree" />
        )}
      </Item>
      <IconButton small icon={Ellipsis} label={`Actions for ${title}`} tabIndex={-1} onClick={showMenu} />
    </li>
  );
});
