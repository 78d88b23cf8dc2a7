// Sends the draft. It stays saved, and on screen, until the daemon has it on disk.

import type { Delivery } from "@horon/sdk";
import { create } from "zustand";
import { transcript } from "../conversation/transcript.ts";
import { turnsOf } from "../conversation/turns.ts";
import { planFolders } from "../folders/added.ts";
import { commandNamed } from "../state/actions.ts";
import type { Connection } from "../state/connection.ts";
import { newSessionSettings, retractFullMode } from "../state/settings.ts";
import { openSession, showOverlay, useView } from "../state/view.ts";
import { notify } from "../ui/notices.ts";
import { changeDraft, draftOf } from "./drafts.ts";
import { isEmpty, remainder } from "./editing.ts";

interface Sending {
  work?: "sending" | "worktree";
  error?: unknown;
}

const IDLE: Sending = {};
/** By session, with "" for a new one. */
const useSendings = create<Record<string, Sending>>(() => ({}));
/** Each gives the session that it went to, so that a second message follows the first into one just made. */
const underWay = new Map<string | null, Promise<string | null>>();

export function useSending(session: string | null): Sending {
  return useSendings((all) => all[session ?? ""] ?? IDLE);
}

export function noteSending(session: string | null, sending: Sending): void {
  useSendings.setState({ [session ?? ""]: sending });
}

export function sendDraft(connection: Connection, delivery: Delivery): void {
  const { session } = useView.getState();
  // A worktree's set-up can take minutes, and by then the draft may be half of something else.
  if (ranCommand(session) || useSendings.getState()[session ?? ""]?.work === "worktree") return;
  const earlier = underWay.get(session) ?? Promise.resolve(session);
  const sent = earlier.then((target) => send(connection, target, delivery));
  track(session, sent);
}

function track(session: string | null, sent: Promise<string | null>): void {
  underWay.set(session, sent);
  void sent.then(() => underWay.get(session) === sent && underWay.delete(session));
}

/** A draft that is just a command's name is never meant for the model. */
function ranCommand(session: string | null): boolean {
  const name = /^\/([\w-]+)\s*$/.exec(draftOf(session).text)?.[1];
  const command = name === undefined ? undefined : commandNamed(name);
  if (command?.enabled === false) notify(`/${name} cannot be used just now.`);
  else if (command) {
    changeDraft(session, { text: "" });
    command.run();
  }
  return command !== undefined;
}

async function send(connection: Connection, open: string | null, delivery: Delivery): Promise<string | null> {
  const draft = draftOf(open);
  const { folder, worktree } = useView.getState();
  if (isEmpty(draft)) return open;
  if (open === null && folder === null) {
    showOverlay({ type: "folder" });
    return open;
  }
  let session = open;
  try {
    session ??= await createSession(connection, folder ?? "", worktree);
    noteSending(session, { work: "sending" });
    await turnsOf(connection, session).prompt(draft, delivery);
    changeDraft(session, remainder(draftOf(session), draft));
    if (useView.getState().session === session) transcript.current?.toLatest();
    noteSending(session, IDLE);
  } catch (error) {
    noteSending(session, { error });
  }
  return session;
}

async function createSession(connection: Connection, cwd: string, worktree: boolean): Promise<string> {
  noteSending(null, { work: worktree ? "worktree" : "sending" });
  const settings = await newSessionSettings(connection);
  const folders = useView.getState().added[cwd];
  const session = await connection.call("session.create", { cwd, worktree, settings: { ...settings, folders } });
  planFolders(cwd, []);
  retractFullMode();
  connection.sessions.note(session);
  changeDraft(session.id, draftOf(null));
  changeDraft(null, { text: "", images: [] });
  noteSending(null, IDLE);
  // What is sent from the session's own page must wait for its first message too.
  track(session.id, underWay.get(null) ?? Promise.resolve(session.id));
  underWay.delete(null);
  if (useView.getState().session === null) openSession(session.id);
  return session.id;
}
