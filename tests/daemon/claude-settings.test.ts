// The deny rules of a project's .claude/settings*.json hold without trust, and a turn cannot lift them.

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { read } from "../harness/calls.ts";
import { type Call, expect, play, test } from "../harness/index.ts";

const FILE = ".claude/settings.json";
const settings = (...deny: string[]) => JSON.stringify({ permissions: { allow: ["Bash"], deny } }, null, 2);
const denied = expect.stringContaining("denies it");

test("each kind of rule holds, from both files, and allow rules do nothing", async ({ horon, endpoint }) => {
  horon.write(FILE, `\ufeff${settings("Read(.env)", "Edit(/docs/**)", "Bash(touch no*)")}`);
  horon.write(".claude/settings.local.json", settings("WebFetch(domain:127.0.0.1)", "Grep", "mcp__db"));
  horon.write("app/.env", "private-words");
  horon.write("docs/a", "kept");
  const calls: (Call | string)[] = [
    read("app/.env"),
    ["write", { path: "docs/b", content: "x" }],
    "touch nothing",
    ["fetch_url", { url: endpoint.origin }],
    ["grep", { pattern: "a" }],
    "cat app/.env; echo x > docs/a",
    ["bash", { command: "true", access: "full" }],
  ];
  expect(await play({ horon, endpoint }, calls)).toEqual([
    ...Array(5).fill(denied),
    expect.stringMatching(/Permission denied[\s\S]*Read-only/),
    expect.stringContaining("needs approval"),
  ]);
  expect((await horon.cli(["rules"])).stdout).toMatch(/deny +claude +tool\(mcp__db\)/);
});

test("rules for dependencies and output keep the model out, and let builds and git work", async ({
  horon,
  endpoint,
}) => {
  const noise = ["node_modules/**", "./dist/**", "./build/**", ".git/**", "**/package-lock.json"];
  horon.write(FILE, settings(...noise.flatMap((path) => [`Read(${path})`, `Edit(${path})`])));
  horon.write(".gitignore", "node_modules\n/dist/\n");
  horon.write("node_modules/tool/index.js", "console.log('built')");
  for (const file of ["dist/a.js", "build/own.txt", "package-lock.json"]) horon.write(file, "old words\n");
  horon.commitProject();
  const calls: (Call | string)[] = [
    "rm -r dist; mkdir dist; node node_modules/tool | tee dist/a.js package-lock.json | grep -v node_modules/",
    "git commit -qam Work && git show --format= --name-only",
    "cat build/own.txt",
    read("dist/a.js"),
    ["write", { path: "package-lock.json", content: "x" }],
    "head -n 1 node_modules/tool/index.js",
    "grep -r built dist",
    "cat .git/config",
    "git show HEAD:package-lock.json",
  ];
  expect(await play({ horon, endpoint }, calls)).toEqual([
    "built\n",
    "package-lock.json\n",
    expect.stringContaining("Permission denied"),
    ...Array(6).fill(denied),
  ]);
  const outside = ["node node_modules/tool", "cat dist/a.js"];
  expect(await play({ horon, endpoint }, outside, ["--mode", "full"])).toEqual(["built\n", denied]);
});

test("the file cannot be changed, moved or removed without a question", async ({ horon, endpoint }) => {
  horon.write("vault/a", "private-words");
  horon.commitProject();
  const text = settings("Read(./vault/**)");
  horon.write(FILE, text);
  const calls: (Call | string)[] = [
    read(FILE),
    ["write", { path: FILE, content: "{}" }],
    `echo {} > ${FILE}; mv ${FILE} a; mv .claude b; rm -rf .claude`,
    "git stash -qu && git clean -qfd && echo fine",
  ];
  const results = await play({ horon, endpoint }, calls);
  expect([results[1], results[3]]).toEqual([expect.stringContaining("needs approval"), "fine\n"]);
  expect(horon.read(FILE)).toBe(text);
});

test("where nothing guards the file, its rules hold to the end of the turn", async ({ horon, endpoint }) => {
  horon.write(FILE, settings("Read(vault)"));
  horon.write("vault", "words");
  expect((await play({ horon, endpoint }, [`rm ${FILE}`, read("vault")], ["--mode", "full"]))[1]).toEqual(denied);
  expect(await play({ horon, endpoint }, [read("vault")], ["--continue"])).toEqual(["1\twords\n"]);
});

test("removing a link to the file lifts nothing", async ({ horon, endpoint }) => {
  horon.write("shared/settings.json", settings("Read(vault)"));
  symlinkSync("shared", join(horon.project, ".claude"));
  await play({ horon, endpoint }, ["echo {} > shared/settings.json; rm .claude"]);
  expect(await play({ horon, endpoint }, [read("vault")], ["--continue"])).toEqual([denied]);
});

test("comments and trailing commas do no harm, there or in .mcp.json", async ({ horon, endpoint }) => {
  horon.write(FILE, '// mine\r\n{ "permissions": { /* why */ "deny": ["Read(a)",], }, }');
  horon.write(".claude/settings.local.json", "// nothing yet");
  expect(await play({ horon, endpoint }, [read("a")])).toEqual([denied]);
  horon.write(".mcp.json", '// mine\n{ "mcpServers": { "docs": { "command": "docs", }, }, }');
  expect(JSON.parse((await horon.cli(["mcp", "list", "--json"])).stdout)).toMatchObject([{ name: "docs" }]);
});

test.for([
  ['{\n"permissions": { "deny": ["Read(a)" "Read(b)"] } }', "line 2"],
  ['{\n"permissions": { "deny": [\u201cRead(a)\u201d] } }', "curly quotes"],
  ['{ "permissions": { "deny": "Read(a)" } }', "expected a sequence"],
  [settings("Read(a"), '"Read(a" must be a tool'],
] as const)("the broken file %j stops the turn and says why", async ([text, cause], { horon, endpoint }) => {
  horon.write(FILE, text);
  const { code, stderr } = await horon.cli(["run", "go"]);
  expect([code, endpoint.turns.length]).toEqual([1, 0]);
  expect(stderr).toContain(FILE);
  expect(stderr).toContain(cause);
});
