// A merge with conflicts is shown, resolved, and then finished or aborted, whoever began it.

import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { ResolveConflict } from "@horon/sdk";
import { type Call, expect, Gate, type Installation, say, test } from "../harness/index.ts";
import { play } from "../harness/play.ts";
import { conflict } from "../harness/results.ts";

type Files = Record<string, string | Buffer | null>;

const MIDDLE = "a\nb\nc\nd\ne\nf\ng\nh\n";
const twice = (word: string) => `${word} one\n${MIDDLE}${word} two\n`;

function commitFiles(horon: Installation, files: Files, root = horon.project): void {
  for (const [name, content] of Object.entries(files)) {
    if (content === null) rmSync(join(root, name));
    else horon.write(join(root, name), content);
  }
  horon.git("-C", root, "add", "--all");
  horon.git("-C", root, "commit", "--allow-empty", "--message=Change");
}

/** The project is on `main`, and `topic` has gone another way. */
async function diverge(horon: Installation, base: Files, ours: Files, theirs: Files) {
  horon.commitProject();
  commitFiles(horon, base);
  horon.git("switch", "--create", "topic");
  commitFiles(horon, theirs);
  horon.git("switch", "main");
  commitFiles(horon, ours);
  return actionsIn(horon, horon.project);
}

async function actionsIn(horon: Installation, cwd: string) {
  const client = await horon.client();
  const look = () => client.call("git.conflicts", { cwd });
  return {
    client,
    look,
    merge: (branch = "topic") => client.call("git.merge", { cwd, branch }),
    abort: (shown?: string) => client.call("git.abort", { cwd, shown }),
    goOn: () => client.call("git.continue", { cwd }),
    finish: () => client.call("git.commit", { cwd, message: "Merge it", scope: "merge" }),
    async resolve(path: string, choice: ResolveConflict["choice"], rest: Partial<ResolveConflict> = {}) {
      const { files, resolved } = await look();
      const shown = [...files, ...resolved].find((file) => file.path === path)?.digest ?? "";
      await client.call("git.resolve", { cwd, path, shown, choice, ...rest });
    },
  };
}

const inOneFile = (horon: Installation) =>
  diverge(
    horon,
    { "a.txt": twice("base"), "other.txt": "1" },
    { "a.txt": twice("ours") },
    { "a.txt": twice("theirs"), "new.txt": "new" },
  );

test("a merge says whether there was nothing to do, it moved forward or it made a commit", async ({ horon }) => {
  const { merge, look } = await diverge(horon, {}, { "a.txt": "a" }, { "b.txt": "b" });
  for (const name of ["nowhere", "--abort", "topic~1", ""])
    await expect(merge(name), name).rejects.toMatchObject({ code: "invalid_params" });
  expect(await merge()).toEqual({ result: "merged", warning: null });
  expect(horon.git("log", "-1", "--format=%p %s")).toMatch(/^\w+ \w+ Merge branch 'topic'\n/);
  expect(await merge()).toMatchObject({ result: "unchanged" });
  horon.git("update-ref", "refs/remotes/origin/main", "main");
  horon.git("switch", "topic");
  expect(await merge("origin/main")).toMatchObject({ result: "merged" });
  expect(horon.git("rev-parse", "topic")).toBe(horon.git("rev-parse", "main"));
  expect(await look()).toMatchObject({ operation: null, files: [] });
});

test("a merge overwrites nothing that is uncommitted or ignored", async ({ horon }) => {
  const { merge, look } = await inOneFile(horon);
  horon.write("a.txt", "mine");
  await expect(merge()).rejects.toMatchObject(conflict("uncommitted a.txt"));
  horon.git("add", "a.txt");
  await expect(merge()).rejects.toMatchObject(conflict("a.txt is staged"));
  horon.git("reset", "--hard");
  horon.write(".git/info/exclude", "new.txt\n");
  horon.write("new.txt", "mine");
  await expect(merge()).rejects.toMatchObject(conflict("ignored new.txt"));
  expect([horon.read("new.txt"), (await look()).operation]).toEqual(["mine", null]);
});

test("a merge waits for the turn that is running in its folder", async ({ horon, endpoint }) => {
  const { merge } = await inOneFile(horon);
  const gate = new Gate();
  endpoint.script(say(gate.wait));
  const session = await horon.session();
  await session.prompt("Work");
  await gate.reached;
  await expect(merge()).rejects.toMatchObject({ code: "busy" });
  gate.open();
  await session.events.next("turn_ended");
});

test("a merge whose commit a hook refuses stays in progress, to be finished", async ({ horon }) => {
  const { merge, look, finish } = await diverge(horon, {}, { "a.txt": "a" }, { "b.txt": "b" });
  horon.writeProgram(".git/hooks/pre-merge-commit", "#!/bin/sh\necho Not today\nexit 1\n");
  expect(await merge()).toEqual({ result: "uncommitted", warning: expect.stringContaining("Not today") });
  expect(await look()).toMatchObject({ operation: "merge", files: [] });
  await finish();
  expect(horon.git("log", "-1", "--format=%p")).toMatch(/^\w+ \w+\n/);
});

test.for(["merge", "zdiff3"])(
  "conflicts in the style %s are resolved one by one, and committed with both parents",
  async (style, { horon }) => {
    const { client, merge, look, resolve, finish } = await inOneFile(horon);
    horon.git("config", "merge.conflictStyle", style);
    const parents = horon.git("rev-parse", "main", "topic");
    horon.write("other.txt", "unrelated");
    expect(await merge()).toMatchObject({ result: "conflicts" });
    const first = await look();
    expect(first).toMatchObject({ operation: "merge", ours: "main", theirs: "topic", files: [{ path: "a.txt" }] });
    expect(first.files[0]?.hunks).toMatchObject([
      { line: 1, before: "", ours: "ours one\n", theirs: "theirs one\n", after: "a\nb\nc\n" },
      { before: "f\ng\nh\n", ours: "ours two\n", theirs: "theirs two\n", after: "" },
    ]);
    await expect(finish()).rejects.toMatchObject(conflict("Resolve the conflicts in a.txt"));
    await expect(resolve("a.txt", "as_is")).rejects.toMatchObject(conflict("marker on line 1"));

    await resolve("a.txt", "both", { hunk: 0 });
    await expect(resolve("a.txt", "ours", { hunk: 0, shown: first.files[0]?.digest })).rejects.toMatchObject(
      conflict("changed after"),
    );
    await resolve("a.txt", "theirs", { hunk: 0 });
    expect(horon.read("a.txt")).toBe(`ours one\ntheirs one\n${MIDDLE}theirs two\n`);
    expect(await look()).toMatchObject({ files: [], resolved: [{ path: "a.txt" }] });

    await resolve("a.txt", "reopen");
    await resolve("a.txt", "text", { hunk: 1, text: "by hand" });
    await resolve("a.txt", "ours", { hunk: 0 });
    expect(await client.call("git.preview_commit", { cwd: horon.project })).toMatchObject({
      all: null,
      message: "Merge branch 'topic'",
    });
    await finish();
    expect(horon.git("show", "HEAD:a.txt")).toBe(`ours one\n${MIDDLE}by hand\n`);
    expect(horon.git("rev-parse", "HEAD^1", "HEAD^2")).toBe(parents);
    expect(horon.git("status", "--porcelain")).toBe(" M other.txt\n");
    expect(await look()).toMatchObject({ operation: null });
  },
);

test("a file's encoding and line breaks outlast its conflicts", async ({ horon }) => {
  const side = (word: string) => ({
    "crlf.txt": `a\r\n${word}\r\nb\r\n`,
    "latin.txt": Buffer.from(`é\n${word}é\n`, "latin1"),
    "-unended *.txt": `a\n${word}`,
  });
  const { merge, look, resolve } = await diverge(horon, side("base"), side("ours"), side("theirs"));
  await merge();
  expect((await look()).files.map(({ hunks }) => hunks[0]?.editable)).toEqual([true, true, false]);
  await resolve("crlf.txt", "text", { hunk: 0, text: "one\ntwo" });
  await resolve("latin.txt", "theirs", { hunk: 0 });
  await resolve("-unended *.txt", "both", { hunk: 0 });
  expect(horon.read("crlf.txt")).toBe("a\r\none\r\ntwo\r\nb\r\n");
  expect(readFileSync(join(horon.project, "latin.txt"), "latin1")).toBe("é\ntheirsé\n");
  expect(horon.read("-unended *.txt")).toBe("a\nours\ntheirs");
});

test("binary, huge and deleted files are resolved whole, also in a merge from a terminal", async ({ horon }) => {
  const side = (word: string) => ({ "logo.bin": `\0${word}`, "huge.txt": `${word}\n${"line\n".repeat(300_000)}` });
  const { look, resolve, finish } = await diverge(
    horon,
    { ...side("base"), "gone.txt": "1", "kept.txt": "2" },
    { ...side("ours"), "gone.txt": "changed", "kept.txt": null },
    { ...side("theirs"), "gone.txt": null, "kept.txt": "changed too" },
  );
  expect(() => horon.git("merge", "topic")).toThrow();
  expect(await look()).toMatchObject({
    theirs: "topic",
    files: [
      { path: "gone.txt", in_ours: true, in_theirs: false },
      { path: "huge.txt", content: "too_large", hunks: [] },
      { path: "kept.txt", in_ours: false, in_theirs: true },
      { path: "logo.bin", content: "binary" },
    ],
  });
  await expect(resolve("huge.txt", "as_is")).rejects.toMatchObject(conflict("marker"));
  await resolve("gone.txt", "theirs");
  await resolve("gone.txt", "reopen");
  expect(horon.read("gone.txt")).toBe("changed");
  for (const name of ["gone.txt", "huge.txt", "kept.txt", "logo.bin"]) await resolve(name, "theirs");
  await finish();
  expect(horon.git("diff", "topic") + horon.git("status", "--porcelain")).toBe("");
});

test("markers that were staged are refused, and those that a side had are not", async ({ horon }) => {
  const example = "<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> branch\n";
  const side = (word: string) => ({ "guide.md": `${example}${MIDDLE}${word}\n` });
  const { merge, look, resolve, finish } = await diverge(horon, side("base"), side("ours"), side("theirs"));
  await merge();
  expect((await look()).files[0]?.hunks).toMatchObject([{ ours: "ours\n" }]);
  horon.git("add", "guide.md");
  await expect(finish()).rejects.toMatchObject(conflict("markers are left in guide.md"));
  await resolve("guide.md", "reopen");
  await resolve("guide.md", "both", { hunk: 0 });
  await finish();
  expect(horon.git("show", "HEAD:guide.md")).toBe(`${example}${MIDDLE}ours\ntheirs\n`);
});

test("a link in a conflicted file's place is neither read nor written through", async ({ horon }) => {
  const { merge, look, resolve } = await inOneFile(horon);
  await merge();
  const marked = horon.read("a.txt");
  const outside = horon.write("../user/outside", marked);
  rmSync(join(horon.project, "a.txt"));
  symlinkSync(outside, join(horon.project, "a.txt"));
  expect((await look()).files).toMatchObject([{ content: "binary", hunks: [] }]);
  await expect(resolve("a.txt", "ours", { hunk: 0 })).rejects.toThrow("not a regular file");
  await resolve("a.txt", "ours");
  expect([horon.read(outside), horon.read("a.txt")]).toEqual([marked, twice("ours")]);
});

test("a conflict that the index puts into git's own folder is not offered", async ({ horon }) => {
  const side = (word: string) => ({ "-git/hooks/pre-commit": word });
  const { merge, look } = await diverge(horon, side("base"), side("ours"), side("theirs"));
  await merge();
  const index = join(horon.project, ".git/index");
  horon.write(index, Buffer.from(readFileSync(index, "latin1").replaceAll("-git/", ".git/"), "latin1"));
  expect(horon.git("ls-files", "--unmerged")).toContain(".git/hooks/pre-commit");
  expect(await look()).toMatchObject({ operation: "merge", files: [] });
});

test("the pointers of Git LFS are not offered as text", async ({ horon }) => {
  const side = (id: string) => ({
    "film.mov": `version https://git-lfs.github.com/spec/v1\noid sha256:${id}\nsize 1\n`,
  });
  const { merge, look } = await diverge(horon, side("0"), side("1"), side("2"));
  await merge();
  expect((await look()).files).toMatchObject([{ content: "binary", hunks: [] }]);
});

test("aborting discards what it listed, and keeps all other work, staged or not", async ({ horon }) => {
  const { merge, look, abort, resolve } = await inOneFile(horon);
  horon.write("other.txt", "from before");
  await merge();
  horon.write("staged.txt", "staged meanwhile");
  horon.git("add", "staged.txt");
  horon.write("untracked.txt", "mine");
  const { abort: listed } = await look();
  expect(listed).toMatchObject({
    discarded: { items: ["a.txt", "new.txt"] },
    kept: { items: ["other.txt", "staged.txt", "untracked.txt"] },
  });
  await resolve("a.txt", "theirs", { hunk: 0 });
  horon.write("new.txt", "edited");
  await expect(abort(listed?.digest)).rejects.toMatchObject(conflict("changed after"));
  await abort((await look()).abort?.digest);
  expect(horon.git("status", "--porcelain")).toBe(" M other.txt\nA  staged.txt\n?? untracked.txt\n");
  expect(await look()).toMatchObject({ operation: null });
  await expect(abort()).rejects.toMatchObject(conflict("No merge"));
});

test.for(["abort", "finish"] as const)(
  "changes that git stashed for a merge come back at its %s",
  async (end, { horon }) => {
    const actions = await inOneFile(horon);
    horon.write("other.txt", "stashed");
    expect(() => horon.git("merge", "--autostash", "topic")).toThrow();
    await actions.resolve("a.txt", "ours");
    await actions[end]();
    expect(horon.git("status", "--porcelain") + horon.git("stash", "list")).toBe(" M other.txt\n");
  },
);

test.for([
  ["rebase topic", "rebase", { ours: "topic", theirs: "main" }, "ours"],
  ["cherry-pick topic", "cherry_pick", { ours: "main", theirs: expect.stringMatching(/^commit \w+$/) }, "theirs"],
  ["revert HEAD~2", "revert", { ours: "main", theirs: expect.stringMatching(/^the revert of commit \w+$/) }, null],
] as const)(
  "git %s is shown as what it is, aborted as listed, and continued",
  async ([line, operation, sides, word], { horon }) => {
    const { look, resolve, finish, abort, goOn } = await inOneFile(horon);
    commitFiles(horon, { "later.txt": "committed" });
    const start = horon.git("rev-parse", "HEAD");
    const begin = () => expect(() => horon.git(...line.split(" "))).toThrow();
    begin();
    expect(await look()).toMatchObject({ operation, ...sides, needs_terminal: null });
    await expect(goOn()).rejects.toMatchObject(conflict("Resolve the conflicts in a.txt"));
    horon.write("notes.txt", "mine");
    horon.write(operation === "rebase" ? "other.txt" : "later.txt", "edited");
    const { discarded, kept, digest } = (await look()).abort ?? expect.unreachable();
    await abort(digest);
    expect([horon.git("rev-parse", "main"), horon.git("branch", "--show-current")]).toEqual([start, "main\n"]);
    expect(discarded.items).toContain("a.txt");
    expect(kept.items.toSorted()).toEqual(operation === "rebase" ? ["notes.txt"] : ["later.txt", "notes.txt"]);
    expect(horon.git("status", "--porcelain").match(/\S+$/gm)?.toSorted()).toEqual(kept.items.toSorted());

    horon.git("restore", ".");
    begin();
    await resolve("a.txt", "theirs");
    await expect(finish()).rejects.toMatchObject(conflict(`middle of a ${line.split(" ")[0]}`));
    expect(await goOn()).toEqual({ finished: true, warning: null });
    expect(horon.exists("a.txt") ? horon.git("show", "HEAD:a.txt") : null).toBe(word && twice(word));
    expect([horon.git("status", "--porcelain", "--branch"), (await look()).operation]).toEqual([
      "## main\n?? notes.txt\n",
      null,
    ]);
  },
);

test("a rebase goes on from stop to stop, with its commands in the sandbox, and never unsigned", async ({ horon }) => {
  const { look, resolve, goOn } = await inOneFile(horon);
  commitFiles(horon, { "new.txt": "mine" });
  expect(() => horon.git("rebase", "topic")).toThrow();
  await resolve("a.txt", "theirs");
  const todo = ".git/rebase-merge/git-rebase-todo";
  const steps = horon.read(todo);
  horon.write(todo, steps.replace("pick", "reword"));
  expect((await look()).needs_terminal).toMatch(/needs an editor.*`git rebase --continue`/);
  horon.write(todo, `exec touch .git/ran ~/witness; true\n${steps}`);
  horon.git("config", "commit.gpgSign", "true");
  await expect(goOn()).rejects.toThrow("Your commits are signed");
  horon.git("config", "commit.gpgSign", "false");
  horon.write("other.txt", "edited");
  await expect(goOn()).rejects.toMatchObject(conflict("over changes to other.txt"));
  horon.git("restore", "other.txt");

  expect(await goOn()).toEqual({ finished: false, warning: null });
  expect([horon.exists(".git/ran"), horon.exists("../user/witness")]).toEqual([true, false]);
  await resolve("new.txt", "ours");
  expect(await goOn()).toEqual({ finished: true, warning: null });
  expect(horon.git("rev-parse", "main~")).toBe(horon.git("rev-parse", "topic"));
});

test.for(["later.txt", ".vscode/tasks.json"])(
  "a cherry-pick whose step has come to nothing goes on to %s only if the sandbox may write it",
  async (file, { horon }) => {
    const { look, resolve, goOn } = await diverge(
      horon,
      { "a.txt": "base" },
      { "a.txt": "ours" },
      { "a.txt": "theirs" },
    );
    horon.git("switch", "topic");
    commitFiles(horon, { [file]: "new" });
    horon.git("switch", "main");
    expect(() => horon.git("cherry-pick", "topic~", "topic")).toThrow();
    await resolve("a.txt", "ours");
    const outcome = [(await look()).needs_terminal, await goOn().catch((error) => error.message), horon.exists(file)];
    const refusal = expect.stringContaining(`A later step changes ${file}`);
    expect(outcome).toEqual(
      file === "later.txt" ? [null, { finished: true, warning: null }, true] : [refusal, refusal, false],
    );
  },
);

test("the agent resolves a worktree's conflicts in the sandbox, and the person finishes and merges", async ({
  horon,
  endpoint,
}) => {
  horon.write("a.txt", "base\n");
  horon.commitProject();
  const { id: session, cwd } = await (await horon.client()).call("session.create", {
    cwd: horon.project,
    worktree: true,
  });
  commitFiles(horon, { "a.txt": "worktree\n" }, cwd);
  commitFiles(horon, { "a.txt": "main\n" });
  const { client, merge, look, finish } = await actionsIn(horon, cwd);
  await expect(client.call("worktree.merge", { session })).rejects.toMatchObject(conflict("conflict in a.txt"));
  await merge("main");
  const calls: (Call | string)[] = [
    ["read", { path: "a.txt" }],
    ["write", { path: "a.txt", content: "both\n" }],
    "git add a.txt",
  ];
  const [seen] = await play({ horon, endpoint }, calls, ["--cwd", cwd]);
  expect(seen).toContain(">>>>>>> main");
  expect(await look()).toMatchObject({ operation: "merge", files: [], resolved: [{ path: "a.txt" }] });
  await expect(client.call("worktree.merge", { session })).rejects.toMatchObject(conflict("middle of a merge"));
  await finish();
  await client.call("worktree.merge", { session });
  expect(horon.read("a.txt")).toBe("both\n");
});
