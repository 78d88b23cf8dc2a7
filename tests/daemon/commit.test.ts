// A commit takes only what was shown, and never lands in the middle of another operation of git's.

import { chmodSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, type Installation, test } from "../harness/index.ts";

const conflict = (text: string) => ({ code: "conflict", message: expect.stringContaining(text) });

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

function hook(horon: Installation, path: string, text: string): void {
  chmodSync(horon.write(path, text), 0o755);
}

test.for([
  ["the repository's", ".git/hooks", () => {}],
  ["a tracked", ".husky", (horon) => horon.git("config", "core.hooksPath", ".husky")],
  ["a global", "../user/hooks", (horon) => horon.git("config", "--global", "core.hooksPath", "~/hooks")],
] as [string, string, (horon: Installation) => unknown][])(
  "%s hook can refuse a commit, which leaves the index as it was",
  async ([, folder, enable], { horon }) => {
    horon.commitProject();
    hook(horon, `${folder}/pre-commit`, SCANNER);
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

test("hooks can add to the message, and get neither a key nor a way out of the worktree", async ({ horon }) => {
  horon.commitProject();
  const outside = join(horon.user, "outside");
  hook(horon, ".git/hooks/commit-msg", `#!/bin/sh\ntouch ${outside}\necho noise\necho "Key: [$SCRIPTED_KEY]" >>"$1"\n`);
  const client = await horon.client();
  const { cwd } = await client.call("session.create", { cwd: horon.project, worktree: true });
  horon.write(join(cwd, "a.txt"), "one");
  const { commit } = await client.call("git.commit", { cwd, message: "Zoë's work" });
  expect(horon.git("log", "-1", "--format=%B", commit)).toBe("Zoë's work\nKey: []\n\n");
  expect(horon.exists(outside)).toBe(false);
});

test("what a hook reformats is shown before it is committed", async ({ horon }) => {
  const commit = await show(horon);
  hook(horon, ".git/hooks/pre-commit", "#!/bin/sh\necho tidy >a.txt\ngit add a.txt\n");
  await expect(commit()).rejects.toMatchObject(conflict("a.txt changed"));
  const client = await horon.client();
  const { state: shown } = await client.call("git.diff", { cwd: horon.project, with_state: true });
  await client.call("git.commit", { cwd: horon.project, message: "Work", shown });
  expect(horon.git("show", "HEAD:a.txt")).toBe("tidy\n");
});
