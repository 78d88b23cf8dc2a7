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
