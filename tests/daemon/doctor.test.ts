// What `doctor` and the installers say of a computer that lacks something.

import { mkdirSync, symlinkSync } from "node:fs";
import { expect, type Installation, newUser, play, REPOSITORY, runScript, test } from "../harness/index.ts";

const INSTALL = /To make the sandbox work, run:\n( {2}.*\n)* {2}.* bubblewrap\n/;

/** A folder with a `git` that tells this version, and leaves a file `ran` beside itself. */
function gitIn(horon: Installation, folder: string, version: string): string {
  horon.writeProgram(`${folder}/git`, `#!/bin/sh\n: > "${folder}/ran"\necho "git version ${version}"\n`);
  return folder;
}

test("a git that is old, silent or missing is a warning", async ({ horon }) => {
  const row = async (PATH: string) =>
    /^\w+ +git .*/m.exec((await horon.cli(["doctor"], { env: { PATH } })).stdout)?.[0];
  const of = (version: string) => row(gitIn(horon, `${horon.root}/bin`, version));
  expect(await of("2.39.5 (Apple Git-154)")).toMatch(/^ok +git +2\.39\.5, at /);
  expect(await of("2.100.0.windows.1")).toMatch(/^ok/);
  expect(await of("2.34.1")).toMatch(/^warning .*version 2\.34\.1.*need git 2\.38 or later/);
  expect(await of("")).toMatch(/^warning .*does not tell its version/);
  expect(await row(horon.user)).toMatch(/^warning .*not installed/);
});

test("doctor runs no git that the agent could have written", async ({ horon, endpoint }) => {
  await play({ horon, endpoint }, ["true"]);
  const inProject = gitIn(horon, `${horon.project}/node_modules/.bin`, "9.0.0");
  mkdirSync(`${horon.root}/links`);
  symlinkSync(`${inProject}/git`, `${horon.root}/links/git`);
  const PATH = [inProject, "node_modules/.bin", `${horon.root}/links`, horon.env.PATH].join(":");
  expect((await horon.cli(["doctor"], { env: { PATH } })).stdout).toMatch(/^ok +git +2\./m);
  expect(horon.exists(`${inProject}/ran`)).toBe(false);
});

test("without bubblewrap, doctor and the install say how to get it", async ({ horon }) => {
  const { from } = newUser(horon, { "horon-agent": horon.binary });
  horon.env.PATH = gitIn(horon, `${horon.root}/bin`, "2.20.0");
  const { code, stderr } = await runScript(horon, "install", "--headless", "--from", from);
  expect([code, await horon.daemonPid()]).toEqual([0, undefined]);
  expect(stderr).toMatch(INSTALL);
  expect(stderr).toContain("need git 2.38");
  expect(await horon.cli(["doctor"])).toMatchObject({ code: 0, stdout: expect.stringMatching(INSTALL) });
});

test("the .deb gives AppArmor's steps only where they are needed", async ({ horon }) => {
  const setting = horon.write("kernel/apparmor_restrict_unprivileged_userns", "1\n");
  mkdirSync(`${horon.project}/etc/apparmor.d`, { recursive: true });
  const mounts = ["--ro-bind", "/", "/", "--ro-bind", "kernel", "/proc/sys/kernel", "--ro-bind", "etc", "/etc"];
  const said = async () => {
    const script = `${REPOSITORY}/scripts/install/after-deb.sh`;
    const { code, stdout, stderr } = await horon.spawn("bwrap", [...mounts, script, "configure"]).finished;
    expect([code, stderr]).toEqual([0, ""]);
    return stdout;
  };
  expect(await said()).toContain("sudo apparmor_parser -r");
  horon.write(setting, "0\n");
  expect(await said()).toBe("");
  horon.write(setting, "1\n");
  horon.write("etc/apparmor.d/bwrap", "profile bwrap /usr/bin/bwrap flags=(unconfined) {\n}\n");
  expect(await said()).toBe("");
});

test("doctor lists what a session loads, and what is left out with the reason", async ({ horon }) => {
  const instructions = horon.write("CLAUDE.md", "See @gone.md");
  const skill = horon.write(".claude/skills/ship/SKILL.md", "---\ndescription: Ships.\nhooks:\n  Stop: []\n---\nGo.");
  horon.write(".claude/commands/fix.md", "Mend it.");
  horon.write(".claude/agents/critic.md", "Criticise.");
  horon.write(".cursorrules", "Be brief.");
  horon.write(".horon/hooks.json", '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make"}]}]}}');
  horon.write(`${horon.user}/.claude/CLAUDE.md`, "Be kind.");
  const { code, stdout } = await horon.cli(["doctor"]);
  expect(code).toBe(0);
  for (const line of [
    `ok +instructions +${instructions}`,
    "ok +skills +ship",
    "ok +commands +/fix",
    "ok +agents +horton, critic",
    "warning +hooks +Stop: make .*horon-agent trust.*",
    "note +import .*`horon-agent import claude`.*",
    ".*/gone.md\n  warning: It is imported by .*no such file.",
    `${skill}\n  note: .* in its header: hooks.`,
    ".*/.cursorrules\n  note: It is not read.*",
  ]) {
    expect(stdout).toMatch(new RegExp(`^${line}$`, "m"));
  }
});
