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
  await client.call("queue.edit", { session, id: "held", hold: true });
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
  await client.call("queue.edit", { session, id: "held", hold: true });
  await client.call("session.cancel", { session });
  await client.call("queue.edit", { session, id: "held", text: "two, edited", hold: false });
  const state = await client.call("session.get", { session });
  expect(state).toMatchObject({ info: { activity: "idle" }, queue: [{ text: "two, edited" }] });
});

test("each fork has a title of its own", async ({ horon }) => {
  const { id, client } = await horon.session();
  const fork = (session: string) => client.call("session.fork", { session });
  expect((await fork(id)).title).toBeNull();
  await client.call("session.update", { session: id, tags: { title: "Tidy (forklift)" } });
  const first = await fork(id);
  const titles = [first, await fork(id), await fork(first.id)].map(({ title }) => title);
  expect(titles).toEqual(["fork", "fork 2", "fork 3"].map((suffix) => `Tidy (forklift) (${suffix})`));
});
