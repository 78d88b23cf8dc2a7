// A push sends what was shown and nothing else, is in the ledger first, and says why it failed.

import { createServer } from "node:http";
import { join } from "node:path";
import type { PushPlan } from "@horon/sdk";
import { commitFile, type GitHub, test } from "../harness/github.ts";
import { expect, type Installation, KEY } from "../harness/index.ts";
import { closeServer, listen, portOf } from "../harness/loopback.ts";

const failure = (code: string, ...parts: string[]) => ({
  code,
  message: expect.stringMatching(new RegExp(parts.join(".*"), "s")),
});

function script(horon: Installation, path: string, lines: string): void {
  horon.writeProgram(path, `#!/bin/sh\n${lines}\n`);
}

async function open(horon: Installation) {
  const { id: session, client } = await horon.session();
  const upstream = (remote?: string) => client.call("git.upstream", { cwd: horon.project, remote });
  const preview = async (remote?: string) => (await upstream(remote)).push ?? expect.unreachable("nothing to push");
  const push = async (plan?: PushPlan, skip_hooks = false) =>
    client.call("git.push", { session, plan: plan ?? (await preview()).plan, skip_hooks });
  const ledger = async () => (await client.call("egress.list", { session })).entries;
  return { session, client, upstream, preview, push, ledger };
}

/** The branch `retry` has one commit that `origin` lacks. */
function onBranch(horon: Installation, github: GitHub): string {
  github.publishProject();
  horon.git("switch", "--create", "retry");
  return commitFile(horon, "upload.ts", "retry\n", "Retry uploads");
}

const refs = (github: GitHub) => github.git("for-each-ref", "--format=%(refname)").split("\n");

test("a first push sends the commit that was shown, alone, and sets the upstream", async ({ horon, github }) => {
  const commit = onBranch(horon, github);
  horon.git("tag", "--annotate", "--message=Private", "v1");
  horon.git("branch", "private");
  horon.git("config", "push.followTags", "true");
  horon.git("config", "push.default", "matching");
  const { session, client, preview, push, ledger } = await open(horon);
  const shown = await preview();
  expect(shown).toEqual({
    plan: {
      branch: "retry",
      commit,
      remote: "origin",
      remote_branch: "retry",
      remote_commit: null,
      urls: [github.bare],
    },
    ...{ is_new: true, is_default: false, ahead: 1, behind: 0 },
    commits: [{ id: commit, subject: "Retry uploads" }],
  });
  expect(await ledger()).toEqual([]);

  commitFile(horon, "later.ts", "later\n");
  expect(await push(shown.plan)).toEqual({ changed: true, warning: null });
  expect(refs(github)).toEqual(["refs/heads/main", "refs/heads/retry"]);
  expect(github.git("rev-parse", "retry")).toBe(commit);
  expect(horon.git("rev-parse", "--abbrev-ref", "@{upstream}")).toBe("origin/retry\n");
  expect(await preview()).toMatchObject({ is_new: false, ahead: 1, commits: [{ subject: "Write later.ts" }] });
  const files = [join(horon.project, "upload.ts")];
  expect(await ledger()).toMatchObject([{ purpose: "git_push", url: github.bare, host: "localhost", files }]);
  expect((await client.call("egress.get", { session, id: 1 })).body).toContain(`${commit} Retry uploads`);
  expect(await push(shown.plan)).toMatchObject({ changed: false });
  expect(github.requests).toEqual([]);
});

test("whatever else has changed since a push was shown refuses it", async ({ horon, github }) => {
  onBranch(horon, github);
  const { preview, push, ledger } = await open(horon);
  const { plan } = await preview();
  for (const commit of ["--force", "+HEAD", ""]) {
    await expect(push({ ...plan, commit })).rejects.toMatchObject({ code: "invalid_params" });
  }
  await expect(push({ ...plan, remote_branch: "main" })).rejects.toMatchObject({ code: "conflict" });
  await expect(push({ ...plan, remote: "--mirror" })).rejects.toMatchObject({ code: "not_found" });
  horon.git("config", "remote.origin.pushurl", join(horon.root, "other.git"));
  await expect(push(plan)).rejects.toMatchObject(failure("conflict", "pushed to"));
  horon.git("config", "--unset", "remote.origin.pushurl");
  horon.git("commit", "--amend", "--message=Reworded");
  await expect(push(plan)).rejects.toMatchObject(failure("conflict", "rewritten"));
  horon.git("switch", "--detach", plan.commit);
  await expect(push(plan)).rejects.toMatchObject(failure("conflict", "switched"));
  expect(refs(github)).toEqual(["refs/heads/main"]);
  expect(await ledger()).toEqual([]);
});

test("the remote and the branch follow git's settings, but not onto the branch that it came from", async ({
  horon,
  github,
}) => {
  const { upstream, preview, push } = await open(horon);
  expect(await upstream()).toEqual({ remotes: [], branch: null, push: null });
  horon.git("init", "--initial-branch=main");
  expect(await upstream()).toEqual({ remotes: [], branch: "main", push: null });
  github.publishProject();
  expect(await preview()).toMatchObject({ is_default: true, is_new: false, ahead: 0 });
  horon.git("switch", "--detach");
  expect(await upstream()).toEqual({ remotes: ["origin"], branch: null, push: null });

  horon.git("switch", "--create", "fix", "--track", "origin/main");
  commitFile(horon, "a", "a");
  horon.git("config", "push.default", "upstream");
  expect(await preview()).toMatchObject({ is_new: true, ahead: 1, plan: { remote_branch: "fix" } });
  await push();
  expect(github.git("log", "--format=%s", "main")).toBe("Start");
  expect(horon.git("config", "branch.fix.merge")).toBe("refs/heads/main\n");
  horon.git("config", "branch.fix.merge", "refs/heads/theirs");
  expect((await preview()).plan.remote_branch).toBe("theirs");
  horon.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/ada/*");
  expect((await preview()).plan.remote_branch).toBe("ada/fix");

  for (const name of ["fork", "backup"]) horon.git("remote", "add", name, join(horon.root, `${name}.git`));
  horon.git("config", "remote.pushDefault", "fork");
  expect((await preview()).plan).toMatchObject({ remote: "fork", remote_branch: "fix" });
  horon.git("config", "branch.fix.pushRemote", "backup");
  expect(await preview()).toMatchObject({ ahead: 2, plan: { remote: "backup" } });
  expect((await preview("origin")).plan.remote).toBe("origin");
});

test("a worktree's branch and a clone of one branch are pushed, and then known to be", async ({ horon, github }) => {
  github.publishProject();
  horon.git("config", "remote.origin.fetch", "+refs/heads/main:refs/remotes/origin/main");
  const client = await horon.client();
  const { id: session, cwd, worktree } = await client.call("session.create", { cwd: horon.project, worktree: true });
  horon.git("-C", cwd, "commit", "--allow-empty", "--message=Apart");
  const preview = async () => (await client.call("git.upstream", { cwd })).push ?? expect.unreachable();
  await client.call("git.push", { session, plan: (await preview()).plan });
  expect(refs(github)).toEqual([`refs/heads/${worktree}`, "refs/heads/main"]);
  expect(await preview()).toMatchObject({ is_new: false, ahead: 0 });
});

test("a push that is behind is never forced, and goes through after a fetch and a merge", async ({ horon, github }) => {
  github.publishProject();
  horon.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*");
  github.commitElsewhere("main", "theirs.ts", "theirs\n");
  const theirs = github.git("rev-parse", "main");
  commitFile(horon, "mine.ts", "mine\n");
  const { session, client, preview, push, ledger } = await open(horon);
  await expect(push()).rejects.toMatchObject(failure("behind", "origin/main has commits", "Fetch and merge"));
  expect(await client.call("git.fetch", { session })).toEqual({ branch: "origin/main", behind: 1 });
  expect(horon.exists("theirs.ts")).toBe(false);
  expect(await preview()).toMatchObject({ ahead: 1, behind: 1 });
  await expect(push()).rejects.toMatchObject({ code: "behind" });
  expect(github.git("rev-parse", "main")).toBe(theirs);
  await client.call("git.merge", { cwd: horon.project, branch: "origin/main" });
  await push();
  expect(github.git("ls-tree", "--name-only", "main")).toBe("mine.ts\ntheirs.ts");
  expect((await ledger()).map(({ purpose }) => purpose)).toEqual(["git_push", "git_fetch", "git_push", "git_push"]);
});

test.for(["moved", "been deleted"])(
  "a branch that has %s on the remote gets back no commit that was not listed",
  async (fate, { horon, github }) => {
    onBranch(horon, github);
    const { preview, push } = await open(horon);
    await push();
    const next = commitFile(horon, "next.ts", "next\n");
    github.git("update-ref", ...(fate === "moved" ? ["refs/heads/retry", "main"] : ["-d", "refs/heads/retry"]));
    const before = github.git("for-each-ref");
    const first = await preview();
    expect(first.ahead).toBe(1);
    await expect(push(first.plan)).rejects.toMatchObject(failure("conflict", `origin/retry has ${fate}`));
    await expect(push(first.plan)).rejects.toMatchObject({ code: "conflict" });
    expect(github.git("for-each-ref")).toBe(before);
    expect((await preview()).commits.map(({ subject }) => subject)).toEqual(["Write next.ts", "Retry uploads"]);
    await push();
    expect(github.git("rev-parse", "retry")).toBe(next);
  },
);

test("commits that were pushed and then rewritten are not replaced", async ({ horon, github }) => {
  const pushed = onBranch(horon, github);
  const { push } = await open(horon);
  await push();
  horon.git("commit", "--amend", "--message=Reworded");
  await expect(push()).rejects.toMatchObject({ code: "behind" });
  horon.git("replace", "--graft", "HEAD", pushed);
  await expect(push()).rejects.toMatchObject({ code: "behind" });
  expect(github.git("rev-parse", "retry")).toBe(pushed);
});

test("large files are uploaded before the commits, whatever becomes of the hook", async ({ horon, github }) => {
  const commit = onBranch(horon, github);
  // It stands in for Git LFS, whose package would set its filter for the whole system.
  const upload =
    '[ -n "$GIT_LFS_SKIP_PUSH" ] || { [ -e ~/online ] && cat >>~/uploaded; } || { echo No server; exit 2; }';
  script(horon, "../user/bin/git-lfs", upload);
  horon.env.PATH = `${join(horon.user, "bin")}:${horon.env.PATH}`;
  horon.git("config", "filter.lfs.process", "git-lfs filter-process");
  horon.write(".git/lfs/objects/ab/cd/abcd", "large");
  script(horon, "hooks/pre-push", 'git lfs pre-push "$@"');
  horon.git("config", "core.hooksPath", "hooks");
  const { push } = await open(horon);
  await expect(push(undefined, true)).rejects.toMatchObject(failure("git", "LFS could not upload", "No server"));
  horon.write("../user/online", "");
  horon.write(".lfsconfig", `[lfs]\nurl = file://${horon.root}/other\n`);
  await expect(push()).rejects.toMatchObject(failure("git", "another server with lfs.url"));
  expect([refs(github), horon.exists("../user/uploaded")]).toEqual([["refs/heads/main"], false]);
  horon.git("config", "lfs.url", `file://${horon.root}/other`);
  await push();
  expect(horon.read("../user/uploaded")).toBe(`refs/heads/retry ${commit} refs/heads/retry ${"0".repeat(40)}\n`);
});

test("a server's refusal is given in its own words, and the push was in the ledger by then", async ({
  horon,
  github,
}) => {
  onBranch(horon, github);
  const count = `cat $(find ${horon.home} -name ledger.jsonl) | grep -c git_push`;
  script(
    horon,
    join(github.bare, "hooks/pre-receive"),
    `printf '\\033[31mSign it.\\033[0m\\n'; echo "lines: $(${count})"; exit 1`,
  );
  const { push } = await open(horon);
  await expect(push()).rejects.toMatchObject(
    failure("git", "origin refused", "\nSign it\\.\nlines: 1", "pre-receive hook declined"),
  );
  expect(() => horon.git("config", "branch.retry.merge")).toThrow();
});

test("the pre-push hook gets git's input and no key, can refuse, and can be skipped", async ({ horon, github }) => {
  const commit = onBranch(horon, github);
  script(horon, ".git/hooks/pre-push", 'echo "to $1 $2 key=$SCRIPTED_KEY."; cat; exit 1');
  const { push, ledger } = await open(horon);
  const input = `refs/heads/retry ${commit} refs/heads/retry 0{40}`;
  await expect(push()).rejects.toMatchObject(failure("hook", "pre-push", `to origin ${github.bare} key=\\.\n${input}`));
  expect(refs(github)).toEqual(["refs/heads/main"]);
  expect(JSON.stringify(await ledger())).toContain("the pre-push hook refused");
  await push(undefined, true);
  expect(github.git("rev-parse", "retry")).toBe(commit);
});

test("a pre-push hook in the working tree cannot write outside it", async ({ horon, github }) => {
  onBranch(horon, github);
  const outside = join(horon.user, "outside");
  script(horon, "hooks/pre-push", `touch ran; touch ${outside}; exit 0`);
  horon.git("config", "core.hooksPath", "hooks");
  await (await open(horon)).push();
  expect([horon.exists("ran"), horon.exists(outside)]).toEqual([true, false]);
});

test("missing and refused credentials give the next step, and none from the URL is shown", async ({
  horon,
  github,
}) => {
  onBranch(horon, github);
  const server = createServer((_, response) => response.writeHead(401, { "www-authenticate": "Basic" }).end());
  await listen(server);
  const host = `127.0.0.1:${portOf(server)}`;
  horon.env.GIT_ALLOW_PROTOCOL = "http";
  const { session, client, upstream, push, ledger } = await open(horon);
  const secret = "hunter2-0123456789abcdef";
  const seen: unknown[] = [];
  try {
    for (const login of ["", `ada:${secret}@`, `${secret}@`]) {
      horon.git("remote", "set-url", "origin", `http://${login}${host}/shop.git`);
      for (const attempt of [push, () => client.call("git.fetch", { session })]) {
        const error = await attempt().catch((error) => error);
        expect(error).toMatchObject(failure("auth", "no credentials", "credential helper"));
        seen.push(error.message, await upstream());
      }
    }
  } finally {
    await closeServer(server);
  }
  expect((await ledger()).map(({ url }) => url)).toEqual(Array(6).fill(`http://${host}/shop.git`));
  seen.push(await ledger(), await client.call("egress.get", { session, id: 5 }), horon.logs());
  expect(JSON.stringify(seen)).not.toMatch(new RegExp(`hunter2|${KEY}`));
});

test("a remote with two addresses names both, and says if only one took the push", async ({ horon, github }) => {
  onBranch(horon, github);
  const urls = [github.bare, join(horon.root, "gone.git")];
  for (const url of urls) horon.git("remote", "set-url", "--add", "--push", "origin", url);
  const { preview, push, ledger } = await open(horon);
  expect((await preview()).plan.urls).toEqual(urls);
  await expect(push()).rejects.toMatchObject(failure("git", "Only 1 of the 2 addresses", "gone.git"));
  expect((await ledger()).map(({ url }) => url)).toEqual(urls);
});

test("a submodule is never pushed along, and holds the push back for whoever has git mind it", async ({
  horon,
  github,
}) => {
  onBranch(horon, github);
  const library = join(horon.root, "library.git");
  horon.git("clone", "--bare", github.bare, library);
  horon.git("submodule", "add", library, "library");
  horon.git("-C", "library", "commit", "--allow-empty", "--message=Unpushed");
  horon.git("commit", "--all", "--message=Add the library");
  horon.git("config", "push.recurseSubmodules", "on-demand");
  const { push } = await open(horon);
  await expect(push()).rejects.toMatchObject(failure("git", "A submodule has commits that are not pushed"));
  expect(horon.git("--git-dir", library, "log", "--format=%s")).toBe("Start\n");
  horon.git("-C", "library", "push");
  expect(await push()).toMatchObject({ changed: true });
});

test("odd names stay names, and a long list of commits is counted whole", async ({ horon, github }) => {
  github.publishProject();
  const branch = "-f/$(id);`id`\u202e+é";
  const commits = Array.from({ length: 103 }, (_, index) => {
    const from = index === 0 ? "from refs/heads/main\n" : "";
    return `commit refs/heads/${branch}\ncommitter T <t@example.com> ${index + 1} +0000\ndata 2\nc\n${from}\n`;
  });
  await horon.spawn("git", ["fast-import"], { input: commits.join("") }).finished;
  horon.git("symbolic-ref", "HEAD", `refs/heads/${branch}`);
  const { preview, push } = await open(horon);
  const { ahead, commits: listed } = await preview();
  expect([ahead, listed.length]).toEqual([103, 100]);
  expect(await push()).toEqual({ changed: true, warning: null });
  expect(refs(github)).toEqual([`refs/heads/${branch}`, "refs/heads/main"]);
});
