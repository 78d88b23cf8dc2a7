// What the person can do to a session's turn.

import type { Approval, Decision, HoronError, Image } from "@horon/sdk";
import { client } from "../state/client.ts";
import { reportFailure } from "../ui/notices.ts";

export const INTERACTIVE = { interactive: true };

export function stop(session: string): void {
  client.call("session.cancel", { session }).catch(reportFailure);
}

export function resume(session: string): void {
  client.call("session.resume", { session, options: INTERACTIVE }).catch(reportFailure);
}

export function compact(session: string): void {
  client.call("session.compact", { session }).catch(reportFailure);
}

/** Gives whether this answer counted. If another client's came first, the question just goes. */
export function answer(session: string, { id }: Approval, decision: Decision, message?: string): Promise<boolean> {
  return client.call("approval.answer", { session, approval: id, decision, message }).then(
    () => true,
    (error: HoronError) => {
      if (error.code !== "not_found") reportFailure(error);
      return false;
    },
  );
}

/** The content of stored images, in base64. */
export function readImages(session: string, images: Image[]): Promise<string[]> {
  return Promise.all(images.map(async ({ blob }) => (await client.call("session.blob", { session, blob })).data));
}
