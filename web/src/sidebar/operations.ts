// What can be done to a session as a whole. Its menu and the palette offer the same list.

import type { SessionInfo } from "@horon/sdk";
import { Archive, ArchiveRestore, ClipboardCopy, GitFork, Pencil, Trash2 } from "lucide-react";
import { copyText } from "../native/index.ts";
import type { Action } from "../state/actions.ts";
import { client } from "../state/client.ts";
import { noteSession, titleOf } from "../state/sessions.ts";
import { markRead } from "../state/unread.ts";
import { newSession, openSession, showOverlay, useView } from "../state/view.ts";
import { notify, reportFailure } from "../ui/notices.ts";

export function operationsOn(session: SessionInfo): (Action & { label: string; danger?: boolean })[] {
  const { id, archived } = session;
  return [
    {
      label: "Rename…",
      title: "Rename this session…",
      icon: Pencil,
      command: "rename",
      run: () => showOverlay({ type: "rename", session: id }),
    },
    {
      label: "Fork",
      title: "Fork this session",
      icon: GitFork,
      command: "fork",
      run: () => fork(id).catch(reportFailure),
    },
    {
      label: "Copy as Markdown",
      title: "Copy this session as Markdown",
      icon: ClipboardCopy,
      command: "copy",
      run: () => copy(id).catch(reportFailure),
    },
    {
      label: archived ? "Restore" : "Archive",
      title: archived ? "Restore this session from the archive" : "Archive this session",
      icon: archived ? ArchiveRestore : Archive,
      command: archived ? "restore" : "archive",
      run: () => setArchived(session, !archived).catch(reportFailure),
    },
    {
      label: "Delete…",
      title: "Delete this session…",
      icon: Trash2,
      danger: true,
      run: () => showOverlay({ type: "delete", session: id }),
    },
  ];
}

async function fork(session: string): Promise<void> {
  const copy = await client.call("session.fork", { session });
  noteSession(copy);
  markRead(copy);
  openSession(copy.id);
}

async function copy(session: string): Promise<void> {
  await copyText((await client.call("session.export", { session, format: "markdown" })).text);
  notify("Copied the session as Markdown.");
}

async function setArchived(session: SessionInfo, archived: boolean): Promise<void> {
  noteSession(await client.call("session.update", { session: session.id, archived }));
  if (!archived) return;
  if (useView.getState().session === session.id) newSession(session.project);
  notify(`Archived “${titleOf(session)}”.`, {
    label: "Undo",
    run: () => setArchived(session, false).catch(reportFailure),
  });
}
