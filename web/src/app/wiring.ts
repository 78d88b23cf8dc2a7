// Ties the stores to the daemon, the shell and one another, once, before the first paint.

import type { Change, HoronError, SessionInfo } from "@horon/sdk";
import { forgetUnsent } from "../changes/unsent.ts";
import { draftOf, extendDraft, forgetDrafts } from "../composer/drafts.ts";
import { follow, useLive } from "../conversation/live.ts";
import { homeFolder, onNavigate, setWatchedSession } from "../native/index.ts";
import { runShortcut } from "../state/actions.ts";
import { client } from "../state/client.ts";
import { refreshConfig, useConfig } from "../state/config.ts";
import { useHome } from "../state/home.ts";
import { usePreferences } from "../state/preferences.ts";
import { raise } from "../state/revisions.ts";
import { forgetSession, listed, noteSession, refreshSessions, useSessions } from "../state/sessions.ts";
import { forgetReading, isUnread, markRead } from "../state/unread.ts";
import { newSession, openSession, openSettings, showSetup, useView } from "../state/view.ts";
import { notify, reportFailure } from "../ui/notices.ts";

export function wire(): void {
  client.watch(hear);
  client.onState(({ status }) => status === "connected" && void greet());
  homeFolder().then((home) => useHome.setState(home, true), reportFailure);
  onNavigate((destination) => {
    if (destination.to === "session") openSession(destination.session);
    else if (destination.to === "new") newSession();
    else openSettings();
  });

  useView.subscribe(({ session }, before) => session !== before.session && show(session));
  show(useView.getState().session);
  useSessions.subscribe(noteShown);
  useLive.subscribe(({ session, error }) => {
    if (session === null || (error as HoronError | undefined)?.code !== "not_found") return;
    if (!useSessions.getState().byId[session]) notify(`There is no session ${session}.`);
    leave(session);
  });
  usePreferences.subscribe(({ theme }) => {
    if (document.documentElement.dataset.theme !== theme) document.documentElement.dataset.theme = theme;
  });
  // Applies the theme, and at the first start saves the time from which sessions can be unread.
  usePreferences.setState({});

  addEventListener("keydown", runShortcut);
  document.addEventListener("visibilitychange", noteShown);
  // The person may have changed files or branches elsewhere.
  addEventListener("focus", () => raise("files"));
  addEventListener("contextmenu", (event) => {
    const editable = event.target instanceof Element && event.target.matches("input, textarea");
    if (!editable && getSelection()?.isCollapsed !== false) event.preventDefault();
  });
}

/** Fetches what could not be had while the daemon was away. */
async function greet(): Promise<void> {
  if (useLive.getState().error !== undefined) follow(useView.getState().session);
  if (useSessions.getState().loaded) return;
  await Promise.all([refreshConfig(), refreshSessions()]);
  const { config } = useConfig.getState();
  const [latest] = listed(useSessions.getState().byId);
  const { unfinishedProfile } = usePreferences.getState();
  const unset = config?.profiles.every(({ name, default_model }) => name === unfinishedProfile && !default_model);
  if (unset && config?.error === null && !latest) showSetup(true);
  if (useView.getState().folder === null && latest) useView.setState({ folder: latest.project });
}

function hear(change: Change): void {
  if (change.type === "session") noteChange(change.session);
  else if (change.type === "session_removed") leave(change.session);
  else if (change.type === "sessions") void refreshSessions();
  else if (change.type === "config") void refreshConfig();
}

function noteChange(session: SessionInfo): void {
  const before = useSessions.getState().byId[session.id];
  // A new title or setting is nothing to read.
  const quiet = before?.activity === "idle" && before.last_turn === session.last_turn && !isUnread(before);
  if (quiet) markRead(session);
  noteSession(session);
}

function show(session: string | null): void {
  follow(session);
  setWatchedSession(session).catch(reportFailure);
  noteShown();
}

function noteShown(): void {
  const { session: id, folder } = useView.getState();
  const session = id === null ? undefined : useSessions.getState().byId[id];
  if (!session) return;
  if (!document.hidden) markRead(session);
  const next = session.worktree ? session.project : session.cwd;
  if (folder !== next) useView.setState({ folder: next });
}

/** Lets go of a session that no longer exists. What was being typed for it moves to a new one. */
function leave(session: string): void {
  if (useView.getState().session === session) {
    extendDraft(null, draftOf(session));
    newSession();
  }
  forgetSession(session);
  forgetReading(session);
  forgetDrafts(session);
  forgetUnsent(session);
}
