// What the person can do to a session's turn.

import type { Approval, Decision, Delivery, HoronError, Image, Methods } from "@horon/sdk";
import { originsOf } from "../composer/origins.ts";
import { resourcesFor } from "../composer/resources.ts";
import { findComputer } from "../state/computers.ts";
import { type Connection, useConnection } from "../state/connection.ts";
import { reportFailure } from "../ui/notices.ts";

type AnswerParts = Pick<Methods["approval.answer"]["params"], "message" | "answers" | "plan" | "mode" | "values">;

const INTERACTIVE = { interactive: true };

/** By the session's key. A prompt that may or may not have arrived keeps its id, so that sending it again counts once. */
const unconfirmed = new Map<string, { text: string; id: string }>();

export function useTurns(session: string): ReturnType<typeof turnsOf> {
  return turnsOf(useConnection(), session);
}

export function turnsOf(connection: Connection, session: string) {
  const { id: computer, call, keyOf, prompt: takeOver } = connection;
  const key = keyOf(session);
  return {
    /** Returns once the prompt is on disk, the daemon's or this device's. Images are in base64. */
    async prompt({ text, images = [] }: { text: string; images?: string[] }, delivery: Delivery = "queue") {
      const earlier = unconfirmed.get(key);
      const id = earlier?.text === text ? earlier.id : crypto.randomUUID();
      unconfirmed.set(key, { text, id });
      const files = findComputer(computer)?.kind === "local" ? originsOf(images) : [];
      const resources = await resourcesFor(connection, session, text);
      const content = { text, images: images.map((data) => ({ data })), files, resources };
      const params = { session, id, ...content, delivery, options: INTERACTIVE };
      await (takeOver ? takeOver(params) : call("session.prompt", params));
      unconfirmed.delete(key);
    },
    stop: () => call("session.cancel", { session }).catch(reportFailure),
    /** Goes on with the task that was stopped. The queue follows it. */
    resume: () => call("session.resume", { session, keep_queue: true, options: INTERACTIVE }).catch(reportFailure),
    sendQueued: () => call("session.resume", { session, options: INTERACTIVE }).catch(reportFailure),
    compact: () => call("session.compact", { session }).catch(reportFailure),
    /** Gives whether this answer counted. If another client's came first, the question just goes. */
    answer: (
      { id }: Approval,
      decision: Decision,
      parts?: AnswerParts,
      onRefused: (error: unknown) => void = reportFailure,
    ): Promise<boolean> =>
      call("approval.answer", { session, approval: id, decision, ...parts }).then(
        () => true,
        (error: HoronError) => {
          if (error.code !== "not_found") onRefused(error);
          return false;
        },
      ),
    /** Gives the content of stored images, in base64. */
    readImages: (images: Image[]): Promise<string[]> =>
      Promise.all(images.map(async ({ blob }) => (await call("session.blob", { session, blob })).data)),
  };
}
