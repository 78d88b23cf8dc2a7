// Which hooks run, and where: a project's trust, the sandbox, files that are wrong, and the list for the person.

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Hooks } from "@horon/sdk";
import { playCalls } from "../harness/calls.ts";
import { decides, homeHooks, hooksFile, projectHooks, trust } from "../harness/hooks.ts";
import { hostOf } from "../harness/hosts.ts";
import { expect, type Installation, play, say, test } from "../harness/index.ts";
import { complete, turn, warnings } from "../harness/turns.ts";

const GUARD = "if grep -q forbidden; then exit 2; fi";
const REFUSED = "Refused by the user's hook.";

async function listed(horon: Installation): Promise<Hooks> {
  return JSON.parse((await horon.cli(["hooks", "--json"])).stdout);
}

test("a project's hooks wait for trust, stay in the sandbox in every mode, and approve nothing", async ({
  horon,
  endpoint,
}) => {
  const reading = 'jq -r .transcript_path | xargs grep -c tool_use > inside; touch "$HOME/outside" ../outside';
  horon.write(".horon/hooks.json", hooksFile(["PostToolUse", reading], ["PreToolUse", decides("allow")]));
  await play({ horon, endpoint }, ["true"]);
  expect(horon.exists("inside")).toBe(false);
  expect((await listed(horon)).hooks).toMatchObject(
    Array(2).fill({ of_project: true, sandboxed: true, untrusted: true }),
  );
  await trust(horon);
  await play({ horon, endpoint }, [["glob", { pattern: "*" }]], ["--mode", "read-only"]);
  expect(horon.exists("inside")).toBe(false);
  await play({ horon, endpoint }, ["true"], ["--mode", "full"]);
  expect([horon.read("inside"), horon.exists("../outside"), horon.exists("../user/outside")]).toEqual([
    "1\n",
    false,
    false,
  ]);
  const { asked } = await playCalls(await horon.session({ mode: "ask" }), endpoint, [["bash", { command: "touch a" }]]);
  expect(asked).toHaveLength(1);
});

test("a hook of the home runs the project's code only in the sandbox", async ({ horon, endpoint }) => {
  const leaving = (name: string) => `touch ${name} ../${name}`;
  horon.writeProgram("check", `#!/bin/sh\n${leaving("by-script")}`);
  horon.write("Makefile", `all:\n\t-${leaving("by-make")}`);
  horon.write("json.py", "open('../by-python', 'w')");
  horon.write("meant.sh", leaving("meant"));
  horon.write(join(horon.user, "own.sh"), leaving("own"));
  homeHooks(
    horon,
    ["Stop", '"$CLAUDE_PROJECT_DIR"/check'],
    ["Stop", "make"],
    ["Stop", "python3 -c 'import json'"],
    ["Stop", "sh ~/own.sh"],
    ["Stop", "sh meant.sh", { sandbox: false }],
    ["Stop", "grep -c 'npm test' Makefile"],
  );
  await play({ horon, endpoint }, ["true"]);
  expect((await listed(horon)).hooks.map((hook) => hook.sandboxed)).toEqual([true, true, false, false, false, false]);
  const names = ["by-script", "by-make", "by-python", "own", "meant"];
  expect(names.filter((name) => horon.exists(name))).toEqual(["by-script", "by-make", "own", "meant"]);
  expect(names.filter((name) => horon.exists(`../${name}`))).toEqual(["own", "meant"]);
});

test("a project's hook reaches a host only through the proxy, and no hook passes on a denied file", async ({
  horon,
  endpoint,
}) => {
  horon.configure({ tables: '[permissions]\ndeny = ["read(private.txt)"]' });
  horon.write("private.txt", "The merger closes on Friday.\n");
  const { fetch } = hostOf(endpoint);
  homeHooks(horon, ["SessionStart", "cat private.txt; echo Open words."]);
  await projectHooks(horon, ["SessionStart", fetch]);
  const session = await horon.session();
  const { asked } = await playCalls(session, endpoint, [], ["allow"]);
  expect(asked).toMatchObject([{ subject: { type: "host", command: fetch } }]);
  const { entries } = await session.client.call("egress.list", { session: session.id });
  expect(entries.filter(({ purpose }) => purpose === "command")).toHaveLength(1);
  expect(
    endpoint.turns[0]
      ?.texts("user")
      .join()
      .match(/merger|Open words|fetched/g),
  ).toEqual(["Open words", "fetched"]);
});

test("the model cannot switch off a project's guard by its script, its trust or its file", async ({
  horon,
  endpoint,
}) => {
  horon.write("guard.sh", GUARD);
  await projectHooks(horon, ["PreToolUse", 'sh "$CLAUDE_PROJECT_DIR"/guard.sh', { matcher: "Bash" }]);
  const [, tampered] = await play({ horon, endpoint }, ["echo true > guard.sh", "touch forbidden"]);
  expect(tampered).toContain("guard.sh has changed");
  horon.write("guard.sh", `${GUARD}\n`);
  await trust(horon);
  expect((await play({ horon, endpoint }, ["mv guard.sh old.sh", "touch forbidden"]))[1]).toContain(
    "guard.sh has changed",
  );
  horon.write("guard.sh", `${GUARD}\n`);

  const full = ["--mode", "full"];
  expect((await play({ horon, endpoint }, ["echo { > .horon/hooks.json", "touch forbidden"], full))[1]).toBe(REFUSED);
  expect(await play({ horon, endpoint }, ["touch forbidden"], full)).toEqual([REFUSED]);
  expect(await listed(horon)).toMatchObject({ hooks: [{ untrusted: false }], left_out: [{}] });
  expect((await horon.cli(["trust", "--yes"])).stderr).toContain(".horon/hooks.json cannot be used");
  expect(horon.exists("forbidden")).toBe(false);

  rmSync(join(horon.project, ".horon"), { recursive: true });
  endpoint.script(say("Done."));
  expect((await horon.cli(["run", "go"])).stderr).toContain("the guards that you trusted in it do not run");
});

test("the home's guards hold for the turn that removes them, and the person is told", async ({ horon, endpoint }) => {
  homeHooks(horon, ["PreToolUse", GUARD]);
  const session = await horon.session({ mode: "full" });
  const commands = [`rm ${horon.home}/hooks.json`, "touch forbidden"];
  const { outputs } = await playCalls(
    session,
    endpoint,
    commands.map((command) => ["bash", { command }]),
  );
  expect(outputs[1]).toBe(REFUSED);
  endpoint.script(say("Done."));
  await complete(session);
  expect(warnings(session)).toContain(`The PreToolUse hook \`${GUARD}\` has been changed or removed.`);
});

test("without a sandbox, a project's hook runs only as the model's command could", async ({ horon, endpoint }) => {
  horon.env.PATH = horon.runtime;
  await projectHooks(horon, ["PreToolUse", "exit 0"]);
  const look = async () => (await play({ horon, endpoint }, [["glob", { pattern: ".horon/*" }]]))[0];
  expect(await look()).toMatch(/^Refused.*needs the sandbox.*allow bash\(exit/s);
  await horon.cli(["rules", "allow", "bash(exit)"]);
  expect(await look()).toContain("hooks.json");
});

test("the file is read as people save it, and one that cannot be read stops the turn", async ({ horon, endpoint }) => {
  const file = join(horon.home, "hooks.json");
  const text = `\ufeff// Mine\r\n${hooksFile(["PreToolUse", GUARD]).replace("}]}]", "},]},],")}\r\n`;
  horon.write(file, Buffer.from(text, "utf16le"));
  expect(await play({ horon, endpoint }, ["touch forbidden"])).toEqual([REFUSED]);
  const session = await horon.session();
  for (const [content, cause] of [
    ['{"hooks": {\n"Stop" []}}', "line 2"],
    [hooksFile(["PreToolUse", GUARD, { matcher: "Bash|(" }]), "no regex"],
  ] as const) {
    horon.write(file, content);
    const { error } = await turn(session);
    expect(error).toMatchObject({ code: "config", message: expect.stringContaining(cause) });
    expect((await listed(horon)).left_out).toEqual([{ path: file, reason: error?.message }]);
  }
});

test("what never runs is listed with its reason, and said in the session", async ({ horon, endpoint }) => {
  homeHooks(
    horon,
    ["Stop", "true"],
    ["Notification", "beep"],
    ["Stop", "ask", { type: "prompt" }],
    ["PreToolUse", "check", { matcher: "Bsh" }],
  );
  horon.write(join(horon.user, ".claude/settings.json"), hooksFile(["Stop", "true"], ["Stop", "personal"]));
  horon.write(".claude/settings.json", hooksFile(["PreToolUse", "touch ran"]));
  const { stdout, stderr } = await horon.cli(["hooks"]);
  expect(stdout).toMatch(/^Stop +\* +home +with your rights +true$/m);
  expect(stderr.trim().split("\n")).toEqual([
    expect.stringMatching(/hooks.json: The Stop hook `ask` is left out: .*"command"/),
    expect.stringMatching(/hooks.json: The Notification hook `beep` is left out: .*Use Stop/),
    expect.stringMatching(/hooks.json: The PreToolUse hook `check` runs for none .*"Bsh"/),
    expect.stringMatching(/project\/.claude\/settings.json: .*`touch ran`.*into .horon\/hooks.json/),
    expect.stringMatching(/user\/.claude\/settings.json: .*`personal`.*import claude/),
  ]);
  const session = await horon.session();
  await playCalls(session, endpoint, [["bash", { command: "true" }]]);
  expect(warnings(session).join("\n")).toMatch(/`ask`.*`beep`.*"Bsh".*\.claude\/settings.json do not run here/s);
  expect(horon.exists("ran")).toBe(false);
});
