// Workers: child sessions that `spawn_worker` starts.

import {
  call,
  type Endpoint,
  expect,
  Follower,
  Gate,
  MODEL,
  type Recorded,
  refuse,
  reply,
  type Step,
  say,
  test,
  until,
} from "../harness/index.ts";

const spawn = (task: string, more = {}) => call("spawn_worker", { task, ...more });
const write = (path: string) => call("write", { path, content: "x" });

/** Gives each conversation, known by its first message, a script of its own. Returns a conversation's requests. */
function cast(endpoint: Endpoint, scripts: Record<string, Step[]>): (first: string) => Recorded[] {
  endpoint.fallback = (request) => {
    const step = scripts[request.texts("user")[0] ?? ""]?.shift() ?? refuse(400, "This script has no reply left.");
    return typeof step === "function" ? step(request) : step;
  };
  return (first) => endpoint.turns.filter((request) => request.texts("user")[0] === first);
}

test("workers run side by side on the worker model, each with a fresh context", async ({ horon, endpoint }) => {
  horon.configure({ profile: 'roles = { worker = "mid" }' });
  const [one, two] = [new Gate(), new Gate()];
  const usage = { prompt_tokens: 1000, completion_tokens: 1 };
  const of = cast(endpoint, {
    go: [
      reply({ calls: ["one", "two"].map((task) => ["spawn_worker", { task }]), usage }),
      reply({ text: "ok", usage }),
    ],
    one: [reply({ text: [one.wait, "first"], usage })],
    two: [reply({ text: [two.wait, "second"], usage })],
  });
  const session = await horon.session();
  await session.prompt("go");
  await Promise.all([one.reached, two.reached]);
  two.open();
  await session.events.next("tool_finished");
  one.open();
  expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed", usage: { output_tokens: 4 } });
  expect(of("go")[1]?.results).toEqual(["first", "second"]);
  expect([of("go")[1]?.body.model, of("one")[0]?.body.model]).toEqual([MODEL, "mid"]);
  expect(of("one")[0]?.body.messages.map(({ role }) => role)).toEqual(["system", "user"]);

  const worker = session.events.all("worker_started")[0]?.worker ?? "";
  expect((await session.client.call("session.get", { session: worker })).info.parent).toBe(session.id);
  expect((await session.client.call("session.list", {})).sessions.map(({ id }) => id)).toEqual([session.id]);
  await expect(session.prompt("more", { session: worker })).rejects.toThrow("is a worker");
  await session.client.call("session.delete", { session: session.id });
  await expect(session.client.call("session.get", { session: worker })).rejects.toMatchObject({ code: "not_found" });
});

test("tools only narrow on the way down, and the second level starts no workers", async ({ horon, endpoint }) => {
  const of = cast(endpoint, {
    go: [spawn("child", { tools: ["read", "spawn_worker"] }), say("ok")],
    child: [spawn("grandchild", { tools: ["bash"] }), spawn("grandchild"), say("up")],
    grandchild: [write("a"), spawn("deeper"), say("done")],
  });
  expect(await horon.cli(["run", "go"])).toMatchObject({ code: 0, stdout: "ok\n" });
  expect([of("child")[0]?.tools, of("grandchild")[0]?.tools]).toEqual([["read", "spawn_worker"], ["read"]]);
  expect(of("child")[2]?.results).toEqual([expect.stringContaining('cannot have "bash"'), "done"]);
  expect(of("grandchild")[2]?.results).toEqual(Array(2).fill(expect.stringContaining("There is no tool")));
  expect(horon.exists("a")).toBe(false);
});

test("a turn starts no more than its share of workers", async ({ horon, endpoint }) => {
  const many = reply({ calls: Array(6).fill(["spawn_worker", { task: "leaf" }]) });
  const of = cast(endpoint, {
    go: [spawn("child"), say("ok")],
    child: [many, say("up")],
    leaf: Array(6).fill(say("done")),
  });
  await horon.cli(["run", "go"]);
  const refused = of("child")[1]?.results.filter((result) => result.includes("has started its 4 workers"));
  expect([of("leaf").length, refused?.length]).toEqual([4, 2]);
});

test("a worker follows its parent's mode, and what it is refused is reported", async ({ horon, endpoint }) => {
  const gate = new Gate();
  const held = reply({ text: [gate.wait], calls: [["write", { path: "a", content: "x" }]] });
  const of = cast(endpoint, { go: [spawn("child"), say("ok")], child: [held, say("could not")] });
  const session = await horon.session({ mode: "full" });
  await session.prompt("go");
  const { worker } = await session.events.next("worker_started");
  await gate.reached;
  await session.client.call("session.update", { session: session.id, settings: { mode: "read-only" } });
  const widen = session.client.call("session.update", { session: worker, settings: { mode: "full" } });
  await expect(widen).rejects.toThrow("is a worker");
  gate.open();
  expect((await session.events.next("turn_ended")).refusals).toEqual([expect.stringContaining("read-only")]);
  expect(of("go")[1]?.results[0]).toMatch(/^could not\n\nWhat the worker was refused:\n- Refused to write/);
  expect(horon.exists("a")).toBe(false);
});

test("run prints each refusal once, a worker's too", async ({ horon, endpoint }) => {
  endpoint.script(write("own"), spawn("child"), write("theirs"), say("could not"), say("ok"));
  const { stderr } = await horon.cli(["run", "--mode", "ask", "go"]);
  expect(stderr.match(/(?<=Refused to write .*)(own|theirs)/g)).toEqual(["own", "theirs"]);
});

test("reloads in a row leave busy workers to run each call once", async ({ horon, endpoint }) => {
  const names = ["a", "b", "c"];
  let reloading = true;
  endpoint.script(reply({ calls: names.map((task) => ["spawn_worker", { task }]) }));
  endpoint.fallback = (request) => {
    const [name, count] = [request.texts("user")[0], request.results.length];
    return reloading ? call("bash", { command: `echo ${count} >> ${name}` }) : say(String(count));
  };
  const { events, prompt } = await horon.session({ mode: "full" });
  await prompt("go");
  await until("the workers to begin", () => names.every((name) => horon.exists(name)));
  for (let round = 0; round < 3; round++) expect((await horon.cli(["reload"])).code).toBe(0);
  reloading = false;
  expect((await events.next("turn_ended")).status).toBe("completed");
  const counted = (count: string) =>
    Array.from({ length: Number.parseInt(count, 10) }, (_, index) => `${index}\n`).join("");
  expect(names.map((name) => horon.read(name))).toEqual(endpoint.turns.at(-1)?.results.map(counted));
});

test("questions reach the root, whose undo and rewind cover the edits", async ({ horon, endpoint }) => {
  const of = cast(endpoint, {
    go: [spawn("child"), say("ok")],
    child: [spawn("grandchild"), say("up")],
    grandchild: [write("a"), write("b"), write("c"), say("done")],
  });
  const { id, client, events, prompt } = await horon.session({ mode: "ask" });
  await prompt("go");
  const message = await events.next("user_message");
  const started = await events.next("worker_started");
  for (const decision of ["allow", "deny", "allow"] as const) {
    const { approval } = await events.next("approval_requested");
    expect(approval).toMatchObject({ call: started.call, tool: "write", worker: expect.any(String) });
    const attached = await (await horon.client()).call("session.get", { session: id });
    expect(attached).toMatchObject({ info: { activity: "waiting" }, approvals: [approval] });
    await client.call("approval.answer", { session: id, approval: approval.id, decision, message: "not b" });
    expect(await events.next("approval_resolved")).toMatchObject({ approval: approval.id, decision });
  }
  const changed = ["a", "c"].map((name) => `${horon.project}/${name}`);
  expect(await events.next("turn_ended")).toMatchObject({ changed_files: changed, refusals: [expect.any(String)] });
  expect(of("grandchild")[3]?.results[1]).toContain("not b");
  const turn = events.all("turn_started")[0]?.seq;
  expect((await client.call("session.edits", { session: id })).edits).toMatchObject([{ turn }, { turn }]);
  await client.call("session.undo", { session: id });
  expect([horon.exists("a"), horon.exists("c")]).toEqual([true, false]);
  await client.call("session.rewind", { session: id, before: message.seq ?? 0, undo_edits: true });
  expect(horon.exists("a")).toBe(false);
});

test("cancelling the parent stops its workers and closes their questions", async ({ horon, endpoint }) => {
  const both = reply({ calls: ["asker", "sleeper"].map((task) => ["spawn_worker", { task }]) });
  cast(endpoint, {
    go: [both],
    asker: [write("a"), write("../outside")],
    sleeper: [call("bash", { command: "echo up; sleep 600" })],
  });
  const { id, client, events, prompt } = await horon.session();
  await prompt("go");
  const ids = [(await events.next("worker_started")).worker, (await events.next("worker_started")).worker];
  const workers = await Promise.all(ids.map((worker) => Follower.start(client, worker)));
  await Promise.all(
    workers.map(async (worker) =>
      worker.next((await worker.next("user_message")).text === "asker" ? "approval_requested" : "tool_output"),
    ),
  );
  await client.call("session.cancel", { session: id });
  expect((await events.next("approval_resolved")).decision).toBeNull();
  expect(await events.next("turn_ended")).toMatchObject({ status: "cancelled", changed_files: [`${horon.project}/a`] });
  for (const worker of workers) expect((await worker.next("turn_ended")).status).toBe("cancelled");
});

test("a worker that is stopped or fails is an error for its parent, which goes on", async ({ horon, endpoint }) => {
  const of = cast(endpoint, {
    go: [spawn("asker"), spawn("doomed"), say("ok")],
    asker: [write("a")],
    doomed: [refuse(400, "No such luck.")],
  });
  const { client, events, prompt } = await horon.session({ mode: "ask" });
  await prompt("go");
  const { approval } = await events.next("approval_requested");
  await client.call("session.cancel", { session: approval.worker ?? "" });
  expect((await events.next("approval_resolved")).decision).toBeNull();
  expect((await events.next("turn_ended")).status).toBe("completed");
  expect(events.all("tool_finished").map(({ status }) => status)).toEqual(["error", "error"]);
  expect(of("go")[2]?.results).toEqual([expect.stringContaining("user stopped"), expect.stringContaining("such luck")]);
});

test("a reload carries on parent, worker and question, and repeats nothing", async ({ horon, endpoint }) => {
  const of = cast(endpoint, {
    go: [spawn("child"), say("ok")],
    child: [spawn("grandchild"), say("up")],
    grandchild: [call("bash", { command: "echo ran >> count" }), write("../outside"), say("done")],
  });
  const { id, client, events, prompt } = await horon.session();
  await prompt("go");
  const { approval } = await events.next("approval_requested");
  const before = await horon.daemonPid();
  expect((await horon.cli(["reload"])).code).toBe(0);
  expect(await horon.daemonPid()).not.toBe(before);
  await client.call("approval.answer", { session: id, approval: approval.id, decision: "allow" });
  expect(await events.next("turn_ended")).toMatchObject({
    status: "completed",
    changed_files: [`${horon.root}/outside`, `${horon.project}/count`],
  });
  expect(of("go")[1]?.results).toEqual([expect.stringMatching(/^up\n/)]);
  expect([horon.read("count"), endpoint.turns.length, events.all("approval_requested").length]).toEqual([
    "ran\n",
    7,
    1,
  ]);
});

test("after a crash both turns are interrupted, and the call is not made again", async ({ horon, endpoint }) => {
  const of = cast(endpoint, { go: [spawn("child"), say("ok")], child: [write("../outside")] });
  const { id, client, events, prompt } = await horon.session();
  await prompt("go");
  const { approval } = await events.next("approval_requested");
  await horon.killDaemon();
  expect((await events.next("approval_resolved")).decision).toBeNull();
  expect((await events.next("turn_ended")).status).toBe("interrupted");
  await client.call("session.resume", { session: id });
  const worker = await client.call("session.get", { session: approval.worker ?? "" });
  expect(worker).toMatchObject({ info: { last_turn: "interrupted" }, approvals: [] });
  expect((await events.next("turn_ended")).status).toBe("completed");
  expect([of("child").length, of("go")[1]?.results[0]]).toEqual([1, expect.stringContaining("Interrupted")]);
  expect(events.all("approval_resolved")).toHaveLength(1);
});

test("a worker's background commands end with it", async ({ horon, endpoint }) => {
  endpoint.script(spawn("child"), call("bash", { command: "sleep 600", background: true }), say("done"), say("ok"));
  const { client, events, prompt } = await horon.session();
  await prompt("go");
  const { worker } = await events.next("worker_started");
  await Follower.start(client, worker);
  await events.next("turn_ended");
  expect(endpoint.turns[2]?.results[0]).toMatch(/job 1/i);
  expect((await client.call("job.list", { session: worker })).jobs.filter((job) => job.running)).toEqual([]);
});
