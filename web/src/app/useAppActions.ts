// The actions that belong to no one part of the window.

import type { SessionInfo } from "@horon/sdk";
import {
  Archive,
  ArrowDown,
  ArrowUp,
  Box,
  ChartColumn,
  Columns3,
  Command,
  FileSearch,
  FolderOpen,
  FoldVertical,
  GitBranch,
  GitBranchPlus,
  GitCommitHorizontal,
  GitMerge,
  Hand,
  Monitor,
  Moon,
  PanelLeft,
  Pencil,
  Play,
  Search,
  Server,
  Settings,
  Square,
  SquarePen,
  Sun,
  TextCursor,
  Undo2,
  X,
} from "lucide-react";
import { useLingering } from "../approvals/notice.ts";
import { refocusing } from "../composer/drafts.ts";
import { MODES } from "../composer/modes.ts";
import { useLive } from "../conversation/live.ts";
import { turnsOf } from "../conversation/turns.ts";
import { goToFile } from "../files/open.ts";
import { useNative } from "../native/context.ts";
import { PUBLISH_ACTIONS } from "../publishing/requests.ts";
import { operationsOn } from "../sidebar/operations.ts";
import { byProject } from "../sidebar/projects.ts";
import { startSearch } from "../sidebar/search.ts";
import { type Action, useActions } from "../state/actions.ts";
import { LOCAL, useComputers } from "../state/computers.ts";
import { type Connection, useConnection } from "../state/connection.ts";
import type { ListedSession } from "../state/everywhere.ts";
import { setTheme } from "../state/preferences.ts";
import { useRights } from "../state/rights.ts";
import { listed, needsYou } from "../state/sessions.ts";
import { changeSettings } from "../state/settings.ts";
import { isUnread } from "../state/unread.ts";
import * as view from "../state/view.ts";
import { notify } from "../ui/notices.ts";
import { planAttempts } from "../worktrees/plan.ts";
import { PANES } from "./panes.ts";

export function useAppActions(session: SessionInfo | undefined): void {
  const connection = useConnection();
  const native = useNative();
  const { administer } = useRights();
  const running = useLive(({ status }) => status.phase !== null);
  const asking = useLingering(useLive(({ status }) => status.approvals.length > 0));
  const covered = view.useView(view.isCovered);
  const reviewing = view.useView(({ pane }) => pane === "changes");
  const project = view.useView(({ folder }) => session?.project ?? folder);
  useActions([
    { title: "Close the drawer", icon: X, keys: "escape", enabled: covered, run: refocusing(view.closeDrawers) },
    ...NAVIGATION,
    ...(session ? sessionActions(connection, session, running, asking) : []),
    ...(session ? operationsOn(connection, native, session, administer) : []),
    ...(session && !reviewing ? reviewActions(session) : []),
    ...(session && administer ? PUBLISH_ACTIONS : []),
    {
      title: "Worktrees…",
      icon: GitBranch,
      command: "worktrees",
      enabled: project !== null,
      run: () => project !== null && view.showOverlay({ type: "worktrees", project }),
    },
    ...choices(connection, administer),
    {
      title: "Add a computer…",
      icon: Server,
      enabled: native.ssh !== undefined,
      run: () => view.showOverlay({ type: "add-computer", computer: LOCAL }),
    },
  ]);
}

const show = (type: "palette" | "folder" | "model" | "archive" | "usage") => () => view.showOverlay({ type });

const NAVIGATION: Action[] = [
  { title: "New session", icon: SquarePen, keys: "mod+n", command: "new", run: refocusing(() => view.newSession()) },
  {
    title: "New session in a worktree",
    icon: GitBranchPlus,
    keys: "mod+shift+n",
    command: "worktree",
    run: refocusing(() => view.newSession(undefined, true)),
  },
  {
    title: "New attempts: one prompt, several models",
    icon: Columns3,
    command: "attempts",
    keywords: "compare best of",
    run: refocusing(planAttempts),
  },
  { title: "Open a folder…", icon: FolderOpen, keys: "mod+o", command: "folder", run: show("folder") },
  {
    title: "Search all sessions",
    icon: Search,
    keys: "mod+shift+f",
    command: "search",
    argument: "text to find",
    run: startSearch,
  },
  { title: "Go to the next session that needs you", icon: Hand, keys: "mod+j", run: openNextWaiting },
  { title: "Go to the session above", icon: ArrowUp, keys: "alt+arrowup", run: () => openNeighbour(-1) },
  { title: "Go to the session below", icon: ArrowDown, keys: "alt+arrowdown", run: () => openNeighbour(1) },
  { title: "Go to the composer", icon: TextCursor, keys: "mod+l", run: refocusing(view.closeDrawers) },
];

const choices = (connection: Connection, administer: boolean): Action[] => [
  { title: "Choose a model…", icon: Box, keys: "mod+shift+m", command: "model", run: show("model") },
  ...MODES.map(({ value: mode, label, icon }) => ({
    title: `Mode: ${label}`,
    icon,
    command: mode,
    enabled: administer || mode !== "full",
    run: () => changeSettings(connection, { mode }),
  })),
  { title: "Usage and cost", icon: ChartColumn, command: "usage", run: show("usage") },
  { title: "Archived sessions…", icon: Archive, run: show("archive") },
  {
    title: "Show or hide the sidebar",
    icon: PanelLeft,
    keys: "mod+b",
    run: () => view.showSidebar(!view.useView.getState().sidebar),
  },
  { title: "Theme: Follow the system", icon: Monitor, run: () => setTheme("system") },
  { title: "Theme: Light", icon: Sun, run: () => setTheme("light") },
  { title: "Theme: Dark", icon: Moon, run: () => setTheme("dark") },
  { title: "Settings", icon: Settings, keys: "mod+,", command: "settings", run: () => view.openSettings() },
  { title: "All commands and shortcuts", icon: Command, keys: "mod+k", command: "help", run: show("palette") },
];

function sessionActions(connection: Connection, session: SessionInfo, running: boolean, asking: boolean): Action[] {
  const { id, last_turn } = session;
  const { stop, resume, compact } = turnsOf(connection, id);
  const worker = session.parent !== null;
  const unfinished = !running && !worker && last_turn !== null && last_turn !== "completed";
  return [
    {
      title: "Stop this turn",
      icon: Square,
      keys: asking ? undefined : "escape",
      command: "stop",
      enabled: running,
      run: stop,
    },
    { title: "Continue the last turn", icon: Play, command: "continue", enabled: unfinished, run: resume },
    ...PANES.map(({ value, label, icon, keys }) => ({
      title: `Show or hide ${label}`,
      icon,
      keys,
      command: value,
      run: () => view.togglePane(value),
    })),
    { title: "Go to a file", icon: FileSearch, keys: "mod+p", keywords: "open find", run: goToFile },
    {
      title: "Edit your last message…",
      icon: Pencil,
      command: "edit",
      enabled: !worker,
      run: () => editLastMessage(connection, id),
    },
    {
      title: "Shorten the context",
      icon: FoldVertical,
      command: "compact",
      enabled: !running && !worker,
      run: compact,
    },
  ];
}

/** Ways to the Changes pane, which offers these itself once it shows what they would act on. */
function reviewActions({ worktree }: SessionInfo): Action[] {
  const run = () => view.showPane("changes");
  return [
    { title: "Undo a change or go back…", icon: Undo2, run },
    { title: "Review and commit…", icon: GitCommitHorizontal, command: "commit", run },
    { title: "Merge or remove the worktree…", icon: GitMerge, enabled: worktree !== null, run },
  ];
}

function inSidebarOrder(): ListedSession[] {
  return useComputers.getState().flatMap((computer) =>
    byProject(listed(computer.connection.sessions.store.getState().byId))
      .flatMap(({ sessions }) => sessions)
      .map((session) => ({ computer, session })),
  );
}

const isOpen = ({ computer, session }: ListedSession) => view.isShown(computer.id, session.id);
const open = ({ computer, session }: ListedSession) => view.openSession(session.id, null, computer.id);

function openNeighbour(step: number): void {
  const all = inSidebarOrder();
  const next = all[all.findIndex(isOpen) + step];
  if (next) open(next);
}

function openNextWaiting(): void {
  const all = inSidebarOrder();
  const at = all.findIndex(isOpen);
  const others = [...all.slice(at + 1), ...all.slice(0, Math.max(at, 0))];
  const next =
    others.find(({ session }) => needsYou(session)) ??
    others.find(({ computer, session }) => isUnread(session, computer.connection.preferences.getState()));
  if (next) open(next);
  else notify("No other session needs you.");
}

function editLastMessage({ live }: Connection, session: string): void {
  const { past, tail } = live.store.getState().pages;
  const row = [...past, tail].flatMap(({ rows }) => rows).findLast((row) => row.type === "user");
  if (row) view.showOverlay({ type: "edit", session, seq: row.seq, text: row.text, images: row.images });
  else notify("Scroll to the message, and use its pencil.");
}
