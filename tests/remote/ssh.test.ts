// `stdio` and `--host`: what happens on which computer, through a real sshd.

import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { McpServer } from "@agentclientprotocol/sdk";
import type { SessionInfo } from "@horon/sdk";
import { PROTOCOL_VERSION } from "../../sdk/typescript/src/generated.ts";
import { Editor } from "../harness/editor.ts";
import { call, expect, KEY, say } from "../harness/index.ts";
import { findProgram, REMOTE_KEY } from "../harness/sshd.ts";
import { PNG } from "../harness/turns.ts";
import { test } from "./ssh-fixture.ts";

const request = (id: number, method: string, params = {}) =>
  `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;
const hello = (protocol = PROTOCOL_VERSION) => request(0, "hello", { protocol, client: "tests" });
const messages = (text: string) => text.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));

test("stdio starts the daemon, answers all of its input, and has the login shell's keys", async ({ horon }) => {
  horon.write(join(horon.user, ".profile"), "echo Welcome; export SCRIPTED_KEY=from-the-profile\n");
  const options = { env: { SHELL: "/bin/sh", SCRIPTED_KEY: undefined } };
  const unlaunched = await horon.cli(["stdio", "--no-launch"], options);
  expect(unlaunched).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("No daemon answers") });

  const input = `${hello()}\nnot json\n{"method":"daemon.info"}\n${request(1, "auth.status")}`;
  const { code, stdout } = await horon.cli(["stdio"], { ...options, input });
  expect(code).toBe(0);
  expect(messages(stdout)).toMatchObject([
    { id: 0, result: { pid: await horon.daemonPid() } },
    { id: null, error: { data: { code: "parse_error" } } },
    { id: 1, result: { profiles: [{ profile: "scripted", problem: null }] } },
  ]);

  const open = horon.start(["stdio"], { ...options, input: null });
  open.child.stdin.write(hello());
  await open.printed(/\n/);
  await horon.cli(["stop"]);
  expect(messages((await open.finished).stdout).at(-1).params).toEqual({ type: "stopping" });
});

test("a turn runs there with that computer's key, and no key or path of this one arrives", async ({
  horon,
  endpoint,
  sshd,
  there,
}) => {
  const { remote } = sshd;
  const wire = join(remote.root, "wire");
  sshd.installScript(`${findProgram("tee")} -a ${wire} | ${remote.binary} "$@"`);
  horon.write("shot.png", Buffer.from(PNG, "base64"));
  endpoint.key = REMOTE_KEY;
  endpoint.script(call("bash", { command: "env > seen; git --version" }), say("Done."));
  const args = ["run", "--cwd", remote.project, "--mode=full", "--image=shot.png", "Look"];
  const ran = await there(args, { input: "piped here", env: { LOCAL_ONLY: "local-only-value" } });
  expect(ran).toMatchObject({ code: 0, stdout: "Done.\n" });
  expect(JSON.stringify(endpoint.turns[0]?.body)).toMatch(/Look\\n\\npiped here.*data:image\/png/);
  expect(endpoint.turns[1]?.results[0]).toContain("git version");
  expect(remote.read("seen")).toContain(`HOME=${remote.user}`);
  expect(remote.read(wire)).toContain("session.prompt");
  for (const local of [KEY, "local-only-value", horon.project, horon.binary])
    expect(remote.read(wire)).not.toContain(local);
  expect(sshd.connections).toBe(1);
  expect(await horon.daemonPid()).toBeUndefined();

  const [{ id }] = JSON.parse((await there(["sessions", "list", "--json"])).stdout);
  expect((await there(["egress", "list", id])).stdout).toContain("127.0.0.1");
  expect(await there(["undo", id])).toMatchObject({ code: 0 });
  expect(remote.exists("seen")).toBe(false);
});

test("folders are that computer's, and start at the home there", async ({ horon, sshd, there }) => {
  const { remote } = sshd;
  const [app, lib] = [join(remote.user, "app"), join(remote.user, "lib")];
  for (const folder of [app, lib]) mkdirSync(folder);
  const spawn = async (args: string[], env = {}): Promise<SessionInfo & { stderr: string }> => {
    const { stdout, stderr } = await there(["spawn", "--json", ...args], { env });
    return { ...JSON.parse(stdout), stderr };
  };
  expect(await spawn([])).toMatchObject({ cwd: remote.user, stderr: expect.stringContaining("your home on box") });
  expect(await spawn(["--cwd=app", "--add-dir=~/lib:ro"])).toMatchObject({
    cwd: app,
    settings: { folders: [{ path: lib, read_only: true }] },
    stderr: "",
  });
  // This is what a shell makes of an unquoted ~/app.
  const HOME = join(horon.root, "only-here");
  expect((await spawn(["--cwd", `${HOME}/app`], { HOME })).cwd).toBe(app);
  expect((await there(["usage", "--project=app"])).stdout).toContain(`in ${app}`);
  expect(await there(["spawn", "--cwd=gone"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${remote.user}/gone`),
  });
});

test("the daemon's own commands and the doctor act there", async ({ horon, sshd, there }) => {
  const { remote } = sshd;
  expect(await there(["status"])).toMatchObject({ code: 1, stderr: expect.stringContaining("No daemon is running") });
  const checks = JSON.parse((await there(["doctor", "--json"])).stdout);
  expect(checks).toContainEqual(expect.objectContaining({ name: "home", status: "ok", detail: remote.home }));
  expect(checks).toContainEqual(expect.objectContaining({ name: "key", status: "ok" }));
  const { pid } = JSON.parse((await there(["status", "--json"])).stdout);
  expect(await remote.daemonPid()).toBe(pid);
  expect((await there(["reload"])).stdout).toBe("The daemon has reloaded.\n");
  expect(await remote.daemonPid()).not.toBe(pid);
  expect((await there(["stop"])).stdout).toBe("The daemon has stopped.\n");
  expect(await there(["serve"])).toMatchObject({ code: 2, stderr: expect.stringContaining("Leave out --host") });
  expect([await remote.daemonPid(), await horon.daemonPid()]).toEqual([undefined, undefined]);
});

test("auth set takes only a key that it is given", async ({ endpoint, there }) => {
  expect(await there(["auth", "set", "scripted"])).toMatchObject({ code: 1, stderr: expect.stringMatching(/key/i) });
  expect([...endpoint.turns, ...endpoint.side, ...endpoint.other]).toEqual([]);
});

test("advice from there names the host, and this computer's ssh-agent is not forwarded", async ({
  horon,
  endpoint,
  sshd,
  there,
}) => {
  const agent = join(horon.runtime, "agent");
  await horon.spawn("ssh-agent", ["-D", "-a", agent]).printed(/SSH_AUTH_SOCK/);
  sshd.configureClient("ForwardAgent yes", `IdentityAgent ${agent}`);
  const seen = join(sshd.remote.root, "seen");
  sshd.installScript(`echo "$SSH_AUTH_SOCK" > ${seen}; exec ${sshd.remote.binary} "$@"`);
  endpoint.key = "another-key";
  expect((await there(["run", "Go"])).stderr).toContain("`horon-agent --host box auth set scripted`");
  expect(sshd.remote.read(seen)).toBe("\n");
  const byHand = horon.spawn(horon.env.HORON_SSH ?? "", [sshd.host, "echo $SSH_AUTH_SOCK"]);
  expect((await byHand.finished).stdout).toContain("agent");
});

test("an editor works there, and its MCP servers stay here", async ({ horon, endpoint, sshd }) => {
  const editor = await Editor.start(horon, {}, ["--host", sshd.host]);
  const mcpServers: McpServer[] = [
    { name: "own", command: findProgram("touch"), args: [join(horon.root, "ran")], env: [] },
  ];
  const { sessionId } = await editor.agent.request("session/new", { cwd: sshd.remote.project, mcpServers });
  endpoint.script(call("write", { path: "new.txt", content: "new" }), say("Done."));
  await editor.prompt(sessionId, "Go");
  expect([sshd.remote.exists("new.txt"), horon.exists("../ran")]).toEqual([true, false]);
  expect(editor.program.stderr).toContain("MCP servers are left out");
});

test.for([
  ["bash", ".bashrc", ".bash_profile", "export SCRIPTED_KEY=its-key PATH=$HOME/odd:$PATH"],
  ["zsh", ".zshenv", ".zshrc", "export SCRIPTED_KEY=its-key PATH=$HOME/odd:$PATH"],
  ["tcsh", ".cshrc", ".login", "setenv SCRIPTED_KEY its-key; set path = (~/odd $path)"],
  [
    "fish",
    ".config/fish/config.fish",
    ".config/fish/conf.d/login.fish",
    "status is-login; and set -x SCRIPTED_KEY its-key; and set -x PATH ~/odd $PATH",
  ],
] as const)(
  "under a noisy %s, Horon is found on the login path",
  async ([shell, always, atLogin, lines], { sshd, there }) => {
    const { remote } = sshd;
    rmSync(join(remote.user, ".profile"));
    remote.write(
      join(remote.user, always),
      "/usr/bin/printf 'Hello\\n{\"a\":1}\\n\\377 no line end'; sh -c 'echo Oops >&2'\n",
    );
    remote.write(join(remote.user, atLogin), `${lines}\n`);
    // Without this folder, fish starts a program that reads all manuals.
    mkdirSync(join(remote.user, ".local/share/fish/generated_completions"), { recursive: true });
    sshd.setShell(findProgram(shell));
    sshd.install("odd");
    const { stdout, stderr } = await there(["auth", "status", "--json"]);
    expect(JSON.parse(stdout || "null"), stderr).toMatchObject([{ profile: "scripted", problem: null }]);
  },
);

test("a login shell that fails is reported, and the work goes on", async ({ sshd, there }) => {
  sshd.remote.write(join(sshd.remote.user, ".profile"), "exit 1\n");
  const stderr = expect.stringContaining("without the login shell's environment");
  expect(await there(["sessions", "list"])).toMatchObject({ code: 0, stderr });
});

test("a missing or older Horon is named as such", async ({ sshd, there }) => {
  const input = `${hello(PROTOCOL_VERSION + 1)}${hello()}${request(1, "later.method")}`;
  const [newer, , lacking] = messages((await there(["stdio"], { input })).stdout);
  expect(newer.error).toMatchObject({ data: { code: "unsupported_protocol" } });
  expect(newer.error.message).toMatch(/^Horon on box is too old.*needs protocol.*Update it there\.$/);
  expect(lacking.error.message).toMatch(/^Horon on box is too old.*later\.method/);

  // A release from before `stdio` refuses it as this one refuses any command that it lacks.
  sshd.installScript(`${sshd.remote.binary} later 2>&1 | sed s/later/$1/ >&2; exit 2`);
  expect((await there(["status"])).stderr).toBe(
    "horon-agent: Horon on box is too old to be reached over SSH. Update it there.\n",
  );
  sshd.uninstall();
  expect(await there(["status"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Horon is not installed on box"),
  });
});

test("a failure of ssh is explained, in its own words too, after one attempt", async ({ horon, sshd, there }) => {
  const failure = async (env = {}) => {
    const { code, stderr } = await there(["sessions", "list"], { env });
    expect(code).toBe(1);
    return stderr;
  };
  sshd.refuseKey();
  expect(await failure()).toMatch(/box refused the sign-in.*\n.*Permission denied \(publickey\)/);
  horon.write(sshd.clientFile("known_hosts"), "");
  expect(await failure()).toMatch(/does not trust the host key of box.*\nHost key verification failed/);
  sshd.down();
  expect(await failure()).toMatch(/Cannot reach box.*\n.*Connection (closed|reset)/);
  expect(await failure({ HORON_SSH: undefined, PATH: horon.project })).toMatch(/Cannot run ssh: .*Install OpenSSH/);
  for (const name of ["-V", "box; true", "me@-box", ""]) {
    const { code, stderr } = await horon.cli([`--host=${name}`, "status"]);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("is not a host") });
  }
  expect(sshd.connections).toBe(3);
});
