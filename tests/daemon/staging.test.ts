// Listing, staging, unstaging and reverting changes, judged by git's index and the files of real repositories.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join, relative } from "node:path";
import type { DiffBase, GitArea, GitFile } from "@horon/sdk";
import { call, describe, expect, type Installation, say, test } from "../harness/index.ts";

/** Twenty lines, of which the numbered ones are replaced. */
function lines(changed: Record<number, string> = {}, ending = "\n"): string {
  return Array.from({ length: 20 }, (_, at) => (changed[at + 1] ?? `line ${at + 1}`) + ending).join("");
}

function committed(horon: Installation, files: Record<string, string | Uint8Array>): void {
  for (const [path, content] of Object.entries(files)) horon.write(path, content);
  horon.commitProject();
}

const inIndex = (horon: Installation, path: string) =>
  execFileSync("git", ["show", `:${path}`], { cwd: horon.project });
const onDisk = (horon: Installation, path: string) => fs.readFileSync(join(horon.project, path));
const status = (horon: Installation) => horon.git("status", "--porcelain", "--no-renames", "-uall");

/** What the pane does, for a session in `cwd`. */
async function review(horon: Installation, cwd = horon.project) {
  const client = await horon.client();
  const { id: session } = await client.call("session.create", { cwd });
  const nameOf = ({ path }: GitFile) => relative(horon.project, path);
  const files = async (area?: GitArea, against?: DiffBase) =>
    (await client.call("git.changes", { cwd, against })).files.filter((file) => !area || file.area === area);
  const patch = async (name: string, area: GitArea = "unstaged") => {
    const against = area === "branch" ? area : "head";
    const { patches } = await client.call("git.patch", { cwd, against, paths: [join(horon.project, name)] });
    return patches.find(({ file }) => file.area === area) ?? expect.unreachable(`${name} is not ${area}`);
  };
  /** A whole file or one of its hunks, as it is now. */
  const shown = async (name: string, area: GitArea = "unstaged", hunk?: number) => {
    const { file, patch: text } = await patch(name, area);
    return [{ ...file, hunk: hunk === undefined ? null : text?.match(/^@@.*/gm)?.[hunk] }];
  };
  type Shown = Parameters<typeof client.call<"git.stage">>[1]["files"];
  const bare = (all: Shown) => all.map(({ path, fingerprint, hunk }) => ({ path, fingerprint, hunk }));
  return {
    ...{ client, session, files, patch, shown, nameOf },
    list: async (against?: DiffBase) =>
      (await files(undefined, against)).map((file) => `${file.area} ${file.change} ${file.kind} ${nameOf(file)}`),
    stage: (all: Shown) => client.call("git.stage", { cwd, files: bare(all) }),
    unstage: (all: Shown) => client.call("git.unstage", { cwd, files: bare(all) }),
    revert: (all: Shown, force = false) => client.call("git.revert", { session, files: bare(all), force }),
    undo: (point: number) => client.call("session.undo", { session, point }),
  };
}

describe("the list", () => {
  test("tells staged from unstaged, covers the repository from a subfolder, and writes nothing", async ({ horon }) => {
    committed(horon, { "a.txt": lines(), "gone.txt": "1\n", "src/touched.txt": "1\n" });
    horon.write("a.txt", lines({ 2: "staged" }));
    horon.git("add", "a.txt");
    horon.write("a.txt", lines({ 2: "staged", 18: "more\nand more" }));
    horon.write("src/touched.txt", "1\n");
    horon.write("src/new.txt", "new\n");
    fs.rmSync(join(horon.project, "gone.txt"));
    const index = onDisk(horon, ".git/index");
    const { list, files, patch } = await review(horon, join(horon.project, "src"));
    expect(await list()).toEqual([
      "staged modified text a.txt",
      "unstaged modified text a.txt",
      "unstaged deleted text gone.txt",
      "unstaged added text src/new.txt",
    ]);
    expect((await files()).map(({ added, removed }) => `+${added} -${removed}`)).toEqual([
      "+1 -1",
      "+2 -1",
      "+0 -1",
      "+1 -0",
    ]);
    expect((await patch("a.txt", "staged")).patch).toContain("-line 2\n+staged\n");
    expect((await patch("a.txt")).patch).not.toContain("staged");
    expect(onDisk(horon, ".git/index")).toEqual(index);
  });

  test("can be held to some paths, which are names and never patterns or options", async ({ horon }) => {
    committed(horon, { ".gitignore": ".env\n", ".env": "SECRET=1\n" });
    for (const name of ["*", "-n", ":(top)b", "b", "dir/c", "dir.txt"]) horon.write(name, "1\n");
    const { client, nameOf } = await review(horon);
    const cwd = horon.project;
    const only = async (...names: string[]) =>
      (await client.call("git.changes", { cwd, paths: names.map((name) => `${cwd}/${name}`) })).files.map(nameOf);
    expect(await only("*", "-n", ":(top)b", "dir")).toEqual(["*", "-n", ":(top)b", "dir/c"]);
    expect(await only("../outside", "absent", ".env", "a\0b")).toEqual([]);
    expect(await only()).toEqual([]);
    expect(await only("b", ...Array.from({ length: 2000 }, (_, at) => `absent/${at}`))).toEqual(["b"]);
    const hidden = [".env", ".git/config", "dir"].map((name) => join(cwd, name));
    expect(await client.call("git.patch", { cwd, paths: hidden })).toEqual({ patches: [] });
    await expect(client.call("git.patch", { cwd, paths: Array(21).fill(cwd) })).rejects.toThrow("at most 20");
  });

  test("of the branch is the net change since it left its base", async ({ horon }) => {
    committed(horon, { "a.txt": "1\n", "back.txt": "1\n", "kept.txt": "1\n" });
    horon.git("switch", "--create", "work");
    for (const name of ["a.txt", "back.txt", "brief.txt", "kept.txt"]) horon.write(name, "2\n");
    horon.git("add", ".");
    horon.git("commit", "--message=Two");
    horon.write("a.txt", "3\n");
    horon.write("back.txt", "1\n");
    horon.write("new.txt", "1\n");
    fs.rmSync(join(horon.project, "brief.txt"));
    const { list, patch } = await review(horon);
    expect(await list("branch")).toEqual([
      "branch modified text a.txt",
      "branch modified text kept.txt",
      "branch added text new.txt",
    ]);
    expect(await patch("a.txt", "branch")).toMatchObject({ patch: "@@ -1,1 +1,1 @@\n-1\n+3\n", by_hunk: false });
  });

  test("says how many files it leaves out, and keeps the tracked ones", async ({ horon }) => {
    committed(horon, { "z.txt": "1\n" });
    horon.write("z.txt", "2\n");
    for (let at = 0; at < 10_002; at++) fs.writeFileSync(join(horon.project, `${at}`), "");
    const { files, unlisted } = await (await horon.client()).call("git.changes", { cwd: horon.project });
    expect([files.length, unlisted, files.at(-1)?.path]).toEqual([10_000, 3, join(horon.project, "z.txt")]);
  });

  test("has a conflict apart, which cannot be staged or reverted", async ({ horon }) => {
    committed(horon, { "a.txt": "1\n" });
    horon.git("branch", "other");
    for (const branch of ["other", "main"]) {
      horon.git("switch", branch);
      horon.write("a.txt", `${branch}\n`);
      horon.git("commit", "--all", `--message=${branch}`);
    }
    expect(() => horon.git("merge", "other")).toThrow();
    const { list, files, stage, revert } = await review(horon);
    expect(await list()).toEqual(["conflicted modified text a.txt"]);
    for (const act of [stage, revert]) await expect(act(await files())).rejects.toMatchObject({ code: "conflict" });
    expect(status(horon)).toBe("UU a.txt\n");
  });
});

describe("one hunk", () => {
  const latin = (text: string) => Buffer.from(text, "latin1");
  const plain = (changed = {}) => Buffer.from(lines(changed));
  const crlf = (changed = {}) => Buffer.from(lines(changed, "\r\n"));
  type Form = (changed?: Record<number, string>) => Buffer;
  const forms: [string, Form][] = [
    ["plain text", plain],
    ["CRLF", crlf],
    ["mixed line endings", (changed) => Buffer.from(lines(changed).replace(/(1|first|last)\n/g, "$1\r\n"))],
    ["no line break at the end", (changed) => plain(changed).subarray(0, -1)],
    ["Latin-1", (changed) => latin(lines(changed).replaceAll("s", "ß"))],
    ["a byte order mark", (changed) => Buffer.from(`\ufeff${lines(changed)}`)],
  ];

  test.for(forms)("of a file with %s is staged, unstaged and reverted byte for byte", async ([, form], { horon }) => {
    committed(horon, { "a.txt": form() });
    const both = form({ 1: "first", 20: "last" });
    horon.write("a.txt", both);
    const { shown, stage, unstage, revert, undo } = await review(horon);
    await stage(await shown("a.txt", "unstaged", 1));
    expect(inIndex(horon, "a.txt")).toEqual(form({ 20: "last" }));
    await stage(await shown("a.txt", "unstaged", 0));
    expect(status(horon)).toBe("M  a.txt\n");
    await unstage(await shown("a.txt", "staged", 1));
    expect([inIndex(horon, "a.txt"), onDisk(horon, "a.txt")]).toEqual([form({ 1: "first" }), both]);
    const { point } = await revert(await shown("a.txt", "unstaged", 0));
    expect(onDisk(horon, "a.txt")).toEqual(form({ 1: "first" }));
    await undo(point);
    expect(onDisk(horon, "a.txt")).toEqual(both);
  });

  test("under autocrlf is stored with LF and comes back with CRLF", async ({ horon }) => {
    committed(horon, { "a.txt": plain(), "mixed.txt": plain() });
    horon.git("config", "core.autocrlf", "true");
    horon.write("a.txt", crlf({ 1: "first", 20: "last" }));
    horon.write("mixed.txt", lines({ 1: "first\r", 20: "last" }));
    const { shown, stage, revert } = await review(horon);
    for (const name of ["a.txt", "mixed.txt"]) {
      await stage(await shown(name, "unstaged", 0));
      expect(inIndex(horon, name)).toEqual(plain({ 1: "first" }));
    }
    await revert(await shown("a.txt", "unstaged", 0));
    await revert(await shown("mixed.txt"));
    for (const name of ["a.txt", "mixed.txt"]) expect(onDisk(horon, name)).toEqual(crlf({ 1: "first" }));
  });

  test("leaves the mode unstaged, and is not offered where lines cannot be mixed", async ({ horon }) => {
    const wide = (changed = {}) => Buffer.from(`\ufeff${lines(changed)}`, "utf16le");
    committed(horon, { "run.sh": lines(), "wide.txt": wide(), "id.c": lines(), ".gitattributes": "*.c ident\n" });
    horon.writeProgram("run.sh", lines({ 1: "first" }));
    horon.write("wide.txt", wide({ 1: "first" }));
    horon.write("id.c", lines({ 1: "first" }));
    const { shown, patch, stage } = await review(horon);
    await stage(await shown("run.sh", "unstaged", 0));
    expect(await patch("run.sh")).toMatchObject({ patch: "", file: { executable: true } });
    for (const name of ["wide.txt", "id.c"]) {
      expect(await patch(name)).toMatchObject({ by_hunk: false, patch: expect.stringContaining("+first") });
      await expect(stage(await shown(name, "unstaged", 0))).rejects.toThrow("Take the whole file");
    }
  });
});

describe("whole files", () => {
  /** One change of each kind that a file can have. */
  function changeEverything(horon: Installation): void {
    const at = (name: string) => join(horon.project, name);
    const notUtf8 = Buffer.concat([Buffer.from(at("caf")), Buffer.from([0xe9])]);
    fs.symlinkSync("old", at("link"));
    fs.writeFileSync(notUtf8, "1\n");
    const text = ["-n", "deep/er/gone", "moved", "mode", "was a file", "was a folder/a", "will be a link", "new\nline"];
    committed(horon, { ...Object.fromEntries(text.map((name) => [name, "1\n"])), image: "\0old", huge: "1\n" });
    for (const name of ["link", "deep", "was a file", "was a folder", "will be a link"]) {
      fs.rmSync(at(name), { recursive: true });
    }
    fs.symlinkSync("new", at("link"));
    fs.symlinkSync("mode", at("will be a link"));
    fs.renameSync(at("moved"), at("renamed"));
    fs.chmodSync(at("mode"), 0o755);
    fs.writeFileSync(notUtf8, "2\n");
    for (const name of ["-n", "new\nline", "fresh/er/file", "was a file/b", "was a folder"]) horon.write(name, "2\n");
    horon.write("image", "\0new");
    horon.write("huge", "x\n".repeat(5 << 20));
    horon.write("empty", "");
  }

  /** The tree that `git add --all` would stage. */
  function treeOfAll(horon: Installation): string {
    const options = { cwd: horon.project, env: { ...horon.env, GIT_INDEX_FILE: join(horon.root, "all") } };
    fs.rmSync(options.env.GIT_INDEX_FILE, { force: true });
    execFileSync("git", ["add", "--all"], options);
    return execFileSync("git", ["write-tree"], options).toString();
  }

  test("of every kind are staged as git would, and unstaged again", async ({ horon }) => {
    changeEverything(horon);
    const [before, all] = [status(horon), treeOfAll(horon)];
    const { list, files, patch, stage, unstage } = await review(horon);
    expect(await list()).toEqual(
      expect.arrayContaining([
        "unstaged modified text caf\ufffd",
        "unstaged modified large huge",
        "unstaged modified binary image",
        "unstaged modified link link",
        "unstaged deleted text moved",
        "unstaged added text renamed",
      ]),
    );
    expect((await patch("link")).patch).toMatch(/^-old$.*^\+new$/ms);
    expect((await patch("caf\ufffd")).patch).toContain("-1\n+2\n");
    expect((await patch("image")).patch).toBeNull();
    await stage(await files());
    expect([horon.git("write-tree"), await files("unstaged")]).toEqual([all, []]);
    await unstage(await files());
    expect(status(horon)).toBe(before);
  });

  test("of every kind are reverted, and one undo brings them all back", async ({ horon }) => {
    changeEverything(horon);
    const all = treeOfAll(horon);
    const { files, revert, undo } = await review(horon);
    const { point, not_covered } = await revert(await files());
    expect([status(horon), horon.exists("fresh"), not_covered]).toEqual(["", false, []]);
    await undo(point);
    expect([treeOfAll(horon), horon.exists("deep")]).toEqual([all, false]);
  });

  test("are staged and unstaged before the first commit, also with an intent to add", async ({ horon }) => {
    horon.git("init");
    for (const name of ["a", "b", "c"]) horon.write(name, "1\n");
    horon.git("add", "--intent-to-add", "b", "c");
    const { list, files, shown, stage, unstage, revert } = await review(horon);
    expect(await list()).toEqual(["a", "b", "c"].map((name) => `unstaged added text ${name}`));
    await revert(await shown("c"));
    await stage(await files());
    expect(status(horon)).toBe("A  a\nA  b\n");
    await unstage(await files());
    expect(status(horon)).toBe("?? a\n?? b\n");
  });

  test("a submodule is staged at the commit that was shown, and another repository is left alone", async ({
    horon,
  }) => {
    const commitIn = (name: string) => horon.git("-C", name, "commit", "--allow-empty", "--message=More");
    horon.git("init", "sub");
    commitIn("sub");
    horon.commitProject();
    commitIn("sub");
    horon.git("init", "nested");
    const { list, shown, stage, revert } = await review(horon);
    expect(await list()).toEqual(["unstaged added repository nested", "unstaged modified submodule sub"]);
    for (const act of [stage, revert]) await expect(act(await shown("nested"))).rejects.toThrow("another repository");
    const earlier = await shown("sub");
    await expect(revert(earlier)).rejects.toThrow("git submodule update");
    commitIn("sub");
    await expect(stage(earlier)).rejects.toMatchObject({ code: "conflict" });
    await stage(await shown("sub"));
    expect(status(horon)).toBe("M  sub\n?? nested/\n");
  });

  test("go through their filter when they are staged or reverted, and never when they are listed", async ({
    horon,
  }) => {
    committed(horon, { ".gitattributes": "*.key filter=rot\n" });
    const runs = join(horon.root, "runs");
    for (const way of ["clean", "smudge"]) horon.git("config", `filter.rot.${way}`, `touch ${runs}; tr a-z n-za-m`);
    horon.write("a.key", "secret\n");
    const { list, patch, files, stage, revert } = await review(horon);
    expect(await list()).toEqual(["unstaged added filtered a.key"]);
    expect([(await patch("a.key")).patch, fs.existsSync(runs)]).toEqual([null, false]);
    await stage(await files());
    expect(inIndex(horon, "a.key").toString()).toBe("frperg\n");
    expect(await list()).toEqual(["staged added filtered a.key"]);
    horon.write("a.key", "another\n");
    await revert(await files("unstaged"));
    expect(horon.read("a.key")).toBe("secret\n");
  });
});

describe("nothing is done", () => {
  test("if a file or the index has changed since it was shown", async ({ horon }) => {
    committed(horon, { "a.txt": lines(), "b.txt": "1\n" });
    horon.write("a.txt", lines({ 1: "first", 20: "last" }));
    horon.write("b.txt", "2\n");
    const { files, shown, stage, unstage, revert } = await review(horon);
    const [all, hunk] = [await files(), await shown("a.txt", "unstaged", 0)];
    horon.write("a.txt", lines({ 1: "FIRST", 20: "last" }));
    const refusal = { code: "conflict", message: "a.txt changed after it was shown. Look at it again." };
    for (const act of [stage, revert])
      for (const it of [all, hunk]) await expect(act(it)).rejects.toMatchObject(refusal);
    expect(status(horon)).toBe(" M a.txt\n M b.txt\n");

    // The same request again, as from a double click, must not take the hunk that is now the first.
    const first = await shown("a.txt", "unstaged", 0);
    await stage(first);
    for (const act of [stage, unstage, revert]) await expect(act(first)).rejects.toMatchObject(refusal);
    const invented = (await shown("a.txt")).map((file) => ({ ...file, hunk: "@@ -1,1 +1,1 @@" }));
    await expect(stage(invented)).rejects.toThrow("no such hunk");
    expect(inIndex(horon, "a.txt").toString()).toBe(lines({ 1: "FIRST" }));
  });

  test("while another git holds the index", async ({ horon }) => {
    committed(horon, { "a.txt": "1\n" });
    horon.write("a.txt", "2\n");
    const lock = horon.write(".git/index.lock", "");
    const { files, stage, revert } = await review(horon);
    const refusal = { code: "busy", message: expect.stringContaining(`delete ${lock}`) };
    for (const act of [stage, revert]) await expect(act(await files())).rejects.toMatchObject(refusal);
    expect([horon.read("a.txt"), fs.existsSync(lock)]).toEqual(["2\n", true]);
  });

  test("where a deleted file could come back only by destroying something else", async ({ horon }) => {
    committed(horon, { ".gitignore": "*.local\n", a: "1\n", "b/c": "1\n" });
    for (const name of ["a", "b"]) fs.rmSync(join(horon.project, name), { recursive: true });
    horon.write("a/notes.local", "mine");
    fs.symlinkSync(horon.user, join(horon.project, "b"));
    const { shown, revert } = await review(horon);
    for (const name of ["a", "b/c"]) await expect(revert(await shown(name))).rejects.toThrow("Move that away first");
    expect([horon.read("a/notes.local"), fs.readlinkSync(join(horon.project, "b"))]).toEqual(["mine", horon.user]);
  });

  test("to a file of which no copy can be kept, unless by force", async ({ horon }) => {
    horon.commitProject();
    fs.truncateSync(horon.write("video", "\0"), 60_000_000);
    horon.write("small", "1\n");
    const { files, revert, undo } = await review(horon);
    const refusal = { code: "too_large", message: expect.stringContaining("video: it is over 50 MB") };
    await expect(revert(await files())).rejects.toMatchObject(refusal);
    expect(status(horon)).toBe("?? small\n?? video\n");
    const { point, not_covered } = await revert(await files(), true);
    expect([status(horon), not_covered]).toEqual(["", [expect.stringContaining("video")]]);
    await undo(point);
    expect(status(horon)).toBe("?? small\n");
  });
});

test("the model hears of a revert, which is undone alone after later work and a restart", async ({
  horon,
  endpoint,
}) => {
  committed(horon, { "a.txt": "1\n" });
  horon.write("a.txt", "mine\n");
  const conversation = await horon.session();
  const { client, id: session } = conversation;
  const { files } = await client.call("git.changes", { cwd: horon.project });
  const shown = files.map(({ path, fingerprint }) => ({ path, fingerprint }));
  const { point } = await client.call("git.revert", { session, files: shown });
  endpoint.script(call("write", { path: "b.txt", content: "later\n" }), say("Done."));
  await conversation.prompt("Go on");
  await conversation.events.next("turn_ended");
  expect(JSON.stringify(endpoint.turns[0]?.body)).toMatch(/The user undid a change to [^"]*a\.txt/);

  await horon.killDaemon();
  const again = await horon.client();
  await again.call("session.undo", { session, point });
  expect([horon.read("a.txt"), horon.read("b.txt")]).toEqual(["mine\n", "later\n"]);
  await expect(again.call("session.undo", { session, point })).rejects.toThrow("taken back already");
  const { points } = await again.call("session.points", { session });
  expect(points.map(({ label, undone }) => `${label} ${undone}`)).toEqual(["revert true", "write false"]);
});
