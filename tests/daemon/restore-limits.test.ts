// Where restore points end: what is not covered, a full disk, a damaged store and the budget.

import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bash, playCalls } from "../harness/calls.ts";
import { filesBelow } from "../harness/files.ts";
import { type Call, describe, expect, filesOf, type Installation, play, test, until } from "../harness/index.ts";

/** The store's files that have `part` in their path. */
function stored(horon: Installation, part: string): string[] {
  const store = join(horon.home, "restore");
  return horon.exists(store) ? filesBelow(store).filter((path) => path.includes(part)) : [];
}

/** What the store takes beyond its hard links. */
function ownBytes(horon: Installation): number {
  const own = stored(horon, "")
    .map((path) => statSync(path))
    .filter(({ nlink }) => nlink === 1);
  return own.reduce((total, { size }) => total + size, 0);
}

/** Starts the daemon with a small disk at `folder`, and gives the path by which the test reaches that. */
async function smallDisk(horon: Installation, folder: string, bytes: number): Promise<string> {
  mkdirSync(folder, { recursive: true });
  const mounts = ["--dev-bind", "/", "/", "--die-with-parent", "--size", String(bytes), "--tmpfs", folder];
  await horon.spawn("bwrap", [...mounts, horon.binary, "serve"]).printed(/Listening/, "stderr");
  return `/proc/${await horon.daemonPid()}/root${folder}`;
}

function withUncoveredFiles(horon: Installation) {
  horon.write(".gitignore", "data\ndist\nnode_modules\nvendor\n");
  horon.write("vendor/patched.c", "tracked though ignored");
  horon.git("init");
  horon.git("add", "--force", "vendor");
  horon.commitProject();
  for (const name of ["data/rows.csv", "dist/app.js", "node_modules/p/index.js", "src/a"]) horon.write(name, "content");
  truncateSync(horon.write("media/film.bin", ""), 50_000_001);
}

describe("a command that plainly destroys what is not covered", () => {
  test("asks first, whatever the allow rules say", async ({ horon, endpoint }) => {
    withUncoveredFiles(horon);
    horon.write(".git/info/exclude", "deps\n");
    horon.git("init", "deps/patched");
    symlinkSync("data", join(horon.project, "link"));
    horon.configure({ tables: '[permissions]\nallow = ["bash(rm)"]' });
    const before = filesOf(horon.project);
    const commands = [
      ...["rm -rf data", "rm -rf ./*", "cd data && rm *.csv", "git clean -fdx", "find . -name '*.csv' -delete"],
      ...["echo > data/rows.csv", "rm -r media", "git clean -fd", "cp src/a media/film.bin", "sh -c 'rm -R data/'"],
      ...[
        "(cd src && ls); rm -rf data",
        "find data -type f | xargs rm",
        "for f in data/*; do rm $f; done",
        "mv data /tmp/",
      ],
      ...["sed -i d data/rows.csv", "git stash -a", "cp -r src/data .", "rm -r link/", "rm -rf deps"],
    ];
    const { asked } = await playCalls(
      await horon.session(),
      endpoint,
      commands.flatMap((line) => [bash(line), bash("ls")]),
    );
    expect(asked.map(({ subject }) => subject.type === "command" && subject.command)).toEqual(commands);
    expect(asked[1]?.reason).toMatch(/film\.bin: it is over 50 MB\.|data: it is a folder that git ignores\./);
    expect(filesOf(horon.project)).toEqual(before);
    expect((await play({ horon, endpoint }, ["rm -rf data"]))[0]).toMatch(/^Refused.*no restore point covers/);
  });

  test("but build output and covered files go without a question", async ({ horon, endpoint }) => {
    withUncoveredFiles(horon);
    const session = await horon.session();
    const harmless = [
      "find . -name '*.pyc' -delete",
      "echo one > data/new",
      "echo two > data/new",
      "rm data/new",
      "git reset --hard",
      "rm -rf dist node_modules src vendor",
    ];
    expect(
      (
        await playCalls(
          session,
          endpoint,
          harmless.map((line) => bash(line)),
        )
      ).asked,
    ).toEqual([]);
    await session.client.call("session.undo", { session: session.id });
    expect([horon.read("vendor/patched.c"), horon.read("src/a")]).toEqual(["tracked though ignored", "content"]);
    expect(session.events.all("warning")).toEqual([]);
  });

  test("in the home folder, where nothing is covered", async ({ horon, endpoint }) => {
    horon.env.HOME = horon.project;
    horon.write("thesis.txt", "mine");
    const session = await horon.session();
    const { asked } = await playCalls(session, endpoint, [bash("touch new"), bash("rm thesis.txt")]);
    expect(asked.map(({ reason }) => reason)).toEqual([expect.stringContaining("your whole home folder")]);
    expect(
      session.events
        .all("warning")
        .map(({ text }) => text)
        .join(),
    ).toContain("Undo cannot take back");
  });
});

test("what a script destroys beyond the limits is told, and undo brings back the rest", async ({ horon, endpoint }) => {
  withUncoveredFiles(horon);
  horon.write("tidy.sh", "rm -r data src; mv media/film.bin moved.bin");
  const session = await horon.session();
  await playCalls(session, endpoint, [bash("sh tidy.sh")]);
  expect(session.events.all("warning")[0]?.text).toMatch(
    /data: it is a folder that git ignores.*film\.bin: it is over 50 MB/,
  );
  const { code, stderr } = await horon.cli(["undo", session.id]);
  expect([code, horon.read("src/a"), horon.exists("moved.bin")]).toEqual([0, "content", true]);
  expect(stderr).toMatch(/Not restored: .*data.*\nNot restored: .*film\.bin/);
});

test("undo does not remove what was moved out of an uncovered folder", async ({ horon, endpoint }) => {
  withUncoveredFiles(horon);
  horon.write("data/rows.csv", "rows");
  const session = await horon.session();
  await playCalls(session, endpoint, [bash("touch first"), bash("mv data moved; mv src lib; echo more >> lib/a")]);
  const { not_covered } = await session.client.call("session.undo", { session: session.id });
  expect(not_covered?.[1]).toContain("moved/rows.csv: it was moved here");
  expect([horon.read("moved/rows.csv"), horon.read("src/a"), horon.exists("lib")]).toEqual(["rows", "content", false]);
});

test("a folder stays covered when a command has git ignore it, or makes it a venv", async ({ horon, endpoint }) => {
  for (const name of ["notes/a", "backend/app.py"]) horon.write(name, "mine");
  const session = await horon.session();
  const commands = ["echo notes > .gitignore; touch backend/pyvenv.cfg", "rm -r notes backend"];
  await playCalls(
    session,
    endpoint,
    commands.map((line) => bash(line)),
  );
  await session.client.call("session.undo", { session: session.id });
  expect([horon.read("notes/a"), horon.read("backend/app.py")]).toEqual(["mine", "mine"]);
});

test("without root's rights, what a command closed to its owner is restored too", async ({ horon, endpoint }) => {
  for (const name of ["closed/a", "b", "opened/c"]) horon.write(name, "old");
  for (const folder of ["closed", "opened"]) chmodSync(join(horon.project, folder), 0o555);
  const before = filesOf(horon.project);
  const powerless = ["--dev-bind", "/", "/", "--die-with-parent", "--cap-drop", "ALL"];
  await horon.spawn("bwrap", [...powerless, horon.binary, "serve"]).printed(/Listening/, "stderr");
  const session = await horon.session({ mode: "full" });
  const command =
    "echo x >> closed/a; chmod 000 b; chmod 755 opened; rm opened/c; mkdir new; touch new/d; chmod 555 new";
  const { outputs } = await playCalls(session, endpoint, [bash(`${command}; cat b`)]);
  expect(outputs[0]).toContain("Permission denied");
  await session.client.call("session.undo", { session: session.id });
  expect(filesOf(horon.project)).toEqual(before);
  for (const folder of ["closed", "opened"]) chmodSync(join(horon.project, folder), 0o755);
});

test("not even force overwrites a file of which no copy can be kept", async ({ horon, endpoint }) => {
  const session = await horon.session();
  await playCalls(session, endpoint, [bash("touch a b")]);
  truncateSync(join(horon.project, "a"), 50_000_001);
  expect(await session.client.call("session.undo", { session: session.id, force: true })).toEqual({
    paths: [join(horon.project, "b")],
    overwritten: [],
    not_covered: [`${join(horon.project, "a")}: it is over 50 MB.`],
  });
  expect(readdirSync(horon.project)).toEqual(["a"]);
});

test("a file that never stops changing is reported, and no torn copy of it is restored", async ({
  horon,
  endpoint,
}) => {
  const busy = horon.write("busy", Buffer.alloc(30_000_000));
  const script = `const f = fs.openSync(${JSON.stringify(busy)}, "r+"); console.log("writing"); for (;;) fs.writeSync(f, "x", 0)`;
  await horon.spawn(process.execPath, ["-e", script]).printed(/writing/);
  const session = await horon.session();
  await playCalls(session, endpoint, [bash("touch a")]);
  const { not_covered } = await session.client.call("session.points", { session: session.id });
  expect(not_covered).toEqual([`${busy}: it kept changing while it was read.`]);
  expect((await session.client.call("session.undo", { session: session.id })).paths).toEqual([
    join(horon.project, "a"),
  ]);
});

describe("a damaged store", () => {
  test("restores nothing unless forced, and keeps the next change properly again", async ({ horon, endpoint }) => {
    for (const name of ["a", "b", "c"]) horon.write(name, `${name}\n`);
    const session = await horon.session();
    await playCalls(session, endpoint, [bash("rm a b")]);
    const copyOf = (text: string) =>
      stored(horon, horon.git("hash-object", horon.write("../probe", text)).trim().slice(2))[0] ?? "";
    writeFileSync(copyOf("a\n"), "garbage");
    rmSync(copyOf("c\n"));
    expect(await horon.cli(["undo", session.id])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no intact copy"),
    });
    expect(readdirSync(horon.project)).toEqual(["c"]);
    expect((await horon.cli(["undo", session.id, "--force"])).stderr).toMatch(/Not restored: .*project\/a/);
    expect(readdirSync(horon.project)).toEqual(["b", "c"]);
    await playCalls(session, endpoint, [bash("rm c")]);
    await horon.cli(["undo", session.id]);
    expect(horon.read("c")).toBe("c\n");
  });

  test("shows a point that cannot be read, which force passes over", async ({ horon, endpoint }) => {
    const session = await horon.session();
    await playCalls(session, endpoint, [bash("touch a"), bash("touch b")]);
    session.client.close();
    await horon.cli(["stop"]);
    for (const file of [...stored(horon, "/2.jsonl"), ...stored(horon, "/trees/")]) truncateSync(file, 15);
    expect((await horon.cli(["restore", session.id])).stdout).toContain("(damaged)");
    expect((await horon.cli(["restore", session.id, "1"])).stderr).toContain("Restore point 2 is damaged");
    expect(readdirSync(horon.project)).toEqual(["a", "b"]);
    await horon.cli(["restore", session.id, "1", "--force"]);
    expect(readdirSync(horon.project)).toEqual(["b"]);
  });

  test("is made anew if it is deleted under the daemon", async ({ horon, endpoint }) => {
    horon.write("a", "mine");
    const session = await horon.session();
    await playCalls(session, endpoint, [bash("touch b")]);
    rmSync(join(horon.home, "restore"), { recursive: true });
    await playCalls(session, endpoint, [bash("rm a")]);
    await horon.cli(["undo", session.id]);
    expect(horon.read("a")).toBe("mine");
  });
});

describe("a full disk", () => {
  test("under the store: the person is told and asked, and an edit can still be undone", async ({
    horon,
    endpoint,
  }) => {
    await smallDisk(horon, join(horon.home, "restore"), 200_000);
    const text = randomBytes(300_000).toString("hex");
    horon.write("big", `start\n${text}`);
    const session = await horon.session({ mode: "workspace" });
    const edit: Call = ["edit", { path: "big", old_string: "start", new_string: "START" }];
    const { asked } = await playCalls(session, endpoint, [
      bash("true > small"),
      bash("rm big"),
      ["read", { path: "big", limit: 1 }],
      edit,
    ]);
    expect(asked[0]?.reason).toContain("big: there is no room for a copy");
    expect(session.events.all("warning").map(({ text }) => text)).toEqual([
      expect.stringMatching(/do not cover all files: there is no room for a copy.*Left out: \S+\/big\b/),
      expect.stringContaining("only until Horon restarts"),
    ]);
    await session.client.call("session.undo", { session: session.id });
    expect(horon.read("big")).toBe(`start\n${text}`);
  });

  test("under the store: a copy that would take the last of it is not made", async ({ horon, endpoint }) => {
    const store = await smallDisk(horon, join(horon.home, "restore"), 10_000_000);
    writeFileSync(join(store, "filler"), Buffer.alloc(8_000_000));
    horon.write("fits", randomBytes(300_000));
    horon.write("last", randomBytes(1_300_000));
    const session = await horon.session({ mode: "workspace" });
    const { asked } = await playCalls(session, endpoint, [bash("rm fits"), bash("rm last")]);
    expect(asked.map(({ reason }) => reason)).toEqual([expect.stringContaining("last: there is no room for a copy")]);
  });

  test("under the project: nothing is half restored", async ({ horon, endpoint }) => {
    const project = await smallDisk(horon, horon.project, 1_000_000);
    for (const name of ["a", "b", "c"]) writeFileSync(join(project, name), randomBytes(200_000));
    const before = filesOf(project);
    const session = await horon.session({ mode: "full" });
    await playCalls(session, endpoint, [bash("rm a b; echo short > c; touch new")]);
    const filler = join(project, "filler");
    writeFileSync(filler, Buffer.alloc(700_000));
    const full = filesOf(project);
    await expect(session.client.call("session.undo", { session: session.id })).rejects.toThrow(
      /nothing was touched.*space/,
    );
    expect(filesOf(project)).toEqual(full);
    rmSync(filler);
    await session.client.call("session.undo", { session: session.id });
    expect(filesOf(project)).toEqual(before);
  });
});

describe("the store's size", () => {
  test("does not grow by what git has, packed or loose, and outlives git's copy", async ({ horon, endpoint }) => {
    horon.write("packed", randomBytes(1_000_000));
    horon.commitProject();
    horon.git("gc", "--quiet");
    horon.write("loose", randomBytes(1_000_000));
    horon.commitProject();
    const before = filesOf(horon.project);
    const [session, other] = [await horon.session(), await horon.session()];
    await playCalls(session, endpoint, [bash("rm packed loose")]);
    expect(ownBytes(horon)).toBeLessThan(50_000);
    rmSync(join(horon.project, ".git"), { recursive: true });
    horon.commitProject();
    await playCalls(other, endpoint, [bash("touch x"), bash("rm x")]);
    await other.client.call("session.delete", { session: other.id });
    expect(stored(horon, ".pack")).toEqual([]);
    await horon.cli(["undo", session.id]);
    expect(filesOf(horon.project)).toEqual(before);
  });

  test("stays within max_bytes by dropping the oldest points", async ({ horon, endpoint }) => {
    horon.configure({ tables: "[restore]\nmax_bytes = 1_000_000" });
    const session = await horon.session();
    await playCalls(
      session,
      endpoint,
      Array.from({ length: 12 }, () => bash("head -c 200000 /dev/urandom > noise")),
    );
    expect(ownBytes(horon)).toBeLessThan(1_000_000);
    const { points } = await session.client.call("session.points", { session: session.id });
    expect([points[0]?.id !== 1, points.at(-1)?.id]).toEqual([true, 12]);
    for (const _ of points) await session.client.call("session.undo", { session: session.id });
    expect(session.events.all("warning")).toEqual([]);
  });

  test("is nothing once the last session has gone, and a session takes its contents along", async ({
    horon,
    endpoint,
  }) => {
    horon.write("secret", randomBytes(100_000));
    const [one, two] = [await horon.session(), await horon.session()];
    await playCalls(one, endpoint, [bash("rm secret")]);
    await playCalls(two, endpoint, [bash("touch other")]);
    await one.client.call("session.delete", { session: one.id });
    expect(ownBytes(horon)).toBeLessThan(10_000);
    await two.client.call("session.delete", { session: two.id });
    expect(readdirSync(join(horon.home, "restore"))).toEqual([]);
  });

  test("is cleared of points older than max_days", async ({ horon, endpoint }) => {
    horon.write("a", "mine");
    const session = await horon.session();
    await playCalls(session, endpoint, [bash("rm a")]);
    session.client.close();
    await horon.cli(["stop"]);
    horon.configure({ tables: "[restore]\nmax_days = 0" });
    await horon.start(["serve", "--idle-seconds", "1"]).printed(/Listening/, "stderr");
    await until("the store to be cleared", () => readdirSync(join(horon.home, "restore")).length === 0);
    expect((await horon.cli(["undo", session.id])).stderr).toContain("nothing to undo");
  });
});
