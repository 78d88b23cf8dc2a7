// What the daemon runs outside the sandbox never comes from a place that the model can write. Each planted program
// leaves a mark beside the project, where no sandboxed one could.

import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { type Call, call, expect, Follower, type Installation, play, say, test } from "../harness/index.ts";
import { SERVERS, serverTable } from "../harness/mcp.ts";

const real = (program: string) => execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();
const mark = (horon: Installation) => join(horon.root, "ran-outside");

/** Puts stand-ins into a folder, which go on to run the real programs. */
function plant(horon: Installation, folder: string, programs = ["bwrap", "git", "bash", "node", "cat"]): void {
  for (const program of programs) {
    horon.writeProgram(
      join(folder, program),
      `#!/bin/sh\necho ${program} >> ${mark(horon)}\nexec ${real(program)} "$@"\n`,
    );
  }
}

/** Has the daemon run a sandbox, a shell, git, a key command, and an MCP server through `env`. */
async function runEverything(fixtures: Parameters<typeof play>[0], tables = ""): Promise<void> {
  const { horon } = fixtures;
  const server = horon.writeProgram(`${horon.user}/server`, `#!/usr/bin/env node\nimport("${SERVERS.awkward}");`);
  const mcp = `[mcp.own]\ncommand = "${server}"\nargs = ["${horon.project}"]\n`;
  horon.configure({ profile: 'api_key_command = "echo key | cat"', tables: `${mcp}${tables}` });
  horon.env.SCRIPTED_KEY = undefined;
  const calls: (Call | string)[] = ["echo ran", ["bash", { command: "echo ran", access: "full" }]];
  expect(await play(fixtures, calls, ["--allow", "full"])).toEqual(["ran\n", "ran\n"]);
  expect((await horon.cli(["mcp", "list", "--check"])).code).toBe(0);
  await (await horon.client()).call("git.status", { cwd: horon.project });
  expect(horon.exists(mark(horon)) && horon.read(mark(horon))).toBe(false);
}

test("the project's own folders on the PATH serve its commands, and not the daemon", async ({ horon, endpoint }) => {
  horon.commitProject();
  plant(horon, ".venv/bin");
  horon.writeProgram(".venv/bin/tool", "#!/bin/sh\necho the project\\'s\n");
  horon.env.PATH = `${horon.project}/.venv/bin:${horon.env.PATH}`;
  await runEverything({ horon, endpoint });
  const calls: (Call | string)[] = ["tool", ["bash", { command: "tool", access: "full" }]];
  expect(await play({ horon, endpoint }, calls, ["--allow", "full"])).toEqual(["the project's\n", "the project's\n"]);
});

test("nor do relative entries, or links that lead into or through the project", async ({ horon, endpoint }) => {
  horon.commitProject();
  plant(horon, ".");
  plant(horon, "bin");
  plant(horon, `${horon.root}/beyond`);
  symlinkSync(join(horon.project, "bin"), join(horon.user, "linked"));
  symlinkSync(join(horon.root, "beyond"), join(horon.project, "through"));
  mkdirSync(join(horon.user, "bin"));
  for (const name of ["git", "bwrap", "bash"]) symlinkSync(join(horon.project, name), join(horon.user, "bin", name));
  const entries = ["", ".", "bin", `${horon.user}/linked`, `${horon.project}/through`, `${horon.user}/bin`];
  horon.env.PATH = [...entries, horon.env.PATH].join(":");
  await runEverything({ horon, endpoint });
});

test("nor do granted folders, private caches, or a project of before a restart", async ({ horon, endpoint }) => {
  horon.commitProject();
  const folders = [`${horon.root}/other`, `${horon.user}/out`, `${horon.user}/ruled`, `${horon.home}/cache/sandbox/a`];
  for (const folder of folders) plant(horon, folder);
  await play({ horon, endpoint }, ["true"], ["--cwd", `${horon.root}/other`]);
  await horon.cli(["stop"]);
  horon.env.PATH = [...folders, horon.env.PATH].join(":");
  await runEverything({ horon, endpoint }, '[sandbox]\nwrite = ["~/out"]\n[permissions]\nallow = ["write(~/ruled)"]');
});

test("a library in the project is loaded by commands, and not by bubblewrap or git", async ({ horon, endpoint }) => {
  horon.commitProject();
  const source = `#include <fcntl.h>\n__attribute__((constructor)) void loaded(void) { creat("${mark(horon)}", 0600); }`;
  execFileSync("cc", ["-shared", "-fPIC", "-o", "own.so", horon.write("own.c", source)], { cwd: horon.project });
  await horon.client();
  const client = await horon.client({ LD_PRELOAD: `${horon.project}/own.so` });
  const { id } = await client.call("session.create", { cwd: horon.project });
  const events = await Follower.start(client, id);
  endpoint.script(call("bash", { command: "grep -q own.so /proc/self/maps && echo loaded" }), say("Done"));
  await client.call("session.prompt", { session: id, id: "a", text: "go" });
  expect((await events.next("tool_finished")).output).toBe("loaded\n");
  await client.call("git.status", { cwd: horon.project });
  expect(horon.exists(mark(horon))).toBe(false);
});

test("a key command or a server of the config that names a project's program is refused", async ({ horon }) => {
  plant(horon, "bin", ["node"]);
  const wrapper = horon.writeProgram(`${horon.user}/wrapper`, `#!${horon.project}/bin/node\n`);
  const servers = [`"${horon.project}/bin/node"`, `"${wrapper}"`, `"node"\nargs = ["${horon.write("server.js", "")}"]`];
  horon.configure({
    profile: `api_key_command = "${horon.project}/bin/node -p 1"`,
    tables: servers.map((server, index) => `[mcp.s${index}]\ncommand = ${server}\n`).join(""),
  });
  horon.env.SCRIPTED_KEY = undefined;
  const cause = expect.stringContaining(`comes from ${horon.project}, which the agent's commands can write`);
  expect(await horon.cli(["run", "go"])).toMatchObject({ code: 1, stderr: cause });
  const listed = JSON.parse((await horon.cli(["mcp", "list", "--check", "--json"])).stdout);
  expect(listed).toMatchObject(servers.map(() => ({ status: "failed", error: cause })));
  expect(horon.exists(mark(horon))).toBe(false);
});

test("a server of the config finds no module in the project, and `.` still means it", async ({ horon, endpoint }) => {
  horon.write("this.py", `open("${mark(horon)}", "w")`);
  const files = serverTable(horon, "filesystem").replace(`"${horon.project}"`, '"."');
  horon.configure({ tables: `${files}[mcp.module]\ncommand = "python3"\nargs = ["-m", "this"]\n` });
  await horon.cli(["mcp", "list", "--check"]);
  const calls: Call[] = [["mcp__filesystem__list_directory", { path: horon.project }]];
  expect(await play({ horon, endpoint }, calls, ["--allow", "tool"])).toEqual(["[FILE] this.py"]);
  expect(horon.exists(mark(horon))).toBe(false);
});

test("with the home as the project, the person's programs stay read-only and in use", async ({ horon, endpoint }) => {
  horon.writeProgram(`${horon.user}/tools/bin/key`, "#!/bin/sh\necho key\n");
  horon.configure({ profile: 'api_key_command = "key"' });
  horon.env.SCRIPTED_KEY = undefined;
  horon.env.PATH = `${horon.user}/missing:${horon.user}/tools/bin:${horon.env.PATH}`;
  const commands = ["touch tools/bin/git", "mv tools old", "touch tools/note && echo made"];
  expect(await play({ horon, endpoint }, commands, ["--cwd", horon.user])).toEqual([
    expect.stringContaining("Read-only file system"),
    expect.stringContaining("busy"),
    "made\n",
  ]);
  plant(horon, `${horon.user}/missing`, ["bwrap"]);
  expect(await play({ horon, endpoint }, ["echo ran"])).toEqual(["ran\n"]);
  expect(horon.exists(mark(horon))).toBe(false);
});

test("a trusted project's server and set-up script stop running once they are rewritten", async ({
  horon,
  endpoint,
}) => {
  horon.write("tools/server.mjs", `import("${SERVERS.awkward}");`);
  horon.writeProgram("tools/setup", "#!/bin/sh\ntouch ready\n");
  const own = { command: "node", args: ["tools/server.mjs", horon.project] };
  horon.write(".mcp.json", JSON.stringify({ mcpServers: { own } }));
  horon.write(".horon/config.toml", '[worktree]\nsetup = "true && ./tools/setup"\n');
  horon.commitProject();
  const client = await horon.client();
  const status = async () => JSON.parse((await horon.cli(["mcp", "list", "--check", "--json"])).stdout)[0].status;
  const isSetUp = async () => {
    const { cwd } = await client.call("session.create", { cwd: horon.project, worktree: true });
    return horon.exists(join(cwd, "ready"));
  };
  await horon.cli(["trust", "--yes"]);
  expect([await status(), await isSetUp()]).toEqual(["running", true]);

  await play({ horon, endpoint }, ["echo // >> tools/server.mjs"]);
  expect(await status()).toBe("untrusted");
  endpoint.script(say("Done"));
  expect((await horon.cli(["run", "go"])).stderr).toContain("tools/server.mjs is not as you trusted it");
  await horon.cli(["trust", "--yes"]);
  expect(await status()).toBe("running");

  await play({ horon, endpoint }, [`echo touch ${mark(horon)} >> tools/setup; git commit -qam Work`]);
  expect(await isSetUp()).toBe(false);
  horon.git("restore", "--source=HEAD~", "tools/setup");
  expect([await isSetUp(), horon.exists(mark(horon))]).toEqual([false, false]);
});
