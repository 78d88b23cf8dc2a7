// Restore points in a repository that the person goes on working in, and in repositories of other shapes.

import { join } from "node:path";
import { bash, playCalls } from "../harness/calls.ts";
import { call, describe, expect, play, say, stateOf, test, until } from "../harness/index.ts";
import { dayOfWork, latestSession } from "./restore-stage.ts";

test("a commit of the person's is not undone along with the agent's", async ({ horon, endpoint }) => {
  dayOfWork(horon);
  await play({ horon, endpoint }, ["git commit -qm Agent"]);
  horon.git("commit", "-am", "Mine");
  const { code, stderr } = await horon.cli(["undo", await latestSession(horon)]);
  expect([code, horon.git("log", "-1", "--format=%s")]).toEqual([1, "Mine\n"]);
  expect(stderr).toContain(".git/refs/heads/main");
});

test("a dropped stash comes back although the person has had git remove it for good", async ({ horon, endpoint }) => {
  dayOfWork(horon);
  const [session, other] = [await horon.session(), await horon.session()];
  await playCalls(session, endpoint, [bash("git stash drop")]);
  horon.git("gc", "--quiet", "--prune=now");
  await playCalls(other, endpoint, [bash("touch other")]);
  await other.client.call("session.delete", { session: other.id });
  await session.client.call("session.undo", { session: session.id });
  expect(horon.git("show", "stash@{0}:src/b.txt")).toBe("stashed\n");
});

test.for(["packed", "loose"])(
  "a %s branch moves back after the person has packed it",
  async (form, { horon, endpoint }) => {
    dayOfWork(horon);
    if (form === "packed") horon.git("pack-refs", "--all");
    const before = stateOf(horon);
    await play({ horon, endpoint }, ["git reset -q --hard HEAD~1"]);
    const after = stateOf(horon);
    horon.git("pack-refs", "--all");
    const session = await latestSession(horon);
    expect(await horon.cli(["undo", session])).toMatchObject({ code: 0, stderr: "" });
    expect(stateOf(horon)).toEqual(before);
    await horon.cli(["redo", session]);
    expect(stateOf(horon)).toEqual(after);
  },
);

test.for([
  ["git clone -q . dep", "-C dep branch mine", "dep/.git/refs/heads/mine"],
  ["git branch new", "worktree add -q ../tree new", ".git/refs/heads/new"],
])(
  "`%s` is not undone once the person has built on it",
  async ([command = "", own = "", path = ""], { horon, endpoint }) => {
    dayOfWork(horon);
    await play({ horon, endpoint }, [command]);
    horon.git(...own.split(" "));
    const before = stateOf(horon);
    expect(await horon.cli(["undo", await latestSession(horon)])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(path),
    });
    expect(stateOf(horon)).toEqual(before);
  },
);

describe("repositories of other shapes", () => {
  test("a nested one comes back with its history, and a new one goes whole", async ({ horon, endpoint }) => {
    dayOfWork(horon);
    horon.git("clone", "--quiet", "--no-local", ".", "lib");
    const before = stateOf(horon, "lib");
    await play({ horon, endpoint }, [
      "rm -rf lib",
      "git init -q new",
      "cd new && touch a && git add a && git commit -qm First",
    ]);
    const session = await latestSession(horon);
    for (const _ of [1, 2, 3]) expect((await horon.cli(["undo", session])).code).toBe(0);
    expect(stateOf(horon, "lib")).toEqual(before);
    for (const _ of [1, 2, 3]) await horon.cli(["redo", session]);
    expect(horon.git("-C", "new", "log", "--format=%s")).toBe("First\n");
  });

  test.for(["--object-format=sha256", "--template="])("one made with %s", async (option, { horon, endpoint }) => {
    horon.git("init", option);
    dayOfWork(horon);
    horon.git("update-index", "--split-index");
    const before = stateOf(horon);
    await play({ horon, endpoint }, ["git reset -q --hard HEAD~1; git stash clear"]);
    horon.git("status");
    await horon.cli(["undo", await latestSession(horon)]);
    expect(stateOf(horon)).toEqual(before);
  });

  test("in a worktree, undo spares what the person did in the main tree meanwhile", async ({ horon, endpoint }) => {
    dayOfWork(horon);
    const client = await horon.client();
    const { id: session, cwd } = await client.call("session.create", { cwd: horon.project, worktree: true });
    const command = "git reset -q --hard HEAD~1; touch waiting; until [ -e go ]; do sleep 0.05; done; rm waiting go";
    endpoint.script(call(...bash(command)), say("Done"));
    const run = horon.cli(["run", "--session", session, "go"]);
    await until("the command", () => horon.exists(join(cwd, "waiting")));
    horon.git("commit", "-m", "Mine");
    for (const line of ["stash", "switch -c side", "tag v1"]) horon.git(...line.split(" "));
    const mine = stateOf(horon).stash;
    horon.write(join(cwd, "go"), "");
    await run;
    await client.call("session.undo", { session });
    expect(horon.git("-C", cwd, "log", "-1", "--format=%s")).toBe("Second\n");
    expect(horon.git("-C", cwd, "status", "--short")).toBe("");
    expect(horon.git("log", "-1", "--format=%s%d")).toBe("Mine (HEAD -> side, tag: v1, main)\n");
    expect(stateOf(horon).stash).toBe(mine);

    const before = stateOf(horon, cwd);
    await play(
      { horon, endpoint },
      ["echo x > src/a.txt; git stash -q; git commit -q --allow-empty -m A; git switch -qc b"],
      ["--session", session],
    );
    await client.call("session.undo", { session });
    expect(stateOf(horon, cwd)).toEqual(before);
  });
});
