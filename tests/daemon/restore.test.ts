// Restore points: what commands, jobs and workers do to a project can be seen and taken back.

import { linkSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { bash, playCalls } from "../harness/calls.ts";
import { type Call, call, describe, expect, filesOf, play, say, stateOf, test, until } from "../harness/index.ts";
import { dayOfWork, latestSession } from "./restore-stage.ts";

test.for([
  "rm -rf .git",
  "rm -rf * .env",
  "git reset --hard HEAD~1 && git clean -fdx",
  "git stash drop && git branch -D idea && git reflog expire --expire=now --all && git gc -q --prune=now",
  "git add -A && git commit -q --amend -m Rewritten && git checkout -qb other",
  "git stash -u",
  "mv src SRC; mv notes.txt Notes.txt",
  "chmod 700 src; chmod +x notes.txt; rm src/a.txt; ln -s ../notes.txt src/a.txt; mkdir -p empty/deep",
  "rm -r src; echo file > src; rm notes.txt; mkdir notes.txt; touch notes.txt/$'\\xff'",
  "echo src >> .gitignore; echo notes.txt >> .gitignore; echo more >> notes.txt",
])("`%s` is undone after a crash", async (command, { horon, endpoint }) => {
  dayOfWork(horon);
  const before = stateOf(horon);
  await play({ horon, endpoint }, [command]);
  await horon.killDaemon();
  expect(await horon.cli(["undo", await latestSession(horon)])).toMatchObject({ code: 0, stderr: "" });
  expect(stateOf(horon)).toEqual(before);
});

test("edits and commands are one timeline, and a restore can be undone", async ({ horon, endpoint }) => {
  dayOfWork(horon);
  const before = stateOf(horon);
  const session = await horon.session();
  const { client, id } = session;
  await playCalls(session, endpoint, [
    ["read", { path: "src/a.txt" }],
    ["edit", { path: "src/a.txt", old_string: "two", new_string: "three" }],
    bash("sed -i 's/^/  /' src/a.txt; rm notes.txt; echo DEBUG=1 >> .env"),
    bash("git status; cat src/a.txt"),
    bash("git commit -qam Work"),
  ]);
  const paths = [".env", "notes.txt", "src/a.txt"].map((name) => join(horon.project, name));
  expect(session.events.all("turn_ended")[0]?.changed_files).toEqual(paths);
  expect(await client.call("session.points", { session: id })).toMatchObject({
    undo: 3,
    points: [
      { id: 1, kind: "edit", files: 1 },
      { id: 2, kind: "command", label: expect.stringContaining("sed -i"), paths, git: [] },
      { id: 3, kind: "command", files: 0, git: ["index", "branch main"] },
    ],
  });
  const { files } = await client.call("session.point", { session: id, point: 2 });
  expect(files.map(({ change }) => change)).toEqual(["modified", "deleted", "modified"]);
  expect(files[0]?.patch).toContain("+DEBUG=1");
  expect(files[0]?.patch).not.toContain("k3Jx9Qw7Zp2Lm8Vt");

  const after = stateOf(horon);
  expect((await horon.cli(["restore", id])).stdout).toMatch(/^3 .* git: index, branch main +git commit -qam Work$/m);
  expect((await horon.cli(["restore", id, "1"])).stdout).toContain(`Restored ${join(horon.project, ".git")}\n`);
  expect(stateOf(horon)).toEqual(before);
  const { points } = await client.call("session.points", { session: id });
  expect(points.map(({ undone }) => undone)).toEqual([true, true, true, false]);
  await client.call("session.undo", { session: id });
  expect(stateOf(horon)).toEqual(after);
  await expect(client.call("session.restore", { session: id, point: 99 })).rejects.toMatchObject({ code: "not_found" });
});

test("undo leaves the person's other work alone, and what force overwrites can be had back", async ({
  horon,
  endpoint,
}) => {
  horon.write("a", "old");
  horon.write("b", "old");
  await play({ horon, endpoint }, ["echo new > a; mkdir made; touch made/theirs"]);
  const session = await latestSession(horon);
  for (const name of ["a", "b", "made/mine"]) horon.write(name, "mine");
  const theirs = filesOf(horon.project);
  expect(await horon.cli(["undo", session])).toMatchObject({ code: 1, stderr: expect.stringContaining("/project/a.") });
  expect(filesOf(horon.project)).toEqual(theirs);
  expect((await horon.cli(["undo", session, "--force"])).stdout).toContain("/a, overwriting a later change");
  expect(["a", "b", "made/mine"].map((name) => horon.read(name))).toEqual(["old", "mine", "mine"]);
  expect(horon.exists("made/theirs")).toBe(false);
  await horon.cli(["restore", session, "2"]);
  expect(filesOf(horon.project)).toEqual(theirs);
});

test("not even force writes through a link that has appeared", async ({ horon, endpoint }) => {
  horon.write("docs/a", "old");
  await play({ horon, endpoint }, ["echo new > docs/a"]);
  renameSync(join(horon.project, "docs"), join(horon.root, "elsewhere"));
  symlinkSync(join(horon.root, "elsewhere"), join(horon.project, "docs"));
  expect((await horon.cli(["undo", await latestSession(horon), "--force"])).stderr).toContain("is now a link");
  expect(horon.read("docs/a")).toBe("new\n");
});

test("undoing an edit keeps a file's hard links, and undoing `ln` parts them", async ({ horon, endpoint }) => {
  linkSync(horon.write("a", "old"), join(horon.project, "b"));
  horon.write("c", "own");
  const edit: Call = ["edit", { path: "a", old_string: "old", new_string: "new" }];
  await play({ horon, endpoint }, [["read", { path: "a" }], edit, "ln -f a c"]);
  await horon.cli(["restore", await latestSession(horon), "1"]);
  expect(["a", "b", "c"].map((name) => horon.read(name))).toEqual(["old", "old", "own"]);
  expect(statSync(join(horon.project, "a")).nlink).toBe(2);
});

test("a turn that only reads keeps nothing, and keeping runs none of git's filters", async ({ horon, endpoint }) => {
  dayOfWork(horon);
  await play({ horon, endpoint }, [["read", { path: "notes.txt" }], "git log | head; ls -l src/*"]);
  expect(horon.exists(join(horon.home, "restore"))).toBe(false);
  horon.write(".gitattributes", "* filter=spy\n");
  horon.git("config", "filter.spy.clean", `touch ${horon.root}/ran; cat`);
  const git = filesOf(join(horon.project, ".git"));
  await play({ horon, endpoint }, ["rm notes.txt"]);
  await horon.cli(["undo", await latestSession(horon)]);
  expect([horon.read("notes.txt"), horon.exists("../ran")]).toEqual(["untracked\n", false]);
  expect(filesOf(join(horon.project, ".git"))).toEqual(git);
  expect(statSync(join(horon.home, "restore")).mode & 0o077).toBe(0);
});

describe("rewind", () => {
  test("takes back edits and the commands that reformatted them", async ({ horon, endpoint }) => {
    dayOfWork(horon);
    const session = await horon.session();
    await playCalls(session, endpoint, [bash("echo kept > first")]);
    const before = stateOf(horon);
    await playCalls(session, endpoint, [["write", { path: "new", content: "x" }], bash("echo y >> new; git stash -u")]);
    await horon.killDaemon();
    const rewind = { session: session.id, before: session.events.all("user_message")[1]?.seq ?? 0, undo_edits: true };
    await (await horon.client()).call("session.rewind", rewind);
    expect(stateOf(horon)).toEqual(before);
  });

  test("stops a running turn only if nothing is in its way", async ({ horon, endpoint }) => {
    const session = await horon.session();
    endpoint.script(call(...bash("echo agent > a")), call(...bash("sleep 600")));
    await session.prompt("go");
    await session.events.next("tool_finished");
    await session.events.next("tool_started");
    const before = session.events.all("user_message")[0]?.seq ?? 0;
    const rewind = () =>
      session.client.call("session.rewind", { session: session.id, before, undo_edits: true, stop: true });
    horon.write("a", "mine");
    await expect(rewind()).rejects.toMatchObject({ code: "conflict" });
    expect((await session.client.call("session.get", { session: session.id })).info.activity).toBe("running");
    horon.write("a", "agent\n");
    await rewind();
    expect(horon.exists("a")).toBe(false);
  });

  test("is refused if the points are gone", async ({ horon, endpoint }) => {
    const session = await horon.session();
    await playCalls(session, endpoint, [bash("touch a")]);
    await horon.cli(["stop"]);
    rmSync(join(horon.home, "restore"), { recursive: true });
    const rewind = { session: session.id, before: session.events.all("user_message")[0]?.seq ?? 0, undo_edits: true };
    await expect((await horon.client()).call("session.rewind", rewind)).rejects.toThrow("no longer kept");
  });
});

describe("whose change it is", () => {
  const waitFor = (file: string) => `until [ -e ${file} ]; do sleep 0.05; done`;

  test("a worker's command counts to its parent's turn", async ({ horon, endpoint }) => {
    const a = horon.write("a", "mine");
    endpoint.script(call("spawn_worker", { task: "tidy" }), call(...bash("rm a")), say("Gone"), say("Done"));
    const { stdout } = await horon.cli(["run", "--json", "go"]);
    const result = JSON.parse(stdout.trim().split("\n").at(-1) ?? "");
    expect(result.changed_files).toEqual([a]);
    await horon.cli(["undo", result.session]);
    expect(horon.read("a")).toBe("mine");
  });

  test("a job's changes are its own, during its turn and when it ends soon after", async ({ horon, endpoint }) => {
    horon.write(".gitignore", "*.pid\n");
    const [a, b] = [horon.write("a", "old"), horon.write("b", "old")];
    const session = await horon.session();
    const job = bash(`${waitFor("1.pid")}; echo new > a; touch 2.pid; ${waitFor("3.pid")}; echo new > b`, {
      background: true,
    });
    await playCalls(session, endpoint, [job, bash(`touch 1.pid; ${waitFor("2.pid")}`)]);
    expect(session.events.all("turn_ended")[0]?.changed_files).toEqual([a]);
    horon.write("3.pid", "");
    expect((await session.events.next("files_changed")).paths).toEqual([b]);
    await horon.cli(["undo", session.id]);
    await horon.cli(["undo", session.id]);
    expect([horon.read(a), horon.read(b)]).toEqual(["old", "old"]);
  });

  test("what changes while a server runs on is listed, and undo passes it by", async ({ horon, endpoint }) => {
    const session = await horon.session();
    await playCalls(session, endpoint, [bash("exec tail -f /dev/null", { background: true }), bash("touch agents")]);
    horon.write("mine", "mine");
    const { points } = await session.client.call("session.points", { session: session.id });
    expect(points.map(({ kind }) => kind)).toEqual(["command", "unattributed"]);
    await session.client.call("session.undo", { session: session.id });
    expect([horon.exists("agents"), horon.exists("mine")]).toEqual([false, true]);
    await expect(session.client.call("session.undo", { session: session.id })).rejects.toThrow("restore point 2");
    await session.client.call("session.restore", { session: session.id, point: 2 });
    expect(horon.exists("mine")).toBe(false);
  });

  test("another session's work during a long command is not that command's", async ({ horon, endpoint }) => {
    horon.write(".gitignore", "*.pid\n");
    const slow = await horon.session();
    endpoint.script(call(...bash(`touch slow; ${waitFor("go.pid")}; touch late`)));
    await slow.prompt("go");
    await until("the command", () => horon.exists("slow"));
    await playCalls(await horon.session(), endpoint, [
      ["write", { path: "edited", content: "x" }],
      bash("touch quick"),
    ]);
    endpoint.script(say("Done"));
    horon.write("go.pid", "");
    await slow.events.next("turn_ended");
    await slow.client.call("session.undo", { session: slow.id });
    expect(Object.keys(filesOf(horon.project))).toEqual(["/.gitignore", "/edited", "/go.pid", "/quick"]);
  });

  test("after a crash in a command, what it did is undone and the person's later work is not", async ({
    horon,
    endpoint,
  }) => {
    dayOfWork(horon);
    const before = stateOf(horon);
    endpoint.script(call(...bash("git reset -q --hard; rm notes.txt; sleep 600")));
    const run = horon.start(["run", "go"]);
    await until("the command", () => !horon.exists("notes.txt"));
    run.kill("SIGKILL");
    await horon.killDaemon();
    const crash = Date.now();
    await until("a later time", () => statSync(horon.write("later", "mine")).ctimeMs > crash + 600);
    await horon.cli(["undo", await latestSession(horon)]);
    rmSync(join(horon.project, "later"));
    expect(stateOf(horon)).toEqual(before);
  });
});
