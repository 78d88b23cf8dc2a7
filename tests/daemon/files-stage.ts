// What the tests of the file tools share: an `agent` that makes given calls in one reply, and the calls that change files.

import type { EventOf } from "@horon/sdk";
import { test as base, type Call, type Conversation, expect, reply, say } from "../harness/index.ts";

type Result = EventOf<"tool_finished">;

interface Agent extends Conversation {
  /** Has the model make the calls in one reply, and gives their results in that order. */
  does<Calls extends Call[]>(...calls: Calls): Promise<{ [Index in keyof Calls]: Result }>;
}

export const test = base.extend<{ agent: Agent }>({
  agent: async ({ horon, endpoint }, use) => {
    horon.configure({ profile: "context_window = 1000000" });
    const session = await horon.session();
    const does = async (...calls: Call[]) => {
      endpoint.script(reply({ calls }), say("Done."));
      await session.prompt("go");
      const made = (await session.events.next("assistant_message")).calls;
      expect((await session.events.next("turn_ended")).status).toBe("completed");
      return made.map(({ id }) => session.events.all("tool_finished").find((result) => result.call === id));
    };
    await use({ ...session, does } as Agent);
  },
});

export const write = (path: string, content: string): Call => ["write", { path, content }];
export const edit = (path: string, old_string: string, new_string: string, rest = {}): Call => [
  "edit",
  { path, old_string, new_string, ...rest },
];
export const numbers = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");
