// Sends the draft. It stays saved, and on screen, until the daemon has it on disk, or its connection has taken it over.

import type { Delivery } from "@horon/sdk";
import { create } from "zustand";
import { transcript } from "../conversation/transcript.ts";
import { turnsOf } from "../conversation/turns.ts";
import { planFolders } from "../folders/added.ts";
import type { Connection } from "../state/connection.ts";
import { newSessionSettings, retractFullMode } from "../state/settings.ts";
import { isShown, openSession, showOverlay, useView } from "../state/view.ts";
import { changePlan, type Plan, planKey, planOf } from "../worktrees/plan.ts";
import { changeDraft, type Draft, draftOf } from "./drafts.ts";
import { isEmpty, remainder } from "./editing.ts";
import { ranCommand } from "./slash.ts";

interface Sending {
  work?: "sending" | "worktree";
  error?: unknown;
}

const IDLE: Sending = {};
/** By the draft's key. */
const useSendings = create<Record<string, Sending>>(() => ({}));
/** Each gives the session that it went to, so that a second message follows the first into one just made. */
const underWay = new Map<string, Promise<string | null>>();

export function useSending(key: string): Sending {
  return useSendings((all) => all[key] ?? IDLE);
}

export function noteSending(key: string, sending: Sending): void {
  useSendings.setState({ [key]: sending });
}

export function sendDraft(connection: Connection, delivery: Delivery): void {
  const { session } = useView.getState();
  const key = connection.keyOf(session);
  // A worktree's set-up can take minutes, and by then the draft may be half of something else.
  if (ranCommand(connection, key) || useSendings.getState()[key]?.work === "worktree") return;
  const earlier = underWay.get(key) ?? Promise.resolve(session);
  const sent = earlier.then((target) => send(connection, target, delivery));
  track(key, sent);
}

function track(key: string, sent: Promise<string | null>): void {
  underWay.set(key, sent);
  void sent.then(() => underWay.get(key) === sent && underWay.delete(key));
}

async function send(connection: Connection, open: string | null, delivery: Delivery): Promise<string | null> {
  const { id, keyOf } = connection;
  const draft = draftOf(keyOf(open));
  const { computer, folder, worktree } = useView.getState();
  // The folder on screen may by now be one of another computer.
  if (isEmpty(draft) || (open === null && computer !== id)) return open;
  if (open === null && folder === null) {
    showOverlay({ type: "folder" });
    return open;
  }
  let session = open;
  try {
    const planned = planKey();
    const plan = planOf(planned);
    if (session === null && plan.attempts) {
      await sendToAttempts(connection, folder ?? "", plan, draft);
      changePlan({ attempts: undefined, withChanges: false }, planned);
      return null;
    }
    if (session === null) {
      session = await createSession(connection, folder ?? "", worktree, plan);
      changePlan({ withChanges: false }, planned);
    }
    const key = keyOf(session);
    noteSending(key, { work: "sending" });
    await turnsOf(connection, session).prompt(draft, delivery);
    changeDraft(key, remainder(draftOf(key), draft));
    if (isShown(id, session)) transcript.current?.toLatest();
    noteSending(key, IDLE);
  } catch (error) {
    noteSending(keyOf(session), { error });
  }
  return session;
}

/** The draft leaves the composer only once every attempt has it. */
async function sendToAttempts(connection: Connection, cwd: string, plan: Plan, draft: Draft): Promise<void> {
  const { id, keyOf, sessions } = connection;
  const unmade = keyOf(null);
  noteSending(unmade, { work: "worktree" });
  const { startAttempts } = await import("../attempts/start.ts");
  const settings = { ...(await newSessionSettings(connection)), folders: useView.getState().added[keyOf(cwd)] };
  const started = await startAttempts(connection, cwd, plan, settings, draft);
  planFolders(keyOf(cwd), []);
  retractFullMode();
  started.forEach(sessions.note);
  changeDraft(unmade, remainder(draftOf(unmade), draft));
  noteSending(unmade, IDLE);
  if (!started[0] || !isShown(id, null) || useView.getState().overlay) return;
  openSession(started[0].id);
  showOverlay({ type: "attempts", session: started[0].id });
}

async function createSession(connection: Connection, cwd: string, worktree: boolean, plan: Plan): Promise<string> {
  const { keyOf } = connection;
  const unmade = keyOf(null);
  noteSending(unmade, { work: worktree ? "worktree" : "sending" });
  const settings = await newSessionSettings(connection);
  const folders = useView.getState().added[keyOf(cwd)];
  const with_changes = worktree && plan.withChanges;
  const session = await connection.call("session.create", {
    cwd,
    worktree,
    with_changes,
    settings: { ...settings, folders },
  });
  planFolders(keyOf(cwd), []);
  retractFullMode();
  connection.sessions.note(session);
  changeDraft(keyOf(session.id), draftOf(unmade));
  changeDraft(unmade, { text: "", images: [] });
  noteSending(unmade, IDLE);
  // What is sent from the session's own page must wait for its first message too.
  track(keyOf(session.id), underWay.get(unmade) ?? Promise.resolve(session.id));
  underWay.delete(unmade);
  if (isShown(connection.id, null)) openSession(session.id);
  return session.id;
}
