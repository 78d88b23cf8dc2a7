// What the person can do to a session's turn.

import type { Approval, Decision, Delivery, HoronError, Image } from "@horon/sdk";
import { originsOf } from "../composer/origins.ts";
import { client } from "../state/client.ts";
import { reportFailure } from "../ui/notices.ts";

const INTERACTIVE = { interactive: true };

/** By session. A prompt that may or may not have arrived keeps its id, so that sending it again counts once. */
const unconfirmed = new Map<string, { text: string; id: string }>();

/** Returns once the daemon has the prompt on disk. Images are in base64. */
export async function prompt(
  session: string,
  { text, images = [] }: { text: string; images?: string[] },
  delivery: Delivery = "queue",
): Promise<void> {
  const earlier = unconfirmed.get(session);
  const id = earlier?.text === text ? earlier.id : crypto.randomUUID();
  unconfirmed.set(session, { text, id });
  const content = { text, images: images.map((data) => ({ data })), files: originsOf(images) };
  await client.call("session.prompt", { session, id, ...content, delivery, options: INTERACTIVE });
  unconfirmed.delete(session);
}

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
