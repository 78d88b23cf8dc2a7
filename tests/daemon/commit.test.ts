// A commit takes only what was shown, and never lands in the middle of another operation of git's.

import { chmodSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Commit, TreeState } from "@horon/sdk";
import { expect, Gate, type Installation, REPOSITORY, say, test } from "../harness/index.ts";
import { conflict } from "../harness/results.ts";

const CHANGES: [string, string, (horon: Installation) => unknown][] = [
  ["an edit of the same size", "a.txt changed", (horon) => horon.write("a.txt", "six")],
  ["an edit of another file", "b.txt changed", (horon) => horon.write("b.txt", "two")],
  ["an edit of a large file", "large.bin changed", (horon) => horon.write("large.bin", Buffer.alloc(3 << 20, 1))],
  ["a new file", "new/key.pem changed", (horon) => horon.write("new/key.pem", "")],
  ["a deletion", "b.txt changed", (horon) => rmSync(join(horon.project, "b.txt"))],
  ["a change that was taken back", "a.txt changed", (horon) => horon.write("a.txt", "one")],
  ["a change of mode", "a.txt changed", (horon) => chmodSync(join(horon.project, "a.txt"), 0o755)],
  ["a switch of branch", "Another branch", (horon) => horon.git("switch", "--create", "other")],
  ["a commit", "moved", (horon) => horon.git("commit", "--allow-empty", "--message=Meanwhile")],
];

async function show(horon: Installation) {
  horon.write("a.txt", "one");
  horon.write("b.txt", "one");
  horon.commitProject();
  horon.write("a.txt", "two");
  utimesSync(horon.write("large.bin", Buffer.alloc(3 << 20)), 1, 1);
  const client = await horon.client();
  const { state: shown } = await client.call("git.diff", { cwd: horon.project, with_state: true });
  return () => client.call("git.commit", { cwd: horon.project, message: "Work", shown });
}

test.for(CHANGES)("after the changes were shown, %s is refused", async ([, named, change], { horon }) => {
  const commit = await show(horon);
  change(horon);
  const state = () => horon.git("status", "--porcelain") + horon.git("rev-parse", "HEAD");
  const before = state();
  await expect(commit()).rejects.toMatchObject(conflict(named));
  expect(state()).toBe(before);
});

test("a file that was only saved again or staged is still what was shown", async ({ horon }) => {
  const commit = await show(horon);
  horon.write("a.txt", "two");
  horon.git("add", "a.txt");
  await commit();
  expect(horon.git("show", "--format=", "--name-only")).toBe("a.txt\nlarge.bin\n");
});

test.for(["files", "reftable"])("what git is in the middle of is seen with refs in %s", async (format, { horon }) => {
  horon.git("init", "--initial-branch=main", `--ref-format=${format}`);
  const commitAs = (text: string) => {
    horon.write("a.txt", text);
    horon.git("add", "a.txt");
    horon.git("commit", `--message=${text}`);
  };
  commitAs("start");
  horon.git("switch", "--create", "side");
  commitAs("side");
  horon.git("switch", "main");
  commitAs("one");
  commitAs("two");
  const client = await horon.client();
  const commit = () => client.call("git.commit", { cwd: horon.project, message: "Work" });
  for (const [command, target] of Object.entries({
    merge: "side",
    "cherry-pick": "side",
    revert: "HEAD~",
    rebase: "side",
  })) {
    expect(() => horon.git(command, target)).toThrow();
    horon.write("a.txt", "resolved");
    horon.git("add", "a.txt");
    await expect(commit()).rejects.toMatchObject(conflict(`middle of a ${command}`));
    horon.git(command, "--abort");
  }
  horon.git("branch", "REVERT_HEAD");
  horon.write("a.txt", "free");
  await commit();
  expect(horon.git("show", "HEAD:a.txt")).toBe("free");
});

const SCANNER = "#!/bin/sh\n! git diff --cached | grep forbidden\n";

test.for([
  ["the repository's", ".git/hooks", () => {}],
  ["a tracked", ".husky", (horon) => horon.git("config", "core.hooksPath", ".husky")],
  ["a global", "../user/hooks", (horon) => horon.git("config", "--global", "core.hooksPath", "~/hooks")],
] as [string, string, (horon: Installation) => unknown][])(
  "%s hook can refuse a commit, which leaves the index as it was",
  async ([, folder, enable], { horon }) => {
    horon.commitProject();
    horon.writeProgram(`${folder}/pre-commit`, SCANNER);
    enable(horon);
    horon.write("a.txt", "staged\n");
    horon.git("add", "a.txt");
    horon.write("a.txt", "forbidden words\n");
    const before = horon.git("status", "--short") + horon.git("diff", "--cached");
    const client = await horon.client();
    const commit = (skip_hooks: boolean) => client.call("git.commit", { cwd: horon.project, message: "A", skip_hooks });
    await expect(commit(false)).rejects.toMatchObject({ code: "hook", message: expect.stringContaining("+forbidden") });
    expect(horon.git("status", "--short") + horon.git("diff", "--cached")).toBe(before);
    await commit(true);
    expect(horon.git("show", "HEAD:a.txt")).toBe("forbidden words\n");
  },
);

test("a project's hooks can add to the message, and get neither a key nor a way out of the worktree", async ({
  horon,
}) => {
  const outside = join(horon.user, "outside");
  horon.writeProgram(
    "hooks/commit-msg",
    `#!/bin/sh\ntouch ${outside}\necho noise\necho "Key: [$SCRIPTED_KEY]" >>"$1"\n`,
  );
  horon.commitProject();
  horon.git("config", "core.hooksPath", "hooks");
  const client = await horon.client();
  const { cwd } = await client.call("session.create", { cwd: horon.project, worktree: true });
  horon.write(join(cwd, "a.txt"), "one");
  const { commit } = await client.call("git.commit", { cwd, message: "Zoë's work" });
  expect(horon.git("log", "-1", "--format=%B", commit)).toBe("Zoë's work\nKey: []\n\n");
  expect(horon.exists(outside)).toBe(false);
});

test("what a hook reformats is shown before it is committed", async ({ horon }) => {
  const commit = await show(horon);
  horon.writeProgram(".git/hooks/pre-commit", "#!/bin/sh\necho tidy >a.txt\ngit add a.txt\n");
  await expect(commit()).rejects.toMatchObject(conflict("a.txt changed"));
  const client = await horon.client();
  const { state: shown } = await client.call("git.diff", { cwd: horon.project, with_state: true });
  await client.call("git.commit", { cwd: horon.project, message: "Work", shown });
  expect(horon.git("show", "HEAD:a.txt")).toBe("tidy\n");
});

/** One of two hunks of a.txt is staged, with a new file. Another file is changed, and a third is only meant to be added. */
async function stagePartly(horon: Installation) {
  const middle = "line\n".repeat(20);
  horon.write("a.txt", `one\n${middle}one\n`);
  horon.write("b.txt", "one\n");
  horon.commitProject();
  horon.write("a.txt", `two\n${middle}one\n`);
  horon.write("new.txt", "new\n");
  horon.git("add", "a.txt", "new.txt");
  horon.write("a.txt", `two\n${middle}unstaged\n`);
  horon.write("b.txt", "unstaged\n");
  horon.write("intended.txt", "unstaged\n");
  horon.git("add", "--intent-to-add", "intended.txt");
  const client = await horon.client();
  const cwd = horon.project;
  const preview = () => client.call("git.preview_commit", { cwd });
  const commit = (shown: TreeState, rest: Partial<Commit> = {}) =>
    client.call("git.commit", { cwd, message: "Part", scope: "staged", shown, ...rest });
  return { client, cwd, preview, commit };
}

test("what is staged is listed, drafted for and committed, and the rest stays", async ({ horon, endpoint }) => {
  const { client, preview, commit } = await stagePartly(horon);
  const { staged, all } = await preview();
  expect(staged.files).toMatchObject([
    { path: join(horon.project, "a.txt"), added: 1, removed: 1 },
    { path: join(horon.project, "new.txt"), change: "added" },
  ]);
  expect(all?.files).toHaveLength(4);
  endpoint.sideReply = say("Part");
  await client.call("git.draft_message", { session: (await horon.session()).id, scope: "staged" });
  expect(endpoint.side[0]?.raw.toString()).toContain("+two");
  expect(endpoint.side[0]?.raw.toString()).not.toContain("unstaged");

  horon.write("b.txt", "unstaged, and edited meanwhile\n");
  await commit(staged.state);
  expect(horon.git("show", "--format=", "--numstat")).toBe("1\t1\ta.txt\n1\t0\tnew.txt\n");
  expect(horon.git("status", "--porcelain")).toBe(" M a.txt\n M b.txt\n A intended.txt\n");
  await expect(commit((await preview()).staged.state)).rejects.toThrow("Nothing is staged");
});

test("what was staged after the list was shown is refused", async ({ horon }) => {
  const { preview, commit } = await stagePartly(horon);
  const { state } = (await preview()).staged;
  horon.git("add", "a.txt");
  await expect(commit(state)).rejects.toMatchObject(conflict("a.txt changed"));
});

test.for(["all", "staged"] as const)(
  "a hook that stages more and fails on %s loses no staging",
  async (scope, { horon }) => {
    const { client, cwd } = await stagePartly(horon);
    horon.writeProgram(".git/hooks/pre-commit", "#!/bin/sh\ngit add --all\nexit 1\n");
    const state = () => horon.git("status", "--porcelain") + horon.git("diff", "--cached");
    const before = state();
    await expect(client.call("git.commit", { cwd, message: "Part", scope })).rejects.toMatchObject({ code: "hook" });
    expect(state()).toBe(before);
  },
);

test("a husky hook that formats and restages has the person look again, and then passes", async ({ horon }) => {
  const { preview, commit } = await stagePartly(horon);
  await horon.spawn(join(REPOSITORY, "node_modules/.bin/husky"), []).finished;
  horon.write(".husky/pre-commit", "tidy\n");
  horon.writeProgram("node_modules/.bin/tidy", "#!/bin/sh\necho tidy >new.txt\ngit add new.txt\n");
  const first = await preview();
  expect(first.hooks).toEqual([{ name: "pre-commit", sandboxed: true }]);
  await expect(commit(first.staged.state)).rejects.toMatchObject(conflict("new.txt changed while the hooks ran"));
  await commit((await preview()).staged.state);
  expect(horon.git("show", "HEAD:new.txt")).toBe("tidy\n");
  expect(horon.git("show", "HEAD:a.txt")).not.toContain("unstaged");
});

test.for(["all", "staged"] as const)(
  "a formatter's edits to %s can go in at once, and are named",
  async (scope, { horon }) => {
    const { preview, commit } = await stagePartly(horon);
    horon.writeProgram(".git/hooks/pre-commit", "#!/bin/sh\necho tidy >new.txt\ngit add new.txt\n");
    const made = await commit((await preview())[scope]?.state ?? expect.unreachable(), {
      scope,
      accept_hook_edits: true,
    });
    expect([made.edited_by_hooks, horon.git("show", "HEAD:new.txt")]).toEqual([["new.txt"], "tidy\n"]);
  },
);

test.for([
  ["a file that was not listed", "git add b.txt"],
  ["a hunk that was left out", "git add a.txt"],
  ["a file less", "git rm --force --quiet new.txt"],
  ["an edit while a turn runs", "echo tidy >new.txt; git add new.txt"],
] as const)("%s does not pass for a formatter's edit", async ([name, line], { horon, endpoint }) => {
  const { preview, commit } = await stagePartly(horon);
  horon.writeProgram(".git/hooks/pre-commit", `#!/bin/sh\n${line}\n`);
  if (name.includes("turn")) {
    const gate = new Gate();
    endpoint.script(say(gate.wait, "Done."));
    await (await horon.session()).prompt("Work");
    await gate.reached;
  }
  const refusal = conflict("changed while the hooks ran");
  await expect(commit((await preview()).staged.state, { accept_hook_edits: true })).rejects.toMatchObject(refusal);
});

test.for(["unstaged", "staged"])(
  "a project's hook that sets changes aside loses none over a protected file that is %s",
  async (state, { horon }) => {
    horon.write(".vscode/settings.json", "old");
    horon.write("gone.txt", "old");
    // This is how lint-staged undoes the work of a formatter that has failed.
    horon.writeProgram(
      "hooks/pre-commit",
      "#!/bin/sh\nkept=$(git stash create)\ngit reset --hard && git stash apply --index $kept\nexit 1\n",
    );
    const { preview, commit } = await stagePartly(horon);
    horon.git("config", "core.hooksPath", "hooks");
    horon.git("add", "intended.txt");
    horon.git("rm", "gone.txt");
    horon.write(".vscode/settings.json", "new");
    if (state === "staged") horon.git("add", ".vscode");
    const work = () =>
      ["status --porcelain", "diff", "diff --cached", "ls-files -t"].map((line) => horon.git(...line.split(" ")));
    const before = work();
    const { code, message } = await commit((await preview()).staged.state).catch((error) => error);
    expect([code, message.includes("put your other files back"), work()]).toEqual(["hook", state === "staged", before]);
  },
);

test("a formatter's work stays staged when a later hook refuses the message", async ({ horon }) => {
  const { preview, commit } = await stagePartly(horon);
  horon.writeProgram(".git/hooks/pre-commit", "#!/bin/sh\necho tidy >new.txt\ngit add new.txt\n");
  horon.writeProgram(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n");
  await expect(commit((await preview()).staged.state)).rejects.toMatchObject({ code: "hook" });
  expect(horon.git("show", ":new.txt")).toBe("tidy\n");
});

test("on a detached head a branch is made with the commit, and not without it", async ({ horon }) => {
  horon.commitProject();
  horon.git("switch", "--detach");
  horon.write("a.txt", "one");
  const client = await horon.client();
  const commit = (new_branch: string) => client.call("git.commit", { cwd: horon.project, message: "A", new_branch });
  for (const name of ["main", "main/below", "-f", "a b", "HEAD", "a..b", ""])
    await expect(commit(name), name).rejects.toMatchObject({ code: "invalid_params" });
  horon.writeProgram(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
  await expect(commit("fix/one")).rejects.toMatchObject({ code: "hook" });
  expect(horon.git("branch", "--list", "fix/*")).toBe("");
  rmSync(join(horon.project, ".git/hooks/pre-commit"));
  const made = await commit("fix/one");
  expect(horon.git("branch", "--show-current")).toBe("fix/one\n");
  expect(horon.git("rev-parse", "fix/one")).toBe(`${made.commit}\n`);
});
