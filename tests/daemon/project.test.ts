// A project's files and its git state, on real repositories: finding, diffs and commits.

import { chmodSync, readFileSync, renameSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, type Installation, refuse, say, test } from "../harness/index.ts";

/** The differing files by their path in the project. */
async function diff(horon: Installation, against: "head" | "branch" = "head", cwd = horon.project) {
  const { files } = await (await horon.client()).call("git.diff", { cwd, against });
  return Object.fromEntries(files.map(({ path, ...rest }) => [relative(horon.project, path), rest]));
}

async function commit(horon: Installation, message = "Change") {
  return (await horon.client()).call("git.commit", { cwd: horon.project, message });
}

test("files are found by a fuzzy match, best first, and never ignored ones", async ({ horon }) => {
  const names = [
    "src/upload.rs",
    "upload/notes.md",
    "src/über (1).rs",
    "app/$id.tsx",
    ".github/ci.yml",
    "out/upload.rs",
  ];
  for (const name of names) horon.write(name, "");
  horon.write(".gitignore", "\ufeffout/\r\n");
  horon.commitProject();
  const client = await horon.client();
  const find = async (query: string, limit?: number) =>
    (await client.call("files.find", { cwd: horon.project, query, limit })).paths;
  expect(await find("upload")).toEqual(["src/upload.rs", "upload/notes.md"]);
  expect(await find("SUPrs")).toEqual(["src/upload.rs"]);
  expect(await find("uber (")).toEqual(["src/über (1).rs"]);
  expect(await find("$id")).toEqual(["app/$id.tsx"]);
  expect(await find("ci.y")).toEqual([".github/ci.yml"]);
  expect(await find("HEAD")).toEqual([]);
  expect(await find("", 2)).toEqual([".gitignore", "app/$id.tsx"]);
  await expect(client.call("files.find", { cwd: "src", query: "" })).rejects.toMatchObject({ code: "invalid_params" });
});

test("the status names the root, the branch and its base", async ({ horon }) => {
  horon.write("src/a.txt", "a");
  const client = await horon.client();
  const status = () => client.call("git.status", { cwd: join(horon.project, "src") });
  expect(await status()).toEqual({ root: null, branch: null, base: null });
  await expect(diff(horon)).rejects.toMatchObject({ code: "git", message: expect.stringContaining("git init") });
  horon.commitProject();
  expect(await status()).toEqual({ root: horon.project, branch: "main", base: null });
  horon.git("switch", "--create", "fix/ü");
  expect(await status()).toMatchObject({ branch: "fix/ü", base: "main" });
  horon.git("switch", "--detach");
  expect(await status()).toMatchObject({ branch: null, base: "main" });
  const elsewhere = await horon.client({ GIT_DIR: horon.user, GIT_WORK_TREE: horon.user });
  expect(await elsewhere.call("git.status", { cwd: horon.project })).toMatchObject({ root: horon.project });
  const gitless = await horon.client({ PATH: horon.user });
  await expect(gitless.call("git.status", { cwd: horon.project })).rejects.toThrow("no git on the PATH");
});

describe("the diff", () => {
  test("has every kind of change, and leaves the index alone", async ({ horon }) => {
    for (const name of ["src/changed", "staged", "deleted", "touched", "mode"]) horon.write(name, "one\ntwo\n");
    horon.write(".gitignore", "ignored\n");
    horon.commitProject();
    horon.write("staged", "one\ntwo\nthree\n");
    horon.git("add", "staged");
    horon.write("src/changed", "one\n2\n");
    horon.write('new/-a "b"\nü', "\ufeffnew\r\n");
    horon.write("binary", Buffer.from([1, 0, 2]));
    horon.write("huge", "line\n".repeat(2 << 20));
    horon.write("ignored", "");
    rmSync(join(horon.project, "deleted"));
    utimesSync(join(horon.project, "touched"), 1, 1);
    chmodSync(join(horon.project, "mode"), 0o755);
    symlinkSync(horon.write("../outside", "private"), join(horon.project, "link"));
    const index = readFileSync(join(horon.project, ".git/index"));

    expect(await diff(horon, "head", join(horon.project, "src"))).toEqual({
      "src/changed": { change: "modified", added: 1, removed: 1, patch: "@@ -1,2 +1,2 @@\n one\n-two\n+2\n" },
      staged: { change: "modified", added: 1, removed: 0, patch: "@@ -1,2 +1,3 @@\n one\n two\n+three\n" },
      deleted: { change: "deleted", added: 0, removed: 2, patch: "@@ -1,2 +0,0 @@\n-one\n-two\n" },
      'new/-a "b"\nü': { change: "added", added: 1, removed: 0, patch: "@@ -0,0 +1,1 @@\n+new\n" },
      mode: { change: "modified", added: 0, removed: 0, patch: "" },
      binary: { change: "added", added: 0, removed: 0, patch: null },
      huge: { change: "added", added: 0, removed: 0, patch: null },
      link: { change: "added", added: 1, removed: 0, patch: expect.stringContaining(`+${horon.root}/outside\n`) },
    });
    expect(readFileSync(join(horon.project, ".git/index"))).toEqual(index);
  });

  test("of the branch has its commits too, and none of the base's", async ({ horon }) => {
    horon.commitProject();
    horon.git("branch", "work");
    horon.write("on-main", "m\n");
    await commit(horon);
    horon.git("switch", "work");
    horon.write("committed", "c\n");
    await commit(horon);
    horon.write("pending", "p\n");
    expect(Object.keys(await diff(horon))).toEqual(["pending"]);
    expect(Object.keys(await diff(horon, "branch"))).toEqual(["committed", "pending"]);
  });
});

describe("a commit", () => {
  test("can be the first, and takes the message as it is", async ({ horon }) => {
    horon.git("init", "--initial-branch=main");
    await expect(commit(horon)).rejects.toThrow("nothing to commit");
    horon.write("a.txt", "a\n");
    expect(await diff(horon, "branch")).toMatchObject({ "a.txt": { change: "added" } });
    await expect(commit(horon, " \n")).rejects.toMatchObject({ code: "invalid_params" });
    const made = await commit(horon, '--amend "$(date)" ✓\r\n\r\n#12 stays\r\n');
    expect(horon.git("log", "--format=%H %an%n%B")).toBe(`${made.commit} Test\n--amend "$(date)" ✓\n\n#12 stays\n\n`);
    await expect(commit(horon)).rejects.toThrow("nothing to commit");
  });

  test("holds what `git add --all` would", async ({ horon }) => {
    for (const name of ["changed", "deleted", "was-file", "was-folder/a", "now-link/a", "moved"])
      horon.write(name, name);
    horon.write(".gitignore", "*.log\n");
    horon.commitProject();
    for (const name of ["deleted", "was-file", "was-folder", "now-link"])
      rmSync(join(horon.project, name), { recursive: true });
    for (const name of ["changed", "was-file/a", "was-folder", "--new *", "a.log", "intended"])
      horon.write(name, "new");
    symlinkSync("was-file", join(horon.project, "now-link"));
    horon.git("mv", "moved", "here");
    horon.git("add", "--intent-to-add", "intended");
    await commit(horon);
    expect(horon.git("status", "--porcelain", "--ignored")).toBe("!! a.log\n");
    expect(horon.git("ls-tree", "-r", "--name-only", "HEAD").trim().split("\n")).toEqual([
      "--new *",
      ".gitignore",
      "changed",
      "here",
      "intended",
      "now-link",
      "was-file/a",
      "was-folder",
    ]);
  });

  test("is refused, with nothing staged, when it would be wrong", async ({ horon }) => {
    horon.write("a.txt", "a\n");
    horon.commitProject();
    horon.write("a.txt", "b\n");
    const refused = async (why: string) => {
      const before = horon.git("status", "--porcelain");
      await expect(commit(horon)).rejects.toThrow(why);
      expect(horon.git("status", "--porcelain")).toBe(before);
    };
    horon.git("config", "user.name", "");
    await refused("user.name");
    horon.git("config", "--unset", "user.name");
    horon.git("config", "filter.crypt.clean", "./encrypt");
    horon.write(".gitattributes", "a.txt filter=crypt\n");
    await refused('filter "crypt" is needed for a.txt');
    horon.git("init", "inner");
    await refused("another repository in inner/");
    horon.write(".git/MERGE_HEAD", horon.git("rev-parse", "HEAD"));
    await refused("middle of a merge");
    expect(horon.git("rev-list", "--count", "HEAD")).toBe("1\n");
  });
});

describe("a drafted message", () => {
  test("comes from a masked diff, in a request without tools that is in the ledger", async ({ horon, endpoint }) => {
    const [old, now] = ["k3Jx9Qw7Zp2Lm8Vt", "Zr5Nb1Hc6Yd4Fs0G"];
    horon.write("api/.env", `API_TOKEN=${old}\n`);
    horon.commitProject();
    horon.write("api/.env", `API_TOKEN=${now}\n`);
    horon.write("a.js", `login("${now}", "${old}");\n`);
    horon.write("big.lock", "a line of a lock file\n".repeat(10_000));
    endpoint.sideReply = say("```\nLog in\n```");
    const { client, id: session } = await horon.session();
    expect(await client.call("git.draft_message", { session })).toEqual({ text: "Log in" });

    const sent = endpoint.side[0]?.raw.toString() ?? "";
    expect(sent).toContain("Start");
    expect(sent).toContain('+login(\\"[secret:API_TOKEN#');
    expect(sent).not.toMatch(new RegExp(`${old}|${now}`));
    expect(sent.length).toBeLessThan(24_000);
    expect(endpoint.turns).toEqual([]);
    const { entries } = await client.call("egress.list", { session });
    expect(entries.find((entry) => entry.purpose === "commit")).toMatchObject({
      bytes: Buffer.byteLength(sent),
      files: expect.arrayContaining([join(horon.project, "a.js")]),
      secrets: ["API_TOKEN"],
    });
  });

  test("says why there is none", async ({ horon, endpoint }) => {
    horon.commitProject();
    const { client, id: session } = await horon.session();
    await expect(client.call("git.draft_message", { session })).rejects.toThrow("nothing to commit");
    expect(endpoint.side).toEqual([]);
    horon.write("a.txt", "a");
    endpoint.sideReply = refuse(401, "Incorrect API key provided.");
    await expect(client.call("git.draft_message", { session })).rejects.toMatchObject({ code: "auth" });
  });
});

test("outside the sandbox, git runs no program to look, and none from the project to commit or merge", async ({
  horon,
  endpoint,
}) => {
  const witness = horon.writeProgram("../witness.sh", `#!/bin/sh\necho "$0 $*" >> ${horon.root}/ran\nexit 1\n`);
  horon.write(".gitattributes", "*.txt diff=own merge=own\n*.dat filter=own.one\n");
  horon.write("a.txt", "1\n2\n3\n4\n5\n");
  horon.write("a.dat", "data");
  horon.write("inner/.gitattributes", "* filter=inner\n");
  const inner = (...args: string[]) => horon.git("-C", "inner", ...args);
  inner("init");
  inner("add", "--all");
  inner("commit", "--message=Start");
  horon.commitProject();
  inner("config", "filter.inner.clean", witness);
  const programs = [
    "core.fsmonitor",
    "core.editor",
    "core.pager",
    "diff.external",
    "diff.own.command",
    "diff.own.textconv",
    "filter.own.one.clean",
    "filter.own.one.smudge",
    "filter.own.one.process",
    "merge.own.driver",
    "gpg.program",
  ];
  for (const key of programs) horon.git("config", key, witness);
  for (const key of ["commit.gpgSign", "merge.verifySignatures", "filter.own.one.required"])
    horon.git("config", key, "true");
  const hooks = [
    "pre-commit",
    "commit-msg",
    "post-commit",
    "post-checkout",
    "post-merge",
    "post-index-change",
    "reference-transaction",
  ];
  for (const hook of hooks) symlinkSync(witness, join(horon.project, ".git/hooks", hook));
  for (const touched of ["a.dat", "inner/.gitattributes"]) utimesSync(join(horon.project, touched), 1, 1);

  const client = await horon.client();
  const branchOff = async (name: string, text: string) => {
    const { id, cwd } = await client.call("session.create", { cwd: horon.project, worktree: true });
    horon.write(join(cwd, name), text);
    return { session: id, cwd };
  };
  const [apart, same] = [await branchOff("b.txt", "b\n"), await branchOff("a.txt", "1\n2\n3\n4\nfive\n")];
  horon.write("a.txt", "one\n2\n3\n4\n5\n");
  expect(Object.keys(await diff(horon))).toEqual(["a.txt"]);
  await client.call("git.draft_message", { session: (await horon.session()).id });
  expect(endpoint.side).toHaveLength(1);
  await client.call("git.conflicts", { cwd: horon.project });

  // From here on the program is one that the model could have written.
  const planted = join(horon.project, ".git/witness.sh");
  renameSync(witness, planted);
  symlinkSync(planted, witness);
  await expect(commit(horon)).rejects.toMatchObject({ code: "hook" });
  const commitIn = (cwd: string) => client.call("git.commit", { cwd, message: "Work", skip_hooks: true });
  await expect(commitIn(horon.project)).rejects.toThrow("could not be signed");
  horon.git("config", "commit.gpgSign", "false");
  for (const cwd of [horon.project, apart.cwd, same.cwd]) await commitIn(cwd);
  await client.call("worktree.merge", { session: apart.session, skip_hooks: true });
  await client.call("worktree.remove", { session: apart.session });
  await expect(client.call("worktree.merge", { session: same.session })).rejects.toMatchObject({ code: "conflict" });
  expect(horon.read("b.txt")).toBe("b\n");
  expect(horon.exists("../ran") && horon.read("../ran")).toBe(false);

  // The person's own git does run them.
  horon.git("status");
  expect(horon.exists("../ran")).toBe(true);
});
