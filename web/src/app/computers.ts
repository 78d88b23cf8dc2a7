// Adds computers to the page and removes them, and keeps the view in step with what happens on each.

import { forgetUnsent } from "../changes/unsent.ts";
import { draftOf, extendDraft, forgetDrafts } from "../composer/drafts.ts";
import { type Computer, findComputer, useComputers } from "../state/computers.ts";
import { readConfig } from "../state/config.ts";
import type { Connection } from "../state/connection.ts";
import { forgetPreferences } from "../state/preferences.ts";
import { listed } from "../state/sessions.ts";
import { forgetReading, markRead } from "../state/unread.ts";
import { isShown, newSession, showSetup, useView } from "../state/view.ts";
import { codeOf, notify } from "../ui/notices.ts";

export function addComputer(computer: Computer): void {
  if (findComputer(computer.id)) throw new Error(`${computer.name} is here already.`);
  const { connection } = computer;
  const { client, sessions, live, preferences } = connection;
  client.watch((change) => change.type === "session_removed" && leave(connection, change.session));
  client.onState(({ status }) => status === "connected" && void onConnected(computer));
  sessions.store.subscribe(() => noteShown(connection));
  live.store.subscribe(({ session, error }) => {
    if (session === null || codeOf(error) !== "not_found") return;
    if (!sessions.get(session)) notify(`There is no session ${session}.`);
    leave(connection, session);
  });
  // The first time, this saves the time from which its sessions can be unread.
  preferences.setState({});
  useComputers.setState((computers) => [...computers, computer], true);
  if (client.state.status === "connected") void onConnected(computer);
}

export function renameComputer(id: string, name: string): void {
  if (findComputer(id)?.name === name) return;
  useComputers.setState((computers) => computers.map((each) => (each.id === id ? { ...each, name } : each)), true);
}

/** Closes its connection. Its sessions go on, and the drafts for them are there if it is added again. */
export function removeComputer(id: string): void {
  const computer = findComputer(id);
  useComputers.setState((computers) => computers.filter((other) => other !== computer), true);
  computer?.connection.client.close();
  forgetPreferences(id);
}

/** Marks the session on screen as read, and has a new one start in its folder, or else in the latest project. */
export function noteShown(connection: Connection): void {
  const { computer, session: id, folder } = useView.getState();
  if (computer !== connection.id) return;
  const session = connection.sessions.get(id);
  if (session && !document.hidden) markRead(connection, session);
  const own = session?.worktree ? session.project : session?.cwd;
  const next = own ?? folder ?? listed(connection.sessions.store.getState().byId)[0]?.project ?? null;
  if (folder !== next) useView.setState({ folder: next });
}

/** Fetches what could not be had while the daemon was away. */
async function onConnected({ kind, connection }: Computer): Promise<void> {
  const { sessions, live } = connection;
  const followed = live.store.getState();
  if (followed.error !== undefined) live.follow(followed.session);
  if (sessions.store.getState().loaded) return;
  if (kind !== "local" || useComputers.getState().length > 1) return sessions.refresh();
  // The banner says why a config could not be read.
  const [config] = await Promise.all([readConfig(connection).catch(() => undefined), sessions.refresh()]);
  const unset = config?.profiles.length === 0;
  if (unset && config?.error === null && listed(sessions.store.getState().byId).length === 0) showSetup(true);
}

/** Lets go of a session that no longer exists. What was being typed for it moves to a new one. */
function leave(connection: Connection, session: string): void {
  const { id, keyOf, sessions } = connection;
  if (isShown(id, session)) {
    extendDraft(keyOf(null), draftOf(keyOf(session)));
    newSession();
  }
  sessions.forget(session);
  forgetReading(connection, session);
  forgetDrafts(keyOf(session));
  forgetUnsent(keyOf(session));
}
