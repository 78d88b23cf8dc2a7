// Reading, writing and editing through the daemon, on files as people have them.

import { execFileSync } from "node:child_process";
import {
  chmodSync,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { read } from "../harness/calls.ts";
import { call, describe, expect, Gate, reply, say } from "../harness/index.ts";
import { error, ok } from "../harness/results.ts";
import { edit, numbers, test, write } from "./files-stage.ts";

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");

const SPELLINGS: Record<string, (text: string) => Buffer> = {
  plain: (text) => Buffer.from(text),
  windows: (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
  "old-mac": (text) => Buffer.from(text.replaceAll("\n", "\r")),
  latin1: (text) => Buffer.from(text, "latin1"),
  utf16le: (text) => utf16(text.replaceAll("\n", "\r\n")),
  utf16be: (text) => utf16(text).swap16(),
};

test("every encoding and line ending reads and is found alike, and survives a change", async ({ horon, agent }) => {
  const text = "Le café est prêt.\nÀ côté, déjà.\nFin";
  for (const [name, spell] of Object.entries(SPELLINGS)) {
    const path = horon.write(name, spell(text));
    const [shown, found, first, last] = await agent.does(
      read(name),
      ["grep", { pattern: "côté, déjà\\.$", path: name }],
      ["grep", { pattern: "^Le ", path: name }],
      ["grep", { pattern: "^Fin", path: name }],
    );
    expect(shown.output, name).toBe("1\tLe café est prêt.\n2\tÀ côté, déjà.\n3\tFin\n");
    expect([found, first, last].map(({ output }) => output.trimEnd())).toEqual([
      `${name}:2:À côté, déjà.`,
      `${name}:1:Le café est prêt.`,
      `${name}:3:Fin`,
    ]);
    await agent.does(edit(name, "prêt.\nÀ", "prêt.\nVoilà.\nÀ"));
    expect(readFileSync(path), name).toEqual(spell(text.replace("À", "Voilà.\nÀ")));
    await agent.does(write(name, "Un thé\nà moi\n"));
    expect(readFileSync(path), name).toEqual(spell("Un thé\nà moi\n"));
  }
});

describe("read", () => {
  test("pages through a long file", async ({ horon, agent }) => {
    horon.write("long", numbers(2_500));
    horon.write("empty", "");
    const [start, end, past, empty] = await agent.does(
      read("long"),
      read("long", { offset: "2499", limit: 2 ** 60 }),
      read("long", { offset: 2_501 }),
      read("empty"),
    );
    expect(start.output).toMatch(/^1\tline 1\n.*\n2000\tline 2000\n.*offset=2001/s);
    expect(end.output).toBe("2499\tline 2499\n2500\tline 2500\n");
    expect(end.view).toMatchObject({ first_line: 2_499, last_line: 2_500 });
    expect([past, empty]).toMatchObject([error("line 2500"), ok("empty")]);
  });

  test("answers within bounds, whatever it is given", async ({ horon, agent }) => {
    horon.write("wide", `${"語".repeat(200_000)}\nnext\n`);
    horon.write("binary", Buffer.from([1, 0, 2]));
    truncateSync(horon.write("huge", numbers(100_000)), 300 << 20);
    execFileSync("mkfifo", [join(horon.project, "pipe")]);
    symlinkSync("loop", join(horon.project, "loop"));
    await agent.client.call("session.update", { session: agent.id, settings: { mode: "full" } });
    const results = await agent.does(
      ...["wide", "binary", "pipe", "/dev/zero", "loop", "absent", "wide/below", ".", ""].map((path) => read(path)),
      read("huge", { offset: 50_000, limit: 2 }),
      write("pipe", "x"),
    );
    expect(results).toMatchObject([
      ok("語…[598002 bytes cut]\n2\tnext"),
      error("binary file of 3 bytes"),
      error("not a regular file"),
      error("not a regular file"),
      error("loop"),
      error("does not exist"),
      error("wide/below"),
      ok("binary\nhuge\nloop\npipe\nwide"),
      error("`path`"),
      ok("50000\tline 50000\n50001\tline 50001\n["),
      error("not a regular file"),
    ]);
    for (const { output } of results) expect(output.length).toBeLessThan(2_000);
  });

  test("gives the model an image, known by its content", async ({ horon, endpoint, agent }) => {
    const gif = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=";
    horon.write("picture.txt", Buffer.from(gif, "base64"));
    expect(await agent.does(read("picture.txt"))).toMatchObject([{ view: { type: "image" } }]);
    expect(endpoint.turns[1]?.raw.toString()).toContain(`data:image/gif;base64,${gif}`);
  });
});

describe("a change", () => {
  test("needs the file to have been read as it is now", async ({ horon, agent }) => {
    const path = horon.write("a", "one");
    expect(await agent.does(write("a", "x"), edit("a", "one", "x"), read("a"))).toMatchObject([
      error("Read a"),
      error("Read a"),
      ok(),
    ]);
    const { atime, mtime } = statSync(path);
    utimesSync(horon.write("a", "two"), atime, mtime);
    expect(await agent.does(write("a", "x"), edit("a", "one", "x"))).toMatchObject([
      error("has changed"),
      error("has changed"),
    ]);
    expect(horon.read("a")).toBe("two");
    await agent.does(read(path));
    await horon.killDaemon();
    utimesSync(path, 1, 1);
    await agent.does(edit("./a", "two", "three"), edit("a", "three", "four"));
    expect(horon.read("a")).toBe("four");
  });

  test("works after a move or a formatter, and never loses what was not seen", async ({ horon, agent }) => {
    const move = (from: string, to: string) => renameSync(join(horon.project, from), join(horon.project, to));
    horon.write("a.ts", "f( 1 )\ng(2)\n");
    horon.write("unread.md", "g(2)\n");
    await agent.does(read("a.ts"));
    move("a.ts", "b.ts");
    expect(await agent.does(edit("b.ts", "2", "3"), edit("unread.md", "2", "3"))).toMatchObject([ok(), error("Read")]);
    move("b.ts", "c.ts");
    horon.write("c.ts", "f(1);\ng(3);\n");
    expect(await agent.does(edit("c.ts", "g(3)", "g(4)"), write("c.ts", "x"), read("c.ts"))).toMatchObject([
      ok("Something else had changed it"),
      error("Read c.ts"),
      ok(),
    ]);
    horon.write("c.ts", "f(1);\ng(4);\ntheirs(1);\n");
    const results = await agent.does(
      edit("c.ts", "g(4)", "g(5)"),
      ["apply_patch", { input: "*** Begin Patch\n*** Update File: c.ts\n-g(5);\n+g(6);\n*** End Patch" }],
      edit("c.ts", "(1)", "(2)", { replace_all: true }),
      edit("c.ts", " g(6);", "x"),
      write("c.ts", "x"),
      ["apply_patch", { input: "*** Begin Patch\n*** Delete File: c.ts\n*** End Patch" }],
    );
    expect(results).toMatchObject([ok(), ok(), ...Array(4).fill(error("has changed"))]);
    expect(horon.read("c.ts")).toBe("f(1);\ng(6);\ntheirs(1);\n");
  });

  test("matches look-alike characters, and keeps the file's own", async ({ horon, agent }) => {
    const cases = [
      ["Press “Save” twice – or don’t…", 'ss "Save" twice - or don\'t...', 'ss "Save" once - or don\'t...'],
      ["10\u00a0km twice", "10 km twice", "10 km once"],
      ["Gro\u0308ße 한 twice".normalize("NFD"), "Größe 한 twice", "Größe 한 once"],
      ["Größe twice", "Gro\u0308ße twice", "Gro\u0308ße once"],
      ["\tsay(‘a’)\n\ttwice", "    say('a')\n    twice", "    say('a')\n    once"],
    ] as const;
    for (const [index, [text, old, next]] of cases.entries()) {
      horon.write(`${index}`, text);
      await agent.does(read(`${index}`), edit(`${index}`, old, next));
      expect(horon.read(`${index}`)).toBe(text.replace("twice", "once"));
    }
    horon.write("two", "“a”\n”a“\n‘b’ 'b' ‘café’");
    const results = await agent.does(
      read("two"),
      edit("two", '"a"', "x"),
      edit("two", "'b'", "y"),
      edit("two", "'cafe", "z"),
    );
    expect(results.slice(1)).toMatchObject([error("lines 1, 2"), ok(), error("is not in")]);
    expect(horon.read("two")).toBe("“a”\n”a“\n‘b’ y ‘café’");
  });

  test("does not overwrite what the person saved while being asked", async ({ horon, endpoint }) => {
    horon.write("a", "one");
    endpoint.script(reply({ calls: [read("a"), write("a", "ours"), write("b", "ours")] }), say("Done."));
    const { client, id: session, events, prompt } = await horon.session({ mode: "ask" });
    await prompt("go");
    for (const name of ["a", "b"]) {
      const { approval } = await events.next("approval_requested");
      horon.write(name, "theirs");
      await client.call("approval.answer", { session, approval: approval.id, decision: "allow" });
    }
    await events.next("turn_ended");
    expect(events.all("tool_finished")).toMatchObject([ok(), error("has changed"), error("exists")]);
    expect([horon.read("a"), horon.read("b")]).toEqual(["theirs", "theirs"]);
  });

  test("by several sessions at once has one winner", async ({ horon, endpoint }) => {
    horon.write("a", "start");
    symlinkSync("a", join(horon.project, "link"));
    const racers = [];
    for (const [index, name] of ["a", "link", "a", "link"].entries()) {
      const [session, gate] = [await horon.session(), new Gate()];
      endpoint.script(call(...read(name)), reply({ text: [gate.wait], calls: [write(name, `${index}`)] }));
      await session.prompt("go");
      await gate.reached;
      racers.push({ gate, events: session.events });
    }
    endpoint.fallback = say("Done.");
    for (const { gate } of racers) gate.open();
    const results = await Promise.all(
      racers.map(({ events }) => events.next("tool_finished", ({ name }) => name === "write")),
    );
    expect(results.flatMap(({ status }, index) => (status === "ok" ? `${index}` : []))).toEqual([horon.read("a")]);
  });

  test("keeps modes and links, and leaves nothing behind", async ({ horon, agent }) => {
    const at = (name: string) => join(horon.project, name);
    chmodSync(horon.write("script", "one"), 0o750);
    chmodSync(horon.write("locked", "one"), 0o444);
    symlinkSync("script", at("soft"));
    linkSync(horon.write("twin", "one"), at("hard"));
    const results = await agent.does(
      ...["soft", "hard", "locked"].flatMap((name) => [read(name), edit(name, "one", "two")]),
    );
    expect(results.at(-1)).toMatchObject(error("read-only"));
    expect(["script", "twin", "locked"].map((name) => horon.read(name))).toEqual(["two", "two", "one"]);
    expect(lstatSync(at("soft")).isSymbolicLink()).toBe(true);
    expect(statSync(at("script")).mode & 0o777).toBe(0o750);
    expect(readdirSync(horon.project).sort()).toEqual(["hard", "locked", "script", "soft", "twin"]);
  });

  test("that an encoding cannot hold is refused", async ({ horon, agent }) => {
    const before = Buffer.from("café au lait\n", "latin1");
    const path = horon.write("a", before);
    expect(await agent.does(read("a"), edit("a", "lait", "✓"), write("a", "✓"))).toMatchObject([
      ok(),
      error("cannot hold"),
      error("cannot hold"),
    ]);
    expect(readFileSync(path)).toEqual(before);
  });

  test("matches exactly, then by whitespace, then shows the nearest lines", async ({ horon, agent }) => {
    horon.write("a", "fn a() {\n\tgo(1);\n\tgo(2);\n}\n");
    const results = await agent.does(
      read("a"),
      edit("a", "go", "run"),
      edit("a", "go", "$&", { replace_all: true }),
      edit("a", "    $&(2);\n}", "    $&(2);\n    stop();\n}"),
      edit("a", "stop(now);", "x"),
      edit("a", "", "x"),
      edit("absent", "a", "b"),
    );
    expect(results.slice(1)).toMatchObject([
      error("lines 2, 3"),
      ok("2 places"),
      ok("whitespace"),
      error("4\t\tstop();"),
      error("empty"),
      error("Use write"),
    ]);
    expect(horon.read("a")).toBe("fn a() {\n\t$&(1);\n\t$&(2);\n\tstop();\n}\n");
    expect(results[3].view).toMatchObject({
      diff: { added: 1, removed: 0, patch: expect.stringContaining("+\tstop();\n") },
    });
  });
});

test("a name that looks like exactly one entry leads to it, and is judged as that", async ({ horon, agent }) => {
  const stored = "Sam’s/Gro\u0308ße 9.41\u202fAM.txt";
  const typed = "Sam's/Größe 9.41 AM.txt";
  horon.write(stored, "one");
  for (const name of ["‘twin", "’twin", "key’s"]) horon.write(name, "hidden");
  horon.configure({ tables: '[permissions]\ndeny = ["read(key’s)"]' });
  const results = await agent.does(
    read(typed),
    edit(typed, "one", "two"),
    write("Sam's/new", ""),
    ["grep", { pattern: "two", path: "Sam's" }],
    ["glob", { pattern: "Größe*1 AM.*" }],
    read("'twin"),
    read("key's"),
  );
  expect(results).toMatchObject([
    ok(stored),
    ok(stored),
    ok("Sam’s/new"),
    ok(stored),
    ok(stored),
    error("does not exist"),
    { status: "denied" },
  ]);
});
