// `apply_patch`, through the daemon.

import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { playCalls, read } from "../harness/calls.ts";
import { type Call, call, type Endpoint, expect, say, test } from "../harness/index.ts";
import { error, ok } from "../harness/results.ts";

const raw = (input: string): Call => ["apply_patch", { input }];
const text = (...lines: string[]) => ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n");
const patch = (...lines: string[]) => raw(text(...lines));
const editors = (endpoint: Endpoint) =>
  (
    endpoint.turns
      .at(-1)
      ?.raw.toString()
      .match(/"name":"(edit|apply_patch)","description"/g) ?? []
  ).map((found) => found.split('"')[3]);

test("GPT models are offered it in place of edit, and either can be called after a switch", async ({
  horon,
  endpoint,
}) => {
  horon.write("a", "one\n");
  const session = await horon.session({ model: "openai/gpt-5" });
  await playCalls(session, endpoint, [read("a"), ["edit", { path: "a", old_string: "one", new_string: "two" }]]);
  expect(editors(endpoint)).toEqual(["apply_patch"]);
  await session.client.call("session.update", { session: session.id, settings: { model: "qwen3-coder" } });
  await playCalls(session, endpoint, [patch("*** Update File: a", "-two", "+three")]);
  expect([editors(endpoint), horon.read("a")]).toEqual([["edit"], "three\n"]);
});

test("a tool list or a deny rule that names edit covers it", async ({ horon, endpoint }) => {
  horon.write("a", "one\n");
  const change = patch("*** Update File: a", "-one", "+two");
  const session = await horon.session({ model: "gpt-5" });
  endpoint.script(call("spawn_worker", { task: "Look.", tools: ["Read", "Edit"] }), say("Seen."), say("Done."));
  await session.prompt("Go.");
  await session.events.next("turn_ended");
  expect(endpoint.turns[1]?.raw.toString()).toContain('"name":"apply_patch"');
  horon.configure({ tables: '[permissions]\ndeny = ["tool(edit)"]' });
  expect((await playCalls(session, endpoint, [read("a"), change])).results[1]?.status).toBe("denied");
  horon.configure({ tables: '[permissions]\ndeny = ["tool(write)"]' });
  const { results } = await playCalls(session, endpoint, [patch("*** Add File: b", "+x"), change]);
  expect(results).toMatchObject([error("tool(write)"), ok()]);
});

test("it adds, changes, moves and deletes as one thing to undo and redo", async ({ horon, endpoint }) => {
  const at = (name: string) => join(horon.project, name);
  horon.write("a", "\ufeffone\r\ntwo\r\nlast");
  chmodSync(horon.write("run.sh", "echo one\n"), 0o750);
  chmodSync(horon.write("gone", "bye\n"), 0o600);
  horon.write("docs/AGENTS.md", "Write in the present tense.");
  const session = await horon.session({ model: "gpt-5" });
  const { results } = await playCalls(session, endpoint, [
    ...["a", "run.sh", "gone"].map(read),
    patch(
      ...["*** Update File: a", "@@", " one", "-two", "+2", "+2½", " last", "+more", "*** End of File"],
      ...["*** Update File: run.sh", "*** Move to: bin/deep/run.sh", "@@", "-echo one", "+echo two"],
      ...["*** Delete File: gone", "*** Add File: docs/new.md", "+new", "+"],
    ),
  ]);
  const paths = ["a", "run.sh", "bin/deep/run.sh", "gone", "docs/new.md"].map(at);
  const changes = ["modified", "deleted", "added", "deleted", "added"];
  expect(results[3]?.view).toMatchObject({ diffs: paths.map((path, index) => ({ path, change: changes[index] })) });
  expect(session.events.all("turn_ended")[0]?.changed_files).toEqual(paths.toSorted((a, b) => a.localeCompare(b)));
  expect(endpoint.turns.at(-1)?.raw.toString()).toContain("present tense");
  const state = () =>
    paths.map((path) => existsSync(path) && [readFileSync(path, "utf8"), statSync(path).mode & 0o777]);
  const usual = statSync(at("a")).mode & 0o777;
  const after = [
    ["\ufeffone\r\n2\r\n2½\r\nlast\r\nmore", usual],
    false,
    ["echo two\n", 0o750],
    false,
    ["new\n\n", usual],
  ];
  expect(state()).toEqual(after);
  expect((await session.client.call("session.edits", { session: session.id })).edits).toHaveLength(1);
  await session.client.call("session.undo", { session: session.id });
  expect(state()).toEqual([["\ufeffone\r\ntwo\r\nlast", usual], ["echo one\n", 0o750], false, ["bye\n", 0o600], false]);
  expect(readdirSync(horon.project).sort()).toEqual(["a", "docs", "gone", "run.sh"]);
  await horon.killDaemon();
  await (await horon.client()).call("session.redo", { session: session.id });
  expect(state()).toEqual(after);
});

test("it takes patches as models really write them", async ({ horon, endpoint }) => {
  const classes = (a: string, b: string) =>
    `class A:\n    def f():\n        ${a}\n\nclass B:\n    def f():\n        ${b}\n`;
  const update = (...lines: string[]) => text("*** Update File: FILE", ...lines);
  const cases: [before: string, patch: string, after: string][] = [
    ["a\n", `apply_patch <<'EOF'\n${update("-a", "+b")}EOF\n`, "b\n"],
    ["a\nb\n", update("@@", " a", "-b", "+c").replaceAll("\n", "\r\n"), "a\nc\n"],
    ["a\n\nb\n", update("@@ -1,3 +1,3 @@", " a", "", "-b", "+c", ""), "a\n\nc\n"],
    [classes("x", "x"), update("@@ class B", "@@     def f():", "-        x", "+        y"), classes("x", "y")],
    [
      classes("x", "x"),
      update("@@ class B:", "-    x", "+    y", "@@ class A:", "-    x", "+    z"),
      classes("z", "y"),
    ],
    ["x\ny\nx\n", update("@@", "-x", "+1", "@@", "-x", "+2"), "1\ny\n2\n"],
    ["x\ny\nx\n", update("@@", "-x", "+z", "*** End of File"), "x\ny\nz\n"],
    ["a\nb\nc\n", update("@@", "-a", "+1", " b", "@@", " b", "-c", "+3"), "1\nb\n3\n"],
    ["a\nb\n", update("@@ a", "+between", "@@", "+end"), "a\nbetween\nb\nend\n"],
    ["“a” – b  \nit’s c\n", update(' "a" - b', "-it's c", "+it's d"), "“a” – b  \nit’s d\n"],
    ["a\nb", update(" a", "-b"), "a"],
    ["a\nb\n", update("@@ -0,0 +1 @@", "+top", "@@", "-b", "+c"), "top\na\nc\n"],
    ["a\nb\n", update("@@", " a", "@@", "+between"), "a\nbetween\nb\n"],
    ["a\nx\nx\n", update("@@ -1 +1 @@", "-a", "+b", "@@ -3,1 +3,1 @@", "-x", "+y"), "b\nx\ny\n"],
    ["a\nb\n", update("@@ -7,1 +7,1 @@", "-b", "+c"), "a\nc\n"],
    ["f:\n  if:\n    x\n  x\n", update("@@ f:", "-  x", "+  y"), "f:\n  if:\n    x\n  y\n"],
    ["a\r\n", text("*** Delete File: FILE", "*** Add File: FILE", "+b"), "b\r\n"],
  ];
  const calls = cases.flatMap(([before, input], index) => {
    horon.write(`f${index}`, before);
    return [read(`f${index}`), raw(input.replaceAll("FILE", `f${index}`))];
  });
  const { results } = await playCalls(await horon.session(), endpoint, calls);
  expect(results).toMatchObject(calls.map(() => ok()));
  expect(cases.map((_, index) => horon.read(`f${index}`))).toEqual(cases.map(([, , after]) => after));
});

test("a patch that fails changes nothing and says where", async ({ horon, endpoint }) => {
  horon.write("a", "one\nsame\nsame\n");
  horon.write("unread", "two\n");
  chmodSync(horon.write("locked", "three\n"), 0o444);
  horon.write("doomed", "four\n");
  symlinkSync("a", join(horon.project, "link"));
  const first = ["*** Add File: new/b", "+new", "*** Update File: a", "-one", "+1"];
  const cases: [Call, string][] = [
    [raw("--- a\n+++ b"), 'line 1 of the patch ("--- a") must be "*** Begin Patch"'],
    [raw("*** Begin Patch\n*** Add File: b\n+cut"), 'line 3 of the patch ("+cut") is its last'],
    [patch(), "names no file"],
    [patch(...first, "stray"), 'line 7 of the patch ("stray") must begin with a space'],
    [patch(...first, "*** Add File: c", "bare"), "line 8"],
    [
      patch(...first, "@@", "-same thing"),
      "line 7 of the patch: hunk 2 of a does not fit. The nearest lines are:\n1\tone",
    ],
    [patch(...first, "@@ def absent():", "+x"), "hunk 2 of a names a line after @@ that is not there"],
    [patch(...first, "@@", "-one", "+2"), "another hunk"],
    [patch("*** Update File: a", "-same", "+x"), "fits at lines 2 and 3"],
    [patch(...first, "*** Update File: unread", "-two", "+2"), "Read unread"],
    [patch(...first, "*** Add File: unread", "+2"), "Read unread"],
    [patch(...first, "*** Delete File: unread"), "Read unread"],
    [patch(...first, "*** Delete File: absent"), "absent does not exist"],
    [patch("*** Delete File: link"), "link is a link"],
    [patch("*** Update File: a", "*** Move to: doomed"), "doomed exists"],
    // These two fail only once other files have been written.
    [patch(...first, "*** Add File: new/b/c", "+x"), "Cannot write"],
    [patch(...first, "*** Delete File: doomed", "*** Delete File: locked"), "read-only"],
  ];
  const calls = [...["a", "locked", "doomed"].map(read), ...cases.map(([one]) => one)];
  const session = await horon.session();
  const { results } = await playCalls(session, endpoint, calls);
  expect(results.slice(3)).toMatchObject(cases.map(([, said]) => error(said)));
  expect(readdirSync(horon.project).sort()).toEqual(["a", "doomed", "link", "locked", "unread"]);
  expect([horon.read("a"), horon.read("doomed")]).toEqual(["one\nsame\nsame\n", "four\n"]);
  await expect(session.client.call("session.undo", { session: session.id })).rejects.toThrow("nothing to undo");
});

test("a hunk whose place is in doubt is refused", async ({ horon, endpoint }) => {
  const before = "class A:\n  def run():\n    end\n\ndef b():\n  end\n\ndef c():\n  end\n";
  horon.write("a", before);
  const cases: [string[], string][] = [
    [["@@ def run():", "-  end", "+  x"], "fits at lines 3 and 6"],
    [["@@", "   def run():", "@@", "-  end", "+  x"], "fits at lines 3 and 6"],
    [["@@ -3 +3 @@", "-  end", "+  x"], "fits at lines 3 and 6"],
    [["@@ -9 +9 @@ def b():", "-  end", "+  x"], "fits at lines 6 and 9"],
    [["@@ -1 +1 @@", "-class A:", "+class B:", "@@ -8 +8 @@", "-  end", "+  x"], "fits at lines 6 and 9"],
    [["@@", " def c():", "@@", "-    end", "+    x", " ", " def b():"], "only above"],
    [["@@", "+import os", "@@", "-def b():", "+def d():"], "no context"],
    [["@@ -4,0 +5 @@", "+import os"], "no context"],
  ];
  const calls = [read("a"), ...cases.map(([lines]) => patch("*** Update File: a", ...lines))];
  const { results } = await playCalls(await horon.session(), endpoint, calls);
  expect(results.slice(1)).toMatchObject(cases.map(([, said]) => error(said)));
  expect(horon.read("a")).toBe(before);
});

test("a new name is never taken for one that looks like it", async ({ horon, endpoint }) => {
  const names = ["a–b", "c–d", "e–f/g", "h’s"];
  for (const name of [...names, "i’s"]) horon.write(name, `${name}\n`);
  const { results } = await playCalls(await horon.session(), endpoint, [
    ...names.map(read),
    patch("*** Add File: a-b", "+new", "*** Update File: a-b", "+more", "*** Delete File: a–b"),
    patch("*** Update File: c–d", "*** Move to: c-d", "*** Update File: e–f/g", "*** Move to: e-f/g"),
    ["write", { path: "h's", content: "new" }],
    ["write", { path: "i's", content: "new" }],
  ]);
  expect(results.slice(4)).toMatchObject([ok(), ok(), error("is spelled h’s"), ok("i’s is another file")]);
  const after = {
    "a-b": "new\nmore\n",
    "c-d": "c–d\n",
    "e-f/g": "e–f/g\n",
    "h’s": "h’s\n",
    "i’s": "i’s\n",
    "i's": "new",
  };
  for (const [name, content] of Object.entries(after)) expect(horon.read(name)).toBe(content);
  expect(["a–b", "c–d", "e–f/g", "h's"].filter((name) => existsSync(join(horon.project, name)))).toEqual([]);
});

test("a file that has gone vouches only for one that is like it, also after a restart", async ({ horon, endpoint }) => {
  const code = (name: string, gap: string) => `def ${name}(a,${gap}b):\n    return a${gap}+${gap}b * 1\n`;
  horon.write("moved.py", code("add", ""));
  horon.write("deleted.py", "first = second = 1\n");
  horon.write("like-deleted.py", "first=second=1\n");
  horon.write("other.py", "value = 1\n");
  const session = await horon.session();
  await playCalls(session, endpoint, [read("moved.py"), read("deleted.py"), patch("*** Delete File: deleted.py")]);
  rmSync(join(horon.project, "moved.py"));
  horon.write("formatted.py", code("add", " "));
  await horon.killDaemon();
  const edits = ["other.py", "like-deleted.py", "formatted.py"].map(
    (path): Call => ["edit", { path, old_string: "1", new_string: "2" }],
  );
  const { results } = await playCalls(session, endpoint, edits);
  expect(results).toMatchObject([error("Read other.py"), error("Read like-deleted.py"), ok()]);
});

test("each file is judged, and one no stops all", async ({ horon, endpoint }) => {
  const both = patch("*** Add File: a", "+a", "*** Add File: ../outside", "+b");
  const { results, asked } = await playCalls(await horon.session({ mode: "workspace" }), endpoint, [both], ["deny"]);
  expect(asked).toMatchObject([{ subject: { diff: { path: expect.stringMatching(/outside$/) } } }]);
  expect([results[0]?.status, readdirSync(horon.project)]).toEqual(["denied", []]);
});

test("placeholders turn back into their secrets, and moving one asks", async ({ horon, endpoint }) => {
  const secret = "q7Zr2mVx9LpK4wTn8sBd";
  horon.write(".env", `DB_PASSWORD=${secret}\nPORT=1\n`);
  const session = await horon.session({ mode: "workspace" });
  const line = (await playCalls(session, endpoint, [read(".env")])).outputs[0]?.split(/[\t\n]/)[1];
  const { asked } = await playCalls(session, endpoint, [
    patch("*** Update File: .env", `-${line}`, `+export ${line}`, " PORT=1"),
    patch("*** Update File: .env", "*** Move to: public.txt"),
  ]);
  expect(horon.read(".env")).toBe(`export DB_PASSWORD=${secret}\nPORT=1\n`);
  expect(asked).toMatchObject([{ reason: expect.stringContaining("DB_PASSWORD") }]);
  expect(JSON.stringify([asked, endpoint.turns.at(-1)?.raw.toString()])).not.toContain(secret);
});
