// A mount whose server has gone. A library in the daemon makes one folder hang, and reports any use of the disk by the
// threads that all sessions share.

import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import {
  type Call,
  call,
  expect,
  Follower,
  Gate,
  type Installation,
  play,
  REPOSITORY,
  reply,
  say,
  test,
  until,
} from "../harness/index.ts";

async function serve(horon: Installation) {
  const file = (name: string) => join(horon.root, name);
  const library = file("watch.so");
  const source = join(REPOSITORY, "tests/fixtures/disk/watch.c");
  const compiled = await horon.spawn("cc", ["-shared", "-fPIC", "-o", library, source, "-ldl"]).finished;
  expect(compiled).toMatchObject({ code: 0, stderr: "" });
  const env = {
    LD_PRELOAD: library,
    STALL_PATH: horon.project,
    STALL_FLAG: file("flag"),
    STALL_SEEN: file("seen"),
    RUNTIME_REPORT: horon.write(file("report"), ""),
    RUNTIME_THREADS: file("threads"),
  };
  await horon.start(["serve"], { env }).printed(/Listening/, "stderr");
  await until("a thread of the runtime", () => horon.exists(env.RUNTIME_THREADS));
  return {
    stall: () => horon.write(env.STALL_FLAG, ""),
    hung: () => until("a thread to hang", () => horon.exists(env.STALL_SEEN)),
    recover: () => rmSync(env.STALL_FLAG),
    report: () => horon.read(env.RUNTIME_REPORT),
  };
}

/** Makes a worktree in another repository, edits and runs a command there, and commits. */
async function workElsewhere(horon: Installation, endpoint: Parameters<typeof play>[0]["endpoint"]) {
  const other = join(horon.root, "other");
  horon.write(join(other, "a"), "a");
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) horon.git("-C", other, ...args);
  const client = await horon.client();
  const { cwd } = await client.call("session.create", { cwd: other, worktree: true });
  await play({ horon, endpoint }, [["write", { path: "b", content: "b" }], "touch c"], ["--cwd", cwd]);
  await client.call("git.commit", { cwd, message: "More" });
  expect(horon.git("-C", cwd, "ls-files")).toBe("a\nb\nc\n");
}

test("no thread of the runtime touches the disk", async ({ horon, endpoint }) => {
  const server = join(REPOSITORY, "tests/fixtures/mcp/modern.js");
  horon.configure({
    tables: `[permissions]\ndeny = ["read(private)"]\n[mcp.one]\ncommand = "node"\nargs = [${JSON.stringify(server)}]`,
  });
  horon.write("private", "for nobody");
  horon.commitProject();
  const disk = await serve(horon);
  const calls: (Call | string)[] = [
    ["write", { path: "a", content: "a" }],
    ["grep", { pattern: "a" }],
    "seq 100000; touch b",
    ["bash", { command: "sleep 600", background: true }],
    ["job", { id: 1, stop: true }],
  ];
  await play({ horon, endpoint }, calls);
  const { id: session, client, events, prompt } = await horon.session({ mode: "ask" });
  endpoint.script(
    call("spawn_worker", { task: "help" }),
    call("bash", { command: "touch c" }),
    say("Did"),
    say("Done"),
  );
  await prompt("go");
  const { approval } = await events.next("approval_requested");
  await client.call("approval.answer", { session, approval: approval.id, decision: "always" });
  await events.next("turn_ended");
  await client.call("session.undo", { session });
  await client.call("git.commit", { cwd: horon.project, message: "More" });
  await client.call("session.delete", { session });
  await workElsewhere(horon, endpoint);
  await horon.cli(["stop"]);
  expect(disk.report()).toBe("");
});

test.for<[string, Call]>([
  ["reads", ["read", { path: "a" }]],
  ["runs a command", ["bash", { command: "touch b" }]],
])("a stalled project holds up neither another nor Stop, while the model %s", async ([, made], { horon, endpoint }) => {
  horon.write("a", "a");
  horon.commitProject();
  const disk = await serve(horon);
  const { id: session, client, events, prompt } = await horon.session();
  endpoint.script(() => {
    disk.stall();
    return reply({ calls: [made] });
  });
  await prompt("go");
  await disk.hung();
  // They are more than the runtime has threads, and each hangs with all that it holds.
  const { project: cwd } = horon;
  const hanging = [
    ...Array.from({ length: 8 }, () => client.call("git.status", { cwd })),
    client.call("session.create", { cwd, worktree: true }),
  ];

  await workElsewhere(horon, endpoint);
  expect((await client.call("session.list", {})).sessions.find(({ id }) => id === session)?.activity).toBe("running");
  await client.call("session.cancel", { session });
  expect((await events.next("tool_finished")).status).toBe("interrupted");
  const { status, seq } = await events.next("turn_ended");
  expect(status).toBe("cancelled");

  disk.recover();
  await Promise.all(hanging);
  const later = await Follower.start(client, session, seq ?? undefined);
  endpoint.script(say("Back"));
  await client.call("session.prompt", { session, id: randomUUID(), text: "again" });
  expect((await later.next("turn_ended")).status).toBe("completed");
  expect(later.all("tool_finished")).toEqual([]);
  expect(endpoint.turns.at(-1)?.results).toEqual(["Interrupted before it ran."]);
  expect([horon.exists("b"), disk.report()]).toEqual([false, ""]);
});

test("a project that stalls under a running command holds up no other's restore points", async ({
  horon,
  endpoint,
}) => {
  for (let folder = 0; folder < 64; folder++) horon.write(`${folder}/file`, "x");
  const disk = await serve(horon);
  const { id: session, client, events, prompt } = await horon.session({ mode: "full" });
  endpoint.script(call("bash", { command: `touch */new; touch ${join(horon.root, "flag")}` }));
  await prompt("go");
  await disk.hung();
  await workElsewhere(horon, endpoint);
  await client.call("session.cancel", { session });
  expect((await events.next("turn_ended")).status).toBe("cancelled");
  expect((await horon.cli(["stop"], { cwd: horon.root })).code).toBe(0);
});

test("a job in a stalled project keeps the daemon neither from stopping nor from starting again", async ({
  horon,
  endpoint,
}) => {
  horon.commitProject();
  const disk = await serve(horon);
  await play({ horon, endpoint }, [["bash", { command: "sleep 600", background: true }]]);
  disk.stall();
  expect((await horon.cli(["stop"], { cwd: horon.root })).code).toBe(0);
  await disk.hung();
  // What the job's sandbox left in the project is for the next daemon to remove.
  mkdirSync(join(horon.home, "litter"), { recursive: true });
  symlinkSync(join(horon.project, ".git/commondir"), join(horon.home, "litter/1-0.file"));
  await serve(horon);
  await workElsewhere(horon, endpoint);
});

test("calls that hang do not keep Stop from being read", async ({ horon, endpoint }) => {
  const disk = await serve(horon);
  const client = await horon.client();
  const { id: session } = await client.call("session.create", { cwd: horon.user });
  const events = await Follower.start(client, session);
  const gate = new Gate();
  endpoint.script(say(gate.wait));
  await client.call("session.prompt", { session, id: randomUUID(), text: "go" });
  await gate.reached;
  disk.stall();
  const calls = Array.from({ length: 257 }, () => client.call("trust.get", { cwd: horon.project }));
  await expect(calls.pop()).rejects.toMatchObject({ code: "busy" });
  await client.call("session.cancel", { session });
  expect((await events.next("turn_ended")).status).toBe("cancelled");
  disk.recover();
  await Promise.all(calls);
});
