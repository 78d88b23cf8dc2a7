// The examples of docs/hooks.md, taken from that page and run with the real programs.

import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { playCalls } from "../harness/calls.ts";
import { trust } from "../harness/hooks.ts";
import { expect, Panel, play, REPOSITORY, say, test } from "../harness/index.ts";

function example(heading: string): string {
  const section = readFileSync(join(REPOSITORY, "docs/hooks.md"), "utf8").split(`### ${heading}\n`)[1];
  const json = section?.match(/```json\n(.*?)```/s)?.[1];
  if (!json) throw new Error(`docs/hooks.md has no example "${heading}".`);
  return json;
}

test("an edit is formatted and linted, the model goes on from there, and undo takes back both", async ({
  horon,
  endpoint,
}) => {
  for (const name of ["biome", `cli-${process.platform}-${process.arch}`]) {
    const folder = `node_modules/@biomejs/${name}`;
    cpSync(join(REPOSITORY, folder), join(horon.project, folder), { recursive: true });
  }
  mkdirSync(join(horon.project, "node_modules/.bin"));
  symlinkSync("../@biomejs/biome/bin/biome", join(horon.project, "node_modules/.bin/biome"));
  horon.write(".gitignore", "node_modules\n");
  horon.write(".horon/hooks.json", example("Format and lint after an edit"));
  await trust(horon);
  const session = await horon.session();
  const { outputs, results } = await playCalls(session, endpoint, [
    ["write", { path: "a b.js", content: "export function f( ){debugger\nreturn 1}" }],
    ["edit", { path: "a b.js", old_string: "\tdebugger;\n", new_string: "" }],
    ["write", { path: "a b.js", content: "export const  n=2" }],
    ["write", { path: "notes.txt", content: "plain\n" }],
  ]);
  expect(results.map(({ status }) => status)).toEqual(["ok", "ok", "ok", "ok"]);
  expect(outputs[0]).toMatch(/hook then changed a b\.js:.*\+\tdebugger;.*hook objects.*noDebugger/s);
  expect(outputs.slice(1).filter((text) => text.includes("objects"))).toEqual([]);
  expect(horon.read("a b.js")).toBe("export const n = 2;\n");
  for (const _ of ["notes.txt", "a b.js"]) expect((await horon.cli(["undo", session.id])).code).toBe(0);
  expect(horon.read("a b.js")).toBe("export function f() {\n\treturn 1;\n}\n");
});

test("a command is blocked, and the model is told what to use", async ({ horon, endpoint }) => {
  horon.write(join(horon.home, "hooks.json"), example("Block a command"));
  const results = await play({ horon, endpoint }, ["echo npm install left-pad", "echo pnpm install", "echo npm init"]);
  expect(results).toEqual(["Refused by the user's hook: Use pnpm here.", "pnpm install\n", "npm init\n"]);
  horon.env.PATH = horon.runtime;
  expect((await play({ horon, endpoint }, ["echo npm install left-pad"], ["--mode", "full"]))[0]).toMatch(
    /^Refused.*jq: .*not found/s,
  );
});

test("the desktop is notified at the end", async ({ horon, endpoint }) => {
  const panel = await Panel.start(horon);
  horon.write(join(horon.home, "hooks.json"), example("Notify at the end"));
  endpoint.script(say('--all "tests" pass $(today)'));
  await horon.cli(["run", "go"]);
  expect(panel.notifications).toEqual([{ title: "Horon", body: '--all "tests" pass $(today)' }]);
});
