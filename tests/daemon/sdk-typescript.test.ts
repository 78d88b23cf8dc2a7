// The TypeScript SDK against the real daemon: finding it, starting it, and staying with it.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { connect, findLocations } from "@horon/sdk/node";
import { type Conversation, call, expect, Follower, Gate, say, test, until } from "../harness/index.ts";

/** The stored events that a subscriber heard must be exactly the log. */
async function expectNothingLostOrRepeated({ client, id, events }: Conversation) {
  const heard = events.events.filter((event) => event.seq !== null);
  const history = await client.call("session.history", { session: id });
  expect(heard).toEqual(history.events.filter((event) => (event.seq ?? 0) <= (heard.at(-1)?.seq ?? 0)));
}

const streamed = (events: Follower) =>
  events
    .all("text_delta")
    .map(({ text }) => text)
    .join("");

test("a reload in mid-stream goes unnoticed", async ({ horon, endpoint }) => {
  const gate = new Gate();
  horon.write("a.txt", "alpha\n");
  endpoint.script(call("read", { path: "a.txt" }), say("Before ", gate.wait, "and after."));
  endpoint.fallback = say("Before and after.");
  const session = await horon.session();
  await session.prompt("Go");
  await session.events.next("text_delta");
  const reconnected = new Promise((resolve) =>
    session.client.onState(({ status }) => status === "connected" && resolve(true)),
  );
  const reload = horon.cli(["reload"]);
  await until("the reload to begin", () => /reload/i.test(horon.logs()));
  const created = session.client.call("session.create", { cwd: horon.project });
  gate.open();
  expect(await reload).toMatchObject({ code: 0 });
  await reconnected;
  expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed" });
  expect(session.events.all("assistant_message").at(-1)?.text).toBe("Before and after.");
  await created;
  expect((await session.client.call("session.list", {})).sessions).toHaveLength(2);
  await expectNothingLostOrRepeated(session);
});

test("after a kill in mid-stream the client starts a daemon, and the session goes on", async ({ horon, endpoint }) => {
  endpoint.script(say("Half", new Gate().wait), say("Whole."));
  const session = await horon.session();
  const changes: string[] = [];
  session.client.watch(({ type }) => changes.push(type));
  await session.prompt("Go");
  await session.events.next("text_delta");
  await horon.killDaemon();
  expect(await session.events.next("turn_ended")).toMatchObject({ status: "interrupted" });
  expect(changes).toEqual(expect.arrayContaining(["sessions", "config"]));
  await session.prompt("Again");
  expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed" });
  await expectNothingLostOrRepeated(session);
});

test("a reply that the daemon replays is not repeated", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("One ", "two ", gate.wait, "three."));
  const session = await horon.session();
  await session.prompt("Go");
  await expect.poll(() => streamed(session.events)).toBe("One two ");
  // The second subscriber shares the connection, so the daemon sends everything again.
  const late = await Follower.start(session.client, session.id);
  await late.next("text_delta");
  gate.open();
  await late.next("turn_ended");
  for (const events of [session.events, late]) {
    expect(streamed(events)).toBe("One two three.");
    expect(events.all("reply_started")).toHaveLength(1);
  }
  await expectNothingLostOrRepeated(session);
});

test("a daemon that was stopped on purpose starts again only for a call", async ({ horon }) => {
  const client = await horon.client();
  await horon.cli(["stop"]);
  await until("the client to notice", () => client.state.status === "stopped");
  expect(await horon.daemonPid()).toBeUndefined();
  expect(await client.call("session.list", {})).toMatchObject({ sessions: [] });
  expect(client.state.status).toBe("connected");
});

test("a daemon in another runtime folder is found", async ({ horon }) => {
  await horon.client();
  const elsewhere = join(horon.root, "elsewhere");
  mkdirSync(elsewhere);
  const client = await connect({ env: { ...horon.env, HORON_AGENT_RUNTIME_DIR: elsewhere }, launch: false });
  expect(client.state.status).toBe("connected");
  client.close();
});

test.for([
  ["a runtime folder too long for a socket", "HORON_AGENT_RUNTIME_DIR", "/long".repeat(30)],
  ["an untidy home", "HORON_AGENT_HOME", "//user/./../user/.horon-agent/"],
  ["a named socket", "HORON_AGENT_API_SOCKET", "/run/./mine.sock"],
] as const)("the SDK and the daemon agree on the socket with %s", async ([, name, path], { horon }) => {
  horon.env[name] = horon.root + path;
  await horon.client();
  const status = JSON.parse((await horon.cli(["status", "--json"])).stdout);
  expect(findLocations(horon.env)).toMatchObject({ apiSocket: status.api_socket, daemonSocket: status.socket });
});

test("a daemon that cannot start gives its reason, and the daemon's errors their codes", async ({ horon }) => {
  const binary = horon.writeProgram("broken", "#!/bin/sh\necho 'the disk is full'\n");
  const failure = { code: "unavailable", message: expect.stringContaining("the disk is full") };
  await expect(connect({ env: horon.env, binary })).rejects.toMatchObject(failure);
  const client = await horon.client();
  await expect(client.call("session.get", { session: "nobody" })).rejects.toMatchObject({ code: "not_found" });
});

test("a cancel that names a prompt leaves another turn alone", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("One"), say("Two", gate.wait), say("Three", new Gate().wait));
  const { id: session, client, prompt, events } = await horon.session();
  await prompt("first", { id: "1" });
  await events.next("turn_ended");
  await prompt("second", { id: "2" });
  await client.call("session.cancel", { session, prompt: "1" });
  gate.open();
  expect((await events.next("turn_ended")).status).toBe("completed");
  await prompt("third", { id: "3" });
  await client.call("session.cancel", { session, prompt: "3" });
  expect((await events.next("turn_ended")).status).toBe("cancelled");
});

test("progress that is replayed keeps its time", async ({ horon, endpoint }) => {
  endpoint.script(say("Half", new Gate().wait));
  const { id, prompt, events } = await horon.session();
  await prompt("go");
  const { time } = await events.next("reply_started");
  const late = await horon.client();
  expect(await new Promise((heard) => late.subscribe(id, {}, heard))).toMatchObject({ type: "reply_started", time });
});

test("whoever follows a session hears that it was deleted", async ({ horon, endpoint }) => {
  endpoint.script(say("Half", new Gate().wait));
  const { id, client, prompt } = await horon.session();
  await prompt("go");
  const observer = horon.start(["observe", id]);
  await observer.printed(/Half/);
  const ended = new Promise((onError) => client.subscribe(id, { onError }, () => {}));
  await client.call("session.delete", { session: id });
  expect(await ended).toMatchObject({ code: "not_found" });
  expect((await observer.finished).code).toBe(1);
});

test("a limit that is not a number is refused, and does not pass for no limit", async ({ horon, endpoint }) => {
  endpoint.fallback = say("Done.");
  const session = await (await horon.client()).createSession({ cwd: horon.project });
  for (const limit of ["max_steps", "max_cost", "timeout"]) {
    const refusal = { code: "invalid_params", message: expect.stringContaining(limit) };
    await expect(session.run("Go", { [limit]: Number.NaN })).rejects.toMatchObject(refusal);
  }
  expect(endpoint.turns).toEqual([]);
});
