// The daemon's life: starting, stopping, idling and reloading.

import { copyFileSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { connect, findLocations } from "@horon/sdk/node";
import { call, expect, Gate, Line, say, test, until } from "../harness/index.ts";

test("racing starters end with one daemon, and all that it makes is private", async ({ horon, endpoint }) => {
  endpoint.fallback = say("ok");
  const runs = await Promise.all(Array.from({ length: 8 }, () => horon.cli(["run", "go"])));
  expect(runs.map((run) => run.stdout)).toEqual(Array(8).fill("ok\n"));
  expect(horon.logs().match(/ready/g)).toHaveLength(1);
  expect(JSON.parse(horon.read(`${horon.home}/servers.json`))).toMatchObject([{ pid: await horon.daemonPid() }]);
  const made = [horon.home, horon.runtime].flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => `${folder}/${name}`),
  );
  const open = made.filter((path) => (statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o077);
  expect(open).toEqual([horon.configFile]);
  expect(await horon.cli(["serve"])).toMatchObject({ code: 1, stderr: expect.stringContaining("already running") });
});

test("stop interrupts turns, ends their commands and leaves nothing behind", async ({ horon, endpoint }) => {
  endpoint.script(call("bash", { command: "echo $$; sleep 600" }));
  const session = await horon.session({ mode: "full" });
  await session.prompt("go");
  const shell = Number((await session.events.next("tool_output")).text);
  expect((await horon.cli(["stop"])).code).toBe(0);
  expect((await session.events.next("turn_ended")).status).toBe("interrupted");
  expect(() => process.kill(shell, 0)).toThrow("ESRCH");
  expect([readdirSync(horon.runtime), horon.exists(`${horon.home}/servers.json`)]).toEqual([[], false]);
});

test("a daemon whose sockets were removed binds them again for the next client", async ({ horon }) => {
  await horon.client();
  const pid = await horon.daemonPid();
  rmSync(horon.runtime, { recursive: true });
  await horon.client();
  expect(await horon.daemonPid()).toBe(pid);
});

test("an idle session leaves memory but keeps its undo, and an idle daemon exits", async ({ horon, endpoint }) => {
  const daemon = horon.start(["serve", "--on-demand", "--debug-socket", "--idle-seconds=3"]);
  await daemon.printed(/ready/);
  const client = await horon.client();
  const debug = findLocations(horon.env).apiSocket.replace("-api.", "-debug.");
  const trace = await Line.open(debug);
  expect(JSON.parse(await trace.read())).toEqual({ pid: daemon.child.pid, sessions: [] });
  endpoint.script(call("write", { path: "a", content: "x" }), say("ok"));
  await horon.cli(["run", "go"]);
  await until("the turn in the trace", async () => (await trace.read()).includes("turn ended"));
  await until(
    "the session to leave",
    async () => JSON.parse(await (await Line.open(debug)).read()).sessions.length === 0,
  );
  const [session] = (await client.call("session.list", {})).sessions;
  await client.call("session.undo", { session: session?.id ?? "" });
  expect(horon.exists("a")).toBe(false);
  client.close();
  expect((await daemon.finished).code).toBe(0);
});

test("a reload lets a command finish once, and carries on with the client's environment", async ({
  horon,
  endpoint,
}) => {
  const waiting = "echo ran >> count; echo started; while [ ! -e go ]; do sleep 0.05; done";
  endpoint.script(call("bash", { command: waiting }), call("bash", { command: "echo $FLAVOUR" }), say("ok"));
  await horon.client();
  const before = await horon.daemonPid();
  const client = await horon.client({ FLAVOUR: "mint" });
  const { id: session, events } = await horon.session({ mode: "full" });
  await client.call("session.prompt", { session, id: "1", text: "go" });
  client.close();
  await events.next("tool_output");
  const reload = horon.cli(["reload"]);
  await until("the reload to begin", () => horon.logs().includes("reloading"));
  horon.write("go", "");
  expect((await reload).code).toBe(0);
  expect((await events.next("turn_ended")).status).toBe("completed");
  expect(await horon.daemonPid()).not.toBe(before);
  expect([horon.read("count"), endpoint.turns[2]?.results[1]?.trim()]).toEqual([
    "ran\n",
    expect.stringContaining("mint"),
  ]);
});

test("an open question and the queue outlast a reload", async ({ horon, endpoint }) => {
  endpoint.script(call("write", { path: "a", content: "x" }), say("one"), say("two"));
  const { id: session, client, events, prompt } = await horon.session({ mode: "ask" });
  await prompt("go");
  const { approval } = await events.next("approval_requested");
  await prompt("next");
  expect((await horon.cli(["reload"])).code).toBe(0);
  await client.call("approval.answer", { session, approval: approval.id, decision: "allow" });
  await events.next("assistant_message", (message) => message.text === "two");
  expect([horon.read("a"), events.all("approval_requested").length]).toEqual(["x", 1]);
});

test("a binary that cannot start costs the running turn nothing", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("Half", gate.wait, " and half"));
  const session = await horon.session();
  await session.prompt("go");
  const control = await Line.open(findLocations(horon.env).daemonSocket);
  control.socket.write(`${JSON.stringify({ command: "reload", binary: horon.write("broken", "") })}\n`);
  expect(JSON.parse(await control.read()).message).toContain("the daemon carries on");
  gate.open();
  expect((await session.events.next("assistant_message")).text).toBe("Half and half");
});

test("a client with a newer binary updates the daemon, and one with an older does not", async ({ horon }) => {
  await horon.client();
  const first = await horon.daemonPid();
  const connectWith = async (name: string, time: Date) => {
    const binary = `${horon.root}/${name}`;
    copyFileSync(horon.binary, binary);
    utimesSync(binary, time, time);
    (await connect({ name, env: { ...horon.env, HORON_AGENT_BIN: binary } })).close();
    return horon.daemonPid();
  };
  expect(await connectWith("older", new Date(2020, 0))).toBe(first);
  const second = await connectWith("newer", new Date(Date.now() + 3_600_000));
  expect(second).not.toBe(first);
  await horon.client();
  expect(await horon.daemonPid()).toBe(second);
});
