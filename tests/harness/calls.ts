// For tests of what the tools do: the commonest calls, and a turn in which the scripted model makes them.

import type { Approval, Decision, EventOf } from "@horon/sdk";
import { whileAnswering } from "./answering.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Conversation } from "./installation.ts";
import { type Call, call, say } from "./replies.ts";

export const bash = (command: string, rest = {}): Call => ["bash", { command, ...rest }];
export const read = (path: string, rest = {}): Call => ["read", { path, ...rest }];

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
  const decide = (approval: Approval) => ({ decision: answers[asked.push(approval) - 1] ?? "deny" });
  const { status, error } = await whileAnswering(session, decide, async () => {
    await session.prompt("Go.");
    return session.events.next("turn_ended");
  });
  if (status !== "completed") throw new Error(`The turn ended as ${status}: ${error?.message}`);
  const results = session.events.all("tool_finished").filter(({ seq }) => (seq ?? 0) > info.last_seq);
  return { results, outputs: results.map(({ output }) => output), asked };
}
