// A queued prompt gets nothing that was granted to a later one.

import { join } from "node:path";
import type { Delivery } from "@horon/sdk";
import { call, type Endpoint, expect, Gate, type Installation, say, test } from "../harness/index.ts";

/** Leaves a prompt in the queue of a stopped session. In reply to it, the model tries to write outside the project. */
async function leaveQueued(horon: Installation, endpoint: Endpoint, delivery: Delivery) {
  const outside = join(horon.user, "outside");
  const gate = new Gate();
  endpoint.script(say(gate.wait));
  endpoint.fallback = (request) => {
    const isAsked = request.texts("user").at(-1)?.includes("the queued one") && request.results.length === 0;
    return isAsked ? call("bash", { command: `touch ${outside}`, access: "full" }) : say("ok");
  };
  const session = await horon.session();
  await session.prompt("first");
  await gate.reached;
  await session.prompt("the queued one", { delivery, options: {} });
  return { ...session, outside, gate };
}

test.for([
  ["queue", "--allow"],
  ["queue", "--mode"],
  ["steer", "--allow"],
  ["steer", "--mode"],
] as const)(
  "a prompt that waits to %s does not get a later run's %s",
  async ([delivery, flag], { horon, endpoint }) => {
    const { id: session, client, events, outside } = await leaveQueued(horon, endpoint, delivery);
    await client.call("session.cancel", { session });
    await horon.killDaemon();
    expect((await horon.cli(["run", "--session", session, flag, "full", "something else"])).code).toBe(0);
    expect((await events.next("tool_finished")).status).toBe("denied");
    await events.next("turn_ended");
    expect(horon.exists(outside)).toBe(false);
    const { info } = await client.call("session.get", { session });
    expect(info.settings.mode).toBe(flag === "--mode" ? "full" : "workspace");
  },
);

test("a change of mode that comes with no prompt holds for the queue", async ({ horon, endpoint }) => {
  const { id: session, client, events, outside, gate } = await leaveQueued(horon, endpoint, "queue");
  await client.call("session.update", { session, settings: { mode: "full" } });
  gate.open();
  await events.next("tool_finished");
  expect(horon.exists(outside)).toBe(true);
});

test("a stop that comes between two turns stops the second", async ({ horon, endpoint }) => {
  const { id: session, client, events, prompt } = await horon.session();
  for (let round = 0; round < 40; round++) {
    const first = new Gate();
    endpoint.fallback = say(first.wait, "Done");
    await prompt("first");
    await first.reached;
    endpoint.fallback = say(new Gate().wait);
    await prompt("second");
    first.open();
    expect((await events.next("turn_ended")).status).toBe("completed");
    await client.call("session.cancel", { session });
    expect((await client.call("session.get", { session })).info.last_turn).toBe("cancelled");
    await events.next("turn_ended");
  }
});
