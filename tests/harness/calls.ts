// Has the scripted model make tool calls in one turn, for tests of what the tools do.

import type { Approval, Decision, EventOf } from "@horon/sdk";
import type { Endpoint } from "./endpoint.ts";
import type { Conversation } from "./installation.ts";
import { type Call, call, say } from "./replies.ts";

export interface Played {
  results: EventOf<"tool_finished">[];
  outputs: string[];
  asked: Approval[];
}

/** Makes the calls one by one, and gives the `answers` to the questions in order. A question beyond them is denied. */
export async function playCalls(
  session: Conversation,
  endpoint: Endpoint,
  calls: Call[],
  answers: Decision[] = [],
): Promise<Played> {
  endpoint.script(...calls.map((one) => call(...one)), say("Done."));
  const { info } = await session.client.call("session.get", { session: session.id });
  const asked: Approval[] = [];
  const answering = session.client.subscribe(session.id, { after: info.last_seq }, (event) => {
    if (event.type !== "approval_requested") return;
    const decision = answers[asked.push(event.approval) - 1] ?? "deny";
    void session.client.call("approval.answer", { session: session.id, approval: event.approval.id, decision });
  });
  await answering.ready;
  await session.prompt("Go.");
  const { status, error } = await session.events.next("turn_ended");
  answering.close();
  if (status !== "completed") throw new Error(`The turn ended as ${status}: ${error?.message}`);
  const results = session.events.all("tool_finished").filter(({ seq }) => (seq ?? 0) > info.last_seq);
  return { results, outputs: results.map(({ output }) => output), asked };
}
