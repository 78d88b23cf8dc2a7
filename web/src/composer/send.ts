// Sends the draft. It stays saved, and on screen, until the daemon has it on disk.

import type { Delivery } from "@horon/sdk";
import { create } from "zustand";
import { transcript } from "../conversation/transcript.ts";
import { INTERACTIVE } from "../conversation/turns.ts";
import { client } from "../state/client.ts";
import { noteSession } from "../state/sessions.ts";
import { newSessionSettings } from "../state/settings.ts";
import { openSession, showOverlay, useView } from "../state/view.ts";
import { changeDraft, type Draft, draftOf } from "./drafts.ts";
import { isEmpty, remainder } from "./editing.ts";

export const useSending = create<{ busy: boolean; failure?: { session: string | null; error: unknown } }>(() => ({
  busy: false,
}));

let latest = Promise.resolve();
/** A prompt that may or may not have arrived keeps its id, so that sending it again counts once. */
let unconfirmed: { session: string; draft: Draft; id: string } | undefined;

export function sendDraft(delivery: Delivery): void {
  const { session } = useView.getState();
  // A second message for a session that is still being made goes to that session.
  latest = latest.then(() => send(session ?? useView.getState().session, delivery));
}

async function send(open: string | null, delivery: Delivery): Promise<void> {
  const draft = draftOf(open);
  const { folder, worktree } = useView.getState();
  if (isEmpty(draft)) return;
  if (open === null && folder === null) return showOverlay({ type: "folder" });
  let session = open;
  useSending.setState({ busy: true, failure: undefined });
  try {
    session ??= await createSession(folder ?? "", worktree);
    const again = unconfirmed?.session === session && unconfirmed.draft.text === draft.text ? unconfirmed : undefined;
    const id = again?.id ?? crypto.randomUUID();
    unconfirmed = { session, draft, id };
    const images = draft.images.map((data) => ({ data }));
    await client.call("session.prompt", { session, id, text: draft.text, images, delivery, options: INTERACTIVE });
    unconfirmed = undefined;
    changeDraft(session, remainder(draftOf(session), draft));
    transcript.current?.toLatest();
    useSending.setState({ busy: false });
  } catch (error) {
    useSending.setState({ busy: false, failure: { session, error } });
  }
}

async function createSession(cwd: string, worktree: boolean): Promise<string> {
  const session = await client.call("session.create", { cwd, worktree, settings: newSessionSettings() });
  noteSession(session);
  changeDraft(session.id, draftOf(null));
  changeDraft(null, { text: "", images: [] });
  if (useView.getState().session === null) openSession(session.id);
  return session.id;
}
