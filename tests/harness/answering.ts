// Answers a session's questions as they come, for a test that is busy waiting for the turn.

import type { AnswerApproval, Approval } from "@horon/sdk";
import type { Conversation } from "./installation.ts";

type Answer = Omit<AnswerApproval, "session" | "approval">;

/**
 * Answers each question that is asked while `work` runs. A turn can end before the daemon has acknowledged the last
 * answer, so this also waits for the acknowledgements, and fails if an answer is refused.
 */
export async function whileAnswering<Result>(
  { client, id: session }: Conversation,
  decide: (approval: Approval) => Answer,
  work: () => Promise<Result>,
): Promise<Result> {
  const { info } = await client.call("session.get", { session });
  const sent: Promise<unknown>[] = [];
  let refuse: (error: unknown) => void;
  const refused = new Promise<never>((_, reject) => {
    refuse = reject;
  });
  const questions = client.subscribe(session, { after: info.last_seq }, (event) => {
    if (event.type !== "approval_requested") return;
    const answer = { ...decide(event.approval), session, approval: event.approval.id };
    sent.push(client.call("approval.answer", answer).catch(refuse));
  });
  const acknowledged = async () => {
    await questions.ready;
    const result = await work();
    await Promise.all(sent);
    return result;
  };
  return Promise.race([refused, acknowledged()]).finally(() => questions.close());
}
