// The order of a session's queue, and the titles of its forks.

import { expect, Gate, say, test } from "../harness/index.ts";

test("a held prompt neither steers nor starts, and those behind it go once it is withdrawn", async ({
  horon,
  endpoint,
}) => {
  const gate = new Gate();
  endpoint.script(say(gate.wait, "ok"), say("ok"));
  const { id: session, client, events, prompt } = await horon.session();
  await prompt("one");
  await gate.reached;
  await prompt("half edited", { id: "held", delivery: "steer" });
  await prompt("behind");
  await client.call("queue.edit", { session, id: "held", hold_ms: 300_000 });
  gate.open();
  await events.next("turn_ended");
  const { info, queue } = await client.call("session.get", { session });
  expect([info.activity, queue.length, events.all("prompt_queued").length]).toEqual(["idle", 2, 2]);
  await client.call("queue.withdraw", { session, id: "held" });
  await events.next("turn_ended");
  expect(endpoint.turns.map((turn) => turn.texts("user").at(-1))).toEqual(["one", "behind"]);
});

test("the end of a hold does not start a queue that was stopped", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say(gate.wait));
  const { id: session, client, prompt } = await horon.session();
  await prompt("one");
  await gate.reached;
  await prompt("two", { id: "held" });
  await client.call("queue.edit", { session, id: "held", hold_ms: 300_000 });
  await client.call("session.cancel", { session });
  await client.call("queue.edit", { session, id: "held", text: "two, edited", hold_ms: 0 });
  const state = await client.call("session.get", { session });
  expect(state).toMatchObject({ info: { activity: "idle" }, queue: [{ text: "two, edited" }] });
});

test("the queue goes on by itself once a hold has lapsed", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say(gate.wait, "One."), say("Two."));
  const { id: session, client, prompt, events } = await horon.session();
  const hold = (hold_ms: number) => client.call("queue.edit", { session, id: "held", hold_ms });
  await prompt("one");
  await gate.reached;
  await prompt("two", { id: "held" });
  await expect(hold(300_001)).rejects.toThrow("A hold may last 300000 ms.");
  await hold(300_000);
  gate.open();
  await events.next("turn_ended");
  await hold(200);
  await events.next("turn_ended");
  expect(endpoint.turns.map((turn) => turn.texts("user").at(-1))).toEqual(["one", "two"]);
});

test("a fork has a title of its own if that is asked for", async ({ horon }) => {
  const { id, client } = await horon.session();
  const fork = (session: string) => client.call("session.fork", { session, retitle: true });
  expect((await fork(id)).title).toBeNull();
  await client.call("session.update", { session: id, tags: { title: "Tidy (forklift)" } });
  const first = await fork(id);
  const titles = [first, await fork(id), await fork(first.id)].map(({ title }) => title);
  expect(titles).toEqual(["fork", "fork 2", "fork 3"].map((suffix) => `Tidy (forklift) (${suffix})`));
  expect((await client.call("session.fork", { session: id })).title).toBe("Tidy (forklift)");
});
