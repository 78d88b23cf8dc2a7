// Neither a link nor a new repository widens what was allowed or drops what was denied.

import { mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { read } from "../harness/calls.ts";
import { type Call, expect, play, test } from "../harness/index.ts";

const write = (path: string): Call => ["write", { path, content: "x" }];
const denied = expect.stringContaining("denies it");
const asks = expect.stringContaining("needs approval");

test.for([
  '[permissions]\nallow = ["write(docs)"]',
  '[permissions]\nallow = ["write(docs/*.txt)", "read(PROJECT/docs)"]',
  '[sandbox]\nwrite = ["docs"]',
  '[sandbox]\nread = ["./docs/"]',
  '[sandbox]\nwrite = ["~/out", "~/out/docs"]',
])("%j follows no link that a command made", async (tables, { horon, endpoint }) => {
  horon.configure({ tables: tables.replace("PROJECT", horon.project) });
  horon.write(`${horon.user}/notes/mine.txt`, "private-words");
  mkdirSync(join(horon.user, "out"));
  const link = "ln -s ~/notes docs; ln -s ~/notes ~/out/docs";
  const calls = [link, write("docs/new.txt"), read("docs/mine.txt"), "cat docs/mine.txt; touch docs/touched"];
  const results = await play({ horon, endpoint }, calls);
  expect(results.slice(1)).toEqual([asks, asks, expect.not.stringContaining("private-words")]);
  expect(readdirSync(join(horon.user, "notes"))).toEqual(["mine.txt"]);
});

test("a folder on the PATH that a command turns into a link lends nothing", async ({ horon, endpoint }) => {
  horon.env.PATH = `${horon.project}/bin:${horon.env.PATH}`;
  horon.write(`${horon.user}/notes/a`, "private-words");
  expect((await play({ horon, endpoint }, ["ln -s ~/notes bin", "cat bin/a"]))[1]).toContain("No such file");
});

test("a grant follows the person's own link, and a glob allows only its matches", async ({ horon, endpoint }) => {
  mkdirSync(join(horon.root, "disk"));
  symlinkSync(join(horon.root, "disk"), join(horon.user, "notes"));
  const calls = [write("~/notes/a.md"), write("~/notes/a.sh")];
  const results = await play({ horon, endpoint }, calls, ["--allow", "write(~/notes/*.md)"]);
  expect(results).toEqual([expect.stringContaining("Created"), asks]);
});

test("a new repository in a subfolder drops no deny rule, in this session or the next", async ({ horon, endpoint }) => {
  for (const name of ["saved", "config", "claude"]) horon.write(`sub/${name}`, "private-words");
  horon.configure({ tables: '[permissions]\ndeny = ["read(sub/config)"]' });
  horon.write(".claude/settings.json", '{ "permissions": { "deny": ["Read(/sub/claude)"] } }');
  horon.commitProject();
  await horon.cli(["rules", "deny", "read(sub/saved)"]);
  const reads = [read("saved"), read("config"), read("claude")];
  const first = await play({ horon, endpoint }, ["git init -q", ...reads, write("../beside")], ["--cwd", "sub"]);
  expect(horon.exists("sub/.git/HEAD")).toBe(true);
  expect(first.slice(1)).toEqual([denied, denied, denied, expect.stringContaining("Created")]);
  expect(await play({ horon, endpoint }, reads, ["--cwd", "sub"])).toEqual([denied, denied, denied]);
  expect(await horon.cli(["rules", "--cwd", "sub", "remove", "read(sub/saved)"])).toMatchObject({
    code: 0,
    stdout: expect.not.stringContaining("saved"),
  });
});

test("a session gains nothing from the repository around it when its own goes", async ({ horon, endpoint }) => {
  horon.commitProject();
  await horon.cli(["rules", "allow", "full"]);
  horon.write("inner/vault", "private-words");
  horon.git("-C", "inner", "init");
  await horon.cli(["rules", "--cwd", "inner", "deny", "read(vault)"]);
  await play({ horon, endpoint }, ["true"], ["--cwd", "inner"]);
  rmSync(join(horon.project, "inner/.git"), { recursive: true });
  const calls: Call[] = [read("vault"), write("../beside"), ["bash", { command: "true", access: "full" }]];
  expect(await play({ horon, endpoint }, calls, ["--cwd", "inner", "--continue"])).toEqual([denied, asks, asks]);
  expect(await play({ horon, endpoint }, [read("inner/vault")])).toEqual([denied]);
});
