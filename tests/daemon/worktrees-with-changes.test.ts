// Worktrees that start from uncommitted changes, and merging them back into the folder that still has those changes.

import { chmodSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { call, expect, type Installation, say, test } from "../harness/index.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const BINARY = Buffer.from([0, 255, 1, 254]);

async function carry(horon: Installation) {
  const client = await horon.client();
  const { id: session, cwd } = await client.call("session.create", {
    cwd: horon.project,
    worktree: true,
    with_changes: true,
  });
  const git = (...args: string[]) => horon.git("-C", cwd, ...args);
  return {
    session,
    cwd,
    git,
    commit: (files: Record<string, string> = {}) => {
      for (const [name, text] of Object.entries(files)) horon.write(join(cwd, name), text);
      git("add", "--all");
      git("commit", "--message=Work");
    },
    losses: async () => (await client.call("worktree.losses", { session })).losses.flatMap(({ items }) => items),
    merge: () => client.call("worktree.merge", { session }),
  };
}

/** A project with every kind of uncommitted change. */
function makePending(horon: Installation): void {
  for (const name of ["staged", "unstaged", "both", "deleted", "removed", "script", "was-file"])
    horon.write(name, LINES);
  horon.commitProject();
  for (const name of ["staged", "both", "-added"]) horon.write(name, LINES.replace("1", "one"));
  horon.git("add", "--all");
  horon.git("rm", "removed");
  for (const name of ["unstaged", "both", "new/deep file"]) horon.write(name, LINES.replace("9", "nine"));
  for (const name of ["deleted", "was-file"]) rmSync(join(horon.project, name));
  horon.write("was-file/inside", "inside");
  horon.write("image.bin", BINARY);
  chmodSync(join(horon.project, "script"), 0o755);
  symlinkSync("../outside", join(horon.project, "link"));
}

const stateOf = (git: (...args: string[]) => string) =>
  [git("status", "--porcelain", "-uall"), git("diff", "--binary"), git("diff", "--cached")].join("\n");

test("every kind of change comes along, and the original and its repository stay as they were", async ({ horon }) => {
  makePending(horon);
  const git = (...args: string[]) => horon.git(...args);
  const [before, objects] = [stateOf(git), horon.git("count-objects")];
  const tree = await carry(horon);
  expect(stateOf(tree.git)).toBe(before);
  expect(readFileSync(join(tree.cwd, "image.bin"))).toEqual(BINARY);
  expect(readlinkSync(join(tree.cwd, "link"))).toBe("../outside");
  expect(stateOf(git)).toBe(before);
  expect(horon.git("count-objects")).toBe(objects);
  tree.git("fsck");

  // Only a version that is in no file of the project would go with the worktree.
  expect(await tree.losses()).toEqual(["both"]);
  horon.write("image.bin", "changed since");
  expect(await tree.losses()).toEqual(["both", "image.bin"]);
});

test("it merges back over the same changes, also where it has built on them", async ({ horon }) => {
  makePending(horon);
  const tree = await carry(horon);
  tree.commit({ unstaged: LINES.replace("9", "NINE"), "new/deep file": "rewritten\n", more: "more\n" });
  await tree.merge();
  expect(horon.git("status", "--porcelain")).toBe("");
  expect(horon.git("rev-parse", "HEAD")).toBe(tree.git("rev-parse", "HEAD"));
  expect(horon.read("unstaged")).toContain("NINE");
});

test("what the project has beyond the branch stays there, uncommitted", async ({ horon }) => {
  for (const name of ["later", "dropped", "other"]) horon.write(name, LINES);
  horon.commitProject();
  for (const name of ["later", "dropped"]) horon.write(name, LINES.replace("1", "one"));
  const tree = await carry(horon);
  tree.commit({ later: LINES.replace("1", "ONE"), dropped: LINES.replace("9", "nine") });
  horon.write("other", "committed meanwhile\n");
  horon.git("commit", "--message=Meanwhile", "other");
  horon.write("later", LINES.replace("1", "one").replace("9", "nine"));
  horon.write("mine", "mine");
  horon.git("add", "mine");
  horon.writeProgram(".git/hooks/pre-merge-commit", "#!/bin/sh\ngrep -q meanwhile other\n");

  await tree.merge();
  expect(horon.read("later")).toBe(LINES.replace("1", "ONE").replace("9", "nine"));
  expect(horon.read("dropped")).toBe(LINES.replace("1", "one").replace("9", "nine"));
  expect(horon.git("status", "--porcelain")).toBe(" M dropped\n M later\nA  mine\n");
  expect(horon.git("log", "--format=%s", "-1")).toContain("Merge branch");
});

test("nothing is merged if it would overwrite anything newer in the project", async ({ horon }) => {
  for (const name of ["a", "b"]) horon.write(name, LINES);
  horon.commitProject();
  const carried = LINES.replace("1", "one");
  horon.write("a", carried);
  const tree = await carry(horon);
  tree.commit({ a: LINES.replace("1", "ONE"), b: "theirs\n", "out/log": "theirs\n" });
  const refused = async (path: string) => {
    const state = () => stateOf((...args) => horon.git(...args)) + horon.git("rev-parse", "HEAD");
    const before = state();
    await expect(tree.merge()).rejects.toMatchObject({
      code: "conflict",
      message: expect.stringContaining(`: ${path}`),
    });
    expect(state()).toBe(before);
  };
  horon.write("a", LINES.replace("1", "uno"));
  await refused("a");
  horon.git("add", "a");
  horon.write("a", carried);
  await refused("a");
  horon.git("reset");
  horon.write("b", `${LINES}10\n`);
  await refused("b");
  horon.write("b", LINES);
  horon.write(".git/info/exclude", "out\n");
  horon.write("out/log", "ignored\n");
  await refused("out/log");
  expect(horon.read("out/log")).toBe("ignored\n");
  rmSync(join(horon.project, "out"), { recursive: true });
  await tree.merge();
  expect(horon.git("status", "--porcelain")).toBe("");
});

test("unresolved conflicts are not carried, and no worktree is left", async ({ horon }) => {
  horon.write("a", "a\n");
  horon.commitProject();
  horon.write("a", "stashed\n");
  horon.git("stash");
  horon.write("a", "committed\n");
  horon.git("commit", "--all", "--message=Other");
  expect(() => horon.git("stash", "pop")).toThrow();
  await expect(carry(horon)).rejects.toThrow("conflicts in a");
  expect(horon.git("branch")).toBe("* main\n");
});

test("a file that a rule denies in the project is denied in its copy too", async ({ horon, endpoint }) => {
  horon.write(".gitignore", "ignored.txt\n");
  horon.write("tracked.txt", "hidden-tracked\n");
  horon.commitProject();
  const names = ["relative", "absolute", "ignored"];
  for (const name of names) horon.write(`${name}.txt`, `hidden-${name}\n`);
  const absolute = ["absolute", "ign*", "tracked"].map((name) => `"read(${horon.project}/${name}.txt)"`);
  horon.configure({ tables: `[permissions]\ndeny = ["read(relative.txt)", ${absolute.join(", ")}]` });
  horon.write("open.txt", "readable\n");
  const { session } = await carry(horon);
  endpoint.script(call("bash", { command: "cat *.txt" }), say("Done."));
  await horon.cli(["run", "--session", session, "Read them"]);
  expect(endpoint.turns[1]?.results[0]).not.toContain("hidden-");
  expect(endpoint.turns[1]?.results[0]).toContain("readable");
});

test("a rule with a glob above the project covers the copies, also those in another worktree", async ({
  horon,
  endpoint,
}) => {
  horon.commitProject();
  for (const name of ["above", "relative", "any.key"]) horon.write(name, `hidden-${name}\n`);
  horon.write("open", "readable\n");
  const deny = [`read(${dirname(horon.project)}/*/above)`, "read(relative)", "read(*.key)"];
  horon.configure({ tables: `[permissions]\ndeny = ${JSON.stringify(deny)}` });
  const other = await carry(horon);
  const { session } = await carry(horon);
  const reads = ["above", "relative", "any.key"].map((name) => call("read", { path: join(other.cwd, name) }));
  endpoint.script(call("bash", { command: `cat * ${other.cwd}/*` }), ...reads, say("Done."));
  await horon.cli(["run", "--session", session, "Read them"]);
  expect(endpoint.turns).toHaveLength(5);
  expect(endpoint.turns.at(-1)?.raw.toString()).toContain("readable");
  expect(endpoint.turns.at(-1)?.raw.toString()).not.toContain("hidden-");
});

test.for(["", "/**", "/secret"])(
  "the rule read(PROJECT%s) covers the project's worktrees, also for a session elsewhere",
  async (below, { horon, endpoint }) => {
    horon.write("secret", "hidden-secret\n");
    horon.commitProject();
    const worktree = await carry(horon);
    const elsewhere = join(dirname(horon.project), "elsewhere");
    mkdirSync(elsewhere);
    const rule = `read(${horon.project}${below})`;
    horon.configure({ tables: `[permissions]\ndeny = ${JSON.stringify([rule])}` });
    const client = await horon.client();
    const { id: other } = await client.call("session.create", { cwd: elsewhere });
    for (const session of [worktree.session, other]) {
      endpoint.script(call("read", { path: join(worktree.cwd, "secret") }), say("Done."));
      await horon.cli(["run", "--session", session, "--mode", "full", "Read it"]);
      expect(endpoint.turns.at(-1)?.results[0]).toContain("denies it");
    }
    expect(endpoint.turns).toHaveLength(4);
  },
);

test("a merge over carried changes runs the filters of the files that it brings", async ({ horon }) => {
  horon.write(".gitattributes", "*.big filter=pointer\n");
  horon.write("a.txt", LINES);
  horon.git("config", "--global", "filter.pointer.clean", "sed s/whole/stored/");
  horon.git("config", "--global", "filter.pointer.smudge", "sed s/stored/whole/");
  horon.commitProject();
  horon.write("a.txt", "mine\n");
  horon.write("carried.big", "whole carried\n");
  const { commit, merge } = await carry(horon);
  commit({ "new.big": "whole new\n" });
  await merge();
  expect([horon.read("carried.big"), horon.read("new.big")]).toEqual(["whole carried\n", "whole new\n"]);
  expect(horon.git("status", "--porcelain") + horon.git("show", "HEAD:new.big")).toBe("stored new\n");
});

test("a removal that was cut off can be finished, and lists what is left", async ({ horon }) => {
  horon.write("a.txt", LINES);
  horon.commitProject();
  const { session, cwd } = await carry(horon);
  rmSync(join(cwd, ".git"));
  const client = await horon.client();
  const { losses, digest } = await client.call("worktree.losses", { session });
  expect(losses.map(({ items }) => items)).toEqual([["a.txt"]]);
  await expect(client.call("worktree.remove", { session })).rejects.toMatchObject({ code: "conflict" });
  await client.call("worktree.remove", { session, force: true, shown: digest });
  expect([horon.exists(cwd), horon.git("branch")]).toEqual([false, "* main\n"]);
});
