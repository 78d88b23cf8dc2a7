// Ties what the window shows to its connection and its shell, once, before the first paint.

import type { HoronError } from "@horon/sdk";
import { forgetUnsent } from "../changes/unsent.ts";
import { draftOf, extendDraft, forgetDrafts } from "../composer/drafts.ts";
import type { Native } from "../native/context.ts";
import { runShortcut } from "../state/actions.ts";
import { FILES, invalidate } from "../state/cache.ts";
import { readConfig } from "../state/config.ts";
import type { Connection } from "../state/connection.ts";
import { usePreferences } from "../state/preferences.ts";
import { listed } from "../state/sessions.ts";
import { forgetReading, markRead } from "../state/unread.ts";
import { newSession, openSession, openSettings, showSetup, useView } from "../state/view.ts";
import { notify, reportFailure } from "../ui/notices.ts";

export function wire(connection: Connection, native: Native): void {
  const { client, queries, sessions, live } = connection;
  const show = (session: string | null) => {
    live.follow(session);
    native.setWatchedSession?.(session).catch(reportFailure);
    noteShown(connection);
  };
  client.watch((change) => change.type === "session_removed" && leave(connection, change.session));
  client.onState(({ status }) => status === "connected" && void onConnected(connection));
  native.onNavigate((destination) => {
    if (destination.to === "session") openSession(destination.session);
    else if (destination.to === "new") newSession();
    else openSettings();
  });

  useView.subscribe(({ session }, before) => session !== before.session && show(session));
  show(useView.getState().session);
  sessions.store.subscribe(() => noteShown(connection));
  live.store.subscribe(({ session, error }) => {
    if (session === null || (error as HoronError | undefined)?.code !== "not_found") return;
    if (!sessions.get(session)) notify(`There is no session ${session}.`);
    leave(connection, session);
  });
  usePreferences.subscribe(({ theme }) => {
    if (document.documentElement.dataset.theme !== theme) document.documentElement.dataset.theme = theme;
  });
  // Applies the theme, and at the first start saves the time from which sessions can be unread.
  usePreferences.setState({});

  addEventListener("keydown", runShortcut);
  document.addEventListener("visibilitychange", () => noteShown(connection));
  // The person may have changed files or branches elsewhere.
  addEventListener("focus", () => invalidate(queries, [...FILES, "job.list", "egress.list"]));
  addEventListener("contextmenu", (event) => {
    const editable = event.target instanceof Element && event.target.matches("input, textarea");
    if (!editable && getSelection()?.isCollapsed !== false) event.preventDefault();
  });
}

/** Fetches what could not be had while the daemon was away. */
async function onConnected(connection: Connection): Promise<void> {
  const { sessions, live } = connection;
  if (live.store.getState().error !== undefined) live.follow(useView.getState().session);
  if (sessions.store.getState().loaded) return;
  // The banner says why a config could not be read.
  const [config] = await Promise.all([readConfig(connection).catch(() => undefined), sessions.refresh()]);
  const [latest] = listed(sessions.store.getState().byId);
  const { unfinishedProfile } = usePreferences.getState();
  const unset = config?.profiles.every(({ name, default_model }) => name === unfinishedProfile && !default_model);
  if (unset && config?.error === null && !latest) showSetup(true);
  if (useView.getState().folder === null && latest) useView.setState({ folder: latest.project });
}

function noteShown({ sessions }: Connection): void {
  const { session: id, folder } = useView.getState();
  const session = sessions.get(id);
  if (!session) return;
  if (!document.hidden) markRead(session);
  const next = session.worktree ? session.project : session.cwd;
  if (folder !== next) useView.setState({ folder: next });
}

/** Lets go of a session that no longer exists. What was being typed for it moves to a new one. */
function leave({ sessions }: Connection, session: string): void {
  if (useView.getState().session === session) {
    extendDraft(null, draftOf(session));
    newSession();
  }
  sessions.forget(session);
  forgetReading(session);
  forgetDrafts(session);
  forgetUnsent(session);
}
