// Listing, reading and locating a session's files for a person to look at.

import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, mkdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Conversation } from "../harness/index.ts";
import { expect, test } from "../harness/index.ts";
import { PNG } from "../harness/turns.ts";

function browse({ client, id: session }: Conversation) {
  const list = (path?: string) => client.call("files.list", { session, path });
  const read = (path: string, known?: string) => client.call("files.read", { session, path, known });
  return {
    list,
    read,
    names: async (path?: string) => (await list(path)).entries.map(({ name }) => name),
    content: async (path: string) => (await read(path)).content,
    locate: async (...paths: string[]) => (await client.call("files.locate", { session, paths })).files,
  };
}

test("a folder is listed as a file manager would, with what git ignores marked", async ({ horon }) => {
  horon.write(".gitignore", "\ufeff*.log\r\nbuild/\r\n");
  horon.write("src/.gitignore", "!kept.log\n");
  for (const name of ["Part10.md", "part2.md", "a.log", "src/kept.log", "src/b.log", "build/deep/out.js", "mine"]) {
    horon.write(name, "");
  }
  horon.git("init");
  horon.write(".git/info/exclude", "mine\n");
  symlinkSync("src", join(horon.project, "linked"));
  symlinkSync("nowhere", join(horon.project, "broken"));
  writeFileSync(Buffer.concat([Buffer.from(`${horon.project}/`), Buffer.from([0xff])]), "");
  const { list } = browse(await horon.session());
  const shown = async (path: string) =>
    (await list(path)).entries.map((it) =>
      [it.name, it.kind, it.link && "link", it.ignored && "ignored"].filter(Boolean).join(" "),
    );

  expect(await shown(".")).toEqual([
    "build folder ignored",
    "linked folder link",
    "src folder",
    ".gitignore file",
    "a.log file ignored",
    "broken other link",
    "mine file ignored",
    "part2.md file",
    "Part10.md file",
  ]);
  expect((await list(".")).unlisted).toBe(1);
  expect(await shown("linked")).toEqual([".gitignore file", "b.log file ignored", "kept.log file"]);
  expect(await shown("build/deep")).toEqual(["out.js file ignored"]);
});

test("a huge folder says how many entries it leaves out", async ({ horon }) => {
  const first = horon.write("1", "");
  for (let number = 2; number <= 50_003; number++) linkSync(first, join(horon.project, `${number}`));
  const { entries, unlisted } = await browse(await horon.session()).list(".");
  expect([entries.length, entries.at(-1)?.name, unlisted]).toEqual([50_000, "50000", 3]);
});

test("files read right as people save them", async ({ horon }) => {
  const text = "Größe der Übung\ncafé für dich\n";
  const saved = {
    crlf: [Buffer.from(text.replaceAll("\n", "\r\n")), "UTF-8"],
    cr: [Buffer.from(text.replaceAll("\n", "\r")), "UTF-8"],
    bom: [Buffer.from(`\ufeff${text}`), "UTF-8"],
    little: [Buffer.from(`\ufeff${text}`, "utf16le"), "UTF-16LE"],
    big: [Buffer.from(`\ufeff${text}`, "utf16le").swap16(), "UTF-16BE"],
    latin: [Buffer.from(text, "latin1"), "windows-1252"],
  } as const;
  const { content } = browse(await horon.session());
  for (const [name, [bytes, encoding]] of Object.entries(saved)) {
    horon.write(name, bytes);
    expect(await content(name), name).toEqual({ type: "text", text, encoding, truncated: false, masked: 0 });
  }
  horon.write("picture.txt", Buffer.from(PNG, "base64"));
  expect(await content("picture.txt")).toEqual({ type: "image", media_type: "image/png", data: PNG });
  horon.write("logo.svg", "<svg onload='alert(1)'/>");
  expect(await content("logo.svg")).toMatchObject({ type: "text" });
  horon.write(".env", "API_TOKEN=hunter2-of-the-owner\n");
  expect(await content(".env")).toMatchObject({ text: "API_TOKEN=hunter2-of-the-owner\n" });
});

test("a file is sent again only once it has changed, even to the same size", async ({ horon }) => {
  horon.write("a.txt", "one");
  const { read } = browse(await horon.session());
  const { version } = await read("a.txt");
  expect((await read("a.txt", version)).content).toEqual({ type: "unchanged" });
  horon.write("a.txt", "two");
  expect((await read("a.txt", version)).content).toMatchObject({ text: "two" });
});

test("of a huge file only the start is read, up to a whole line or character", async ({ horon }) => {
  const { read, content } = browse(await horon.session());
  const line = "a line of the log\n";
  truncateSync(horon.write("huge.log", line.repeat(300_000)), 50 * 2 ** 30);
  const whole = Math.floor(2 ** 22 / line.length);
  const huge = await read("huge.log");
  expect(huge.bytes).toBe(50 * 2 ** 30);
  expect(huge.content.type === "text" && huge.content.truncated && huge.content.text === line.repeat(whole)).toBe(true);

  horon.write("one-line.json", "€".repeat(2_000_000));
  const long = await content("one-line.json");
  expect(long.type === "text" && [long.truncated, long.encoding, long.text.replaceAll("€", "")]).toEqual([
    true,
    "UTF-8",
    "",
  ]);

  truncateSync(horon.write("huge.png", Buffer.from(PNG, "base64")), 21 * 2 ** 20);
  truncateSync(horon.write("disk.img", ""), 50 * 2 ** 30);
  horon.write("paper.pdf", "%PDF-1.7\n1 0 obj\n");
  for (const name of ["huge.png", "disk.img", "paper.pdf"])
    expect(await content(name), name).toEqual({ type: "binary" });
});

test("what cannot be read gives the cause and the next step, and a pipe holds up nothing", async ({ horon }) => {
  mkdirSync(join(horon.project, "src"));
  execFileSync("mkfifo", ["pipe", "src/.gitignore"], { cwd: horon.project });
  chmodSync(horon.write("locked", "text"), 0);
  if (process.getuid?.() === 0) {
    // The daemon is started without root's right to read every file.
    const args = ["--bounding-set=-dac_override,-dac_read_search", horon.binary, "sessions", "list"];
    expect(await horon.spawn("setpriv", args).finished).toMatchObject({ code: 0 });
  }
  const { read, list, names } = browse(await horon.session());
  await expect(read("pipe")).rejects.toThrow("It is a pipe, a socket or a device");
  await expect(read("gone")).rejects.toMatchObject({ code: "not_found", message: expect.stringContaining("moved") });
  await expect(read("src")).rejects.toThrow("It is a folder");
  await expect(read("locked")).rejects.toThrow("Change its permissions");
  await expect(list("pipe")).rejects.toThrow("A file stands where its folder was expected");
  for (const path of ["", "a\0b", "a".repeat(5000)]) {
    await expect(read(path)).rejects.toMatchObject({ code: "invalid_params" });
  }
  expect(await names("src")).toEqual([".gitignore"]);
  rmSync(horon.project, { recursive: true });
  await expect(list()).rejects.toThrow("is gone");
});

test("no path leads out of the session's folders, of which an added one is a further root", async ({ horon }) => {
  const outside = horon.write(join(horon.root, "project-notes/private.txt"), "private");
  const notes = join(horon.root, "project-notes");
  symlinkSync(outside, join(horon.project, "file"));
  symlinkSync(notes, join(horon.project, "folder"));
  const session = await horon.session();
  const { list, read, names, content, locate } = browse(session);
  const ways = [outside, "../project-notes/private.txt", "file", "folder/private.txt"];
  for (const path of [...ways, "folder/missing.txt", "missing/../../project-notes/private.txt", "folder/.."]) {
    await expect(read(path), path).rejects.toMatchObject({ code: "forbidden" });
    await expect(list(path), path).rejects.toMatchObject({ code: "forbidden" });
  }
  expect(await locate(...ways)).toEqual([null, null, null, null]);
  expect((await list(".")).entries.map(({ kind }) => kind)).toEqual(["other", "other"]);
  expect(await names()).toEqual([horon.project]);

  await session.client.call("session.update", { session: session.id, settings: { folders: [{ path: notes }] } });
  expect(await names()).toEqual([horon.project, notes]);
  for (const path of ways) expect(await content(path), path).toMatchObject({ text: "private" });
});

test("a path is located from the session's folder, and then from the project's root", async ({ horon }) => {
  const [inner, outer, top] = ["app/a.ts", "a.ts", "docs/my notes.md"].map((path) => horon.write(path, ""));
  horon.commitProject();
  const client = await horon.client();
  const { id: session } = await client.call("session.create", { cwd: join(horon.project, "app") });
  const paths = ["a.ts", "../a.ts", "app/a.ts", "docs/my notes.md", `${top}`, "docs", "b.ts", "", "\0"];
  const { files } = await client.call("files.locate", { session, paths });
  expect(files).toEqual([inner, outer, inner, top, top, null, null, null, null]);
  const tooMany = { session, paths: Array(1001).fill("a.ts") };
  await expect(client.call("files.locate", tooMany)).rejects.toMatchObject({ code: "too_large" });
});

test("a search locates the only file whose path ends so, and never guesses", async ({ horon }) => {
  const [upload, net] = ["src/net/upload.rs", "src/net/mod.rs", "src/mod.rs", "target/upload.rs", "target/out.rs"].map(
    (path) => horon.write(path, ""),
  );
  horon.write(".gitignore", "target\n");
  symlinkSync(horon.write(join(horon.root, "outside.rs"), ""), join(horon.project, "src/linked.rs"));
  const { client, id: session } = await horon.session();
  const locate = async (paths: string[], search: boolean) =>
    (await client.call("files.locate", { session, paths, search })).files;
  expect(await locate(["upload.rs", "net/mod.rs", "upload.rs"], true)).toEqual([upload, net, upload]);
  const none = ["mod.rs", "load.rs", "./upload.rs", "/upload.rs", "out.rs", "linked.rs", "net", ""];
  expect(await locate(none, true)).toEqual(none.map(() => null));
  expect(await locate(["upload.rs"], false)).toEqual([null]);
});
