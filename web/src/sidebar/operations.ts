// What can be done to a session as a whole. Its menu and the palette offer the same list.

import type { SessionInfo } from "@horon/sdk";
import { Archive, ArchiveRestore, ClipboardCopy, GitFork, Pencil, Trash2 } from "lucide-react";
import type { Native } from "../native/context.ts";
import type { Action } from "../state/actions.ts";
import type { Connection } from "../state/connection.ts";
import { titleOf } from "../state/sessions.ts";
import { markRead } from "../state/unread.ts";
import { isShown, newSession, openSession, showOverlay } from "../state/view.ts";
import { notify, reportFailure } from "../ui/notices.ts";

type Operation = Action & { label: string; danger?: boolean };

export function operationsOn(
  connection: Connection,
  native: Native,
  session: SessionInfo,
  administer: boolean,
): Operation[] {
  const { id, archived } = session;
  return [
    {
      label: "Rename…",
      title: "Rename this session…",
      icon: Pencil,
      command: "rename",
      argument: "new title",
      run: (title) =>
        title
          ? connection.call("session.update", { session: id, tags: { title } }).then(connection.sessions.note)
          : showOverlay({ type: "rename", session: id, computer: connection.id }),
    },
    {
      label: "Fork",
      title: "Fork this session",
      icon: GitFork,
      command: "fork",
      run: () => fork(connection, id).catch(reportFailure),
    },
    {
      label: "Copy as Markdown",
      title: "Copy this session as Markdown",
      icon: ClipboardCopy,
      command: "copy",
      run: () => copy(connection, native, id).catch(reportFailure),
    },
    {
      label: archived ? "Restore" : "Archive",
      title: archived ? "Restore this session from the archive" : "Archive this session",
      icon: archived ? ArchiveRestore : Archive,
      command: archived ? "restore" : "archive",
      run: () => setArchived(connection, session, !archived).catch(reportFailure),
    },
    {
      label: "Delete…",
      title: "Delete this session…",
      icon: Trash2,
      danger: true,
      enabled: administer,
      run: () => showOverlay({ type: "delete", session: id, computer: connection.id }),
    },
  ];
}

async function fork(connection: Connection, session: string): Promise<void> {
  const copy = await connection.call("session.fork", { session, retitle: true });
  connection.sessions.note(copy);
  markRead(connection, copy);
  openSession(copy.id, null, connection.id);
}

async function copy({ call }: Connection, { copyText }: Native, session: string): Promise<void> {
  await copyText((await call("session.export", { session, format: "markdown" })).text);
  notify("Copied the session as Markdown.");
}

async function setArchived(connection: Connection, session: SessionInfo, archived: boolean): Promise<void> {
  connection.sessions.note(await connection.call("session.update", { session: session.id, archived }));
  if (!archived) return;
  if (isShown(connection.id, session.id)) newSession(session.project);
  const note = session.activity === "idle" ? "" : " Its turn goes on, and it is listed whenever it needs you.";
  notify(`Archived “${titleOf(session)}”.${note}`, {
    label: "Undo",
    run: () => setArchived(connection, session, false).catch(reportFailure),
  });
}
