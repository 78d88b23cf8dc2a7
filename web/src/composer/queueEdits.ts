// The rewriting of a queued message. The daemon holds the message in its place meanwhile, also while another session is
// open, and the new text is saved like a draft.

import type { HoronError } from "@horon/sdk";
import type { Connection } from "../state/connection.ts";
import { reportFailure } from "../ui/notices.ts";
import { changeDraft, useDraft } from "./drafts.ts";

export interface QueueEdit {
  /** The id of the queued prompt. */
  id: string;
  text: string;
}

/** The queue goes on this long after the window has gone. */
const HOLD_MS = 60_000;
const RENEWAL_MS = HOLD_MS / 3;
/** By the session's key. */
const renewals = new Map<string, ReturnType<typeof setInterval>>();

export function useQueueEdit(key: string): QueueEdit | undefined {
  const { text } = useDraft(`${key}:queued`);
  return text ? JSON.parse(text) : undefined;
}

export function saveQueueEdit(key: string, edit: QueueEdit | undefined): void {
  changeDraft(`${key}:queued`, { text: edit ? JSON.stringify(edit) : "" });
}

export function hold({ call, client, keyOf }: Connection, session: string, id: string): void {
  const key = keyOf(session);
  const renew = () => {
    if (client.state.status !== "connected") return;
    call("queue.edit", { session, id, hold_ms: HOLD_MS }).catch((error: HoronError) => {
      if (renewals.get(key) === timer) stopHolding(key);
      reportUnlessGone(error);
    });
  };
  stopHolding(key);
  const timer = setInterval(renew, RENEWAL_MS);
  renewals.set(key, timer);
  renew();
}

export function stopHolding(key: string): void {
  clearInterval(renewals.get(key));
  renewals.delete(key);
}

export function reportUnlessGone(error: HoronError): void {
  if (error.code !== "not_found") reportFailure(error);
}
