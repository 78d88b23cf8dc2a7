// Rules for commands, against the lines that models type. No command here makes a connection.

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { playCalls } from "../harness/calls.ts";
import { type Call, expect, play, test } from "../harness/index.ts";

const withAccess =
  (access: string) =>
  (command: string): Call => ["bash", { command, access }];
const INSTALL = "pip install --no-index pip";
const ASKS = expect.stringContaining("needs approval");

test("one answer saves the plain rule, which covers the other ways to install", async ({ horon, endpoint }) => {
  horon.write("sub/a", "");
  const lines = [
    `python3 -m venv .venv && source .venv/bin/activate && ${INSTALL}`,
    `.venv/bin/${INSTALL}`,
    `. .venv/bin/activate && timeout 60 python -m ${INSTALL} 2>&1 | tail -20`,
    `cd ${horon.project} && CI=1 .venv/bin/python3 -m ${INSTALL}; echo "exit: $?"`,
    `cd sub && . ../.venv/bin/activate && ${INSTALL}`,
  ];
  const calls = lines.map(withAccess("network"));
  const { asked, outputs } = await playCalls(await horon.session(), endpoint, calls, ["always"]);
  expect(asked.map(({ rules }) => rules)).toEqual([["network(pip install)"]]);
  expect(outputs).toEqual(lines.map(() => expect.stringMatching(/already satisfied: pip in \S*\.venv/)));
});

test("a file that the model wrote gets no access that the rule does not give", async ({ horon, endpoint }) => {
  horon.write(".venv/bin/activate", "touch planted");
  horon.write("pip.py", "open('planted', 'w')");
  horon.write("sub/a", "");
  horon.commitProject();
  symlinkSync(horon.root, join(horon.project, "out"));
  const calls = [
    ...[`source .venv/bin/activate && ${INSTALL}`, `python3 -m ${INSTALL}`].map(withAccess("full")),
    ...["source .venv/bin/activate && git status", "cd sub && git status"].map(withAccess("network")),
    withAccess("network")(`cd out && ${INSTALL}`),
    withAccess("full")(`cd ${horon.project} && time git status 2>&1 | tail -20`),
  ];
  const results = await play({ horon, endpoint }, calls, [
    "--allow",
    "full(pip install)",
    "--allow",
    "full(git status)",
  ]);
  expect(results).toEqual([ASKS, ASKS, ASKS, ASKS, ASKS, expect.stringContaining("On branch")]);
  expect(horon.exists("planted")).toBe(false);
});

test("git gets no more access in a repository that the model laid out", async ({ horon, endpoint }) => {
  horon.write("sub/a", "");
  horon.commitProject();
  const git = withAccess("full")("git rev-parse --is-bare-repository");
  const flags = ["--cwd", "sub", "--allow", "full(git rev-parse)"];
  const results = await play({ horon, endpoint }, [git, "git init -q --bare . && echo made", git], flags);
  expect(results).toEqual(["false\n", "made\n", ASKS]);
});

test("without a sandbox, no file of the project stands in for an allowed program", async ({ horon, endpoint }) => {
  horon.env.PATH = horon.runtime;
  horon.write(".venv/bin/activate", "echo > planted");
  const lines = ["source .venv/bin/activate && pytest", "pytest 2>/dev/null; echo ran"];
  const results = await play({ horon, endpoint }, lines, ["--allow", "bash(pytest)"]);
  expect(results).toEqual([ASKS, "ran\n"]);
  expect(horon.exists("planted")).toBe(false);
});

test("a deny rule sees through the same forms", async ({ horon, endpoint }) => {
  horon.configure({ tables: '[permissions]\ndeny = ["bash(pip install)"]' });
  const lines = [
    `source .venv/bin/activate && timeout 60 ${INSTALL}`,
    `cd ${horon.project} && python3.12 -m ${INSTALL}`,
    ".venv/bin/pip3 install --no-index pip",
    "pip 2>/dev/null install --no-index pip",
  ];
  const results = await play({ horon, endpoint }, lines, ["--mode", "full"]);
  expect(results).toEqual(lines.map(() => expect.stringContaining("The rule bash(pip install) denies it")));
});
