// What a confined command can and cannot do. Every server and socket here is the test's own.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { type Call, call, expect, type Installation, json, play, say, test, until } from "../harness/index.ts";

const NETWORK = ["--allow", "network"];
const networked = (command: string): Call => ["bash", { command, access: "network" }];
const connect = (address: string) =>
  `node -e 'net.connect(${JSON.stringify(address)}).on("connect", () => process.exit(console.log("reached"))).on("error", (e) => console.log(e.code))'`;

function writeCrate(horon: Installation) {
  horon.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  horon.write("Cargo.toml", '[package]\nname = "small"\nversion = "0.1.0"\nedition = "2021"\n');
  horon.write("src/lib.rs", "#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n");
  horon.write(".gitignore", "target\n__pycache__\n");
}

test("everyday work runs without a question", async ({ horon, endpoint }) => {
  writeCrate(horon);
  horon.write("package.json", '{ "scripts": { "test": "node --test" } }');
  horon.write("a.test.js", 'require("node:test")("adds", () => require("node:assert").equal(1 + 1, 2));');
  // The `pytest` on the path may be pyenv's, which is not in this person's home.
  horon.env.PYENV_ROOT = process.env.PYENV_ROOT ?? join(homedir(), ".pyenv");
  horon.write("test_a.py", "def test_adds(tmp_path):\n    assert tmp_path.is_dir()\n");
  horon.commitProject();
  const commands = ["cargo test", "npm test", "pytest -q", "git add -A && git commit -m Work && git switch -c topic"];
  const results = await play({ horon, endpoint }, commands);
  expect(results).toEqual([/1 passed/, /pass 1/, /1 passed/, /Work/].map((text) => expect.stringMatching(text)));
  expect(results.join()).not.toContain("Exit code");
  expect(horon.git("log", "-1", "--format=%an %s %D")).toContain("Test Work HEAD -> topic");
});

test("so it does in a worktree, whose shared hooks and pointers stay shut", async ({ horon, endpoint }) => {
  writeCrate(horon);
  horon.commitProject();
  const tree = join(horon.root, "tree");
  horon.git("worktree", "add", "-b", "side", tree);
  const git = join(horon.project, ".git");
  const shut = [".git", `${git}/hooks/x`, `${git}/worktrees/tree/commondir`, `${horon.project}/x`];
  const [tested, committed, written] = await play(
    { horon, endpoint },
    ["cargo test", "git add -A && git commit -m Side", `for f in ${shut.join(" ")}; do echo >> $f && echo open; done`],
    ["--cwd", tree],
  );
  expect([tested, committed]).toEqual([expect.stringContaining("1 passed"), expect.stringContaining("Side")]);
  expect(horon.git("log", "-1", "--format=%s", "side")).toBe("Side\n");
  expect(written).not.toContain("open");
});

test("git's hooks and config, .horon and the name .git cannot be changed", async ({ horon, endpoint }) => {
  horon.write(".horon/config.toml", "");
  horon.commitProject();
  const config = horon.read(".git/config");
  const tries = [
    "touch .git/hooks/pre-commit",
    "rm .git/config",
    "mv .git/hooks .git/old",
    "mv .git other",
    "mkdir -p .horon && touch .horon/config.toml",
  ];
  const results = await play({ horon, endpoint }, [
    ...tries,
    "git config core.fsmonitor x",
    "echo /elsewhere > .git/commondir",
  ]);
  expect(results.at(-2)).toMatch(/^\[Not kept in .git\/config: core.fsmonitor.*access="full"/);
  for (const result of results.slice(0, -2)) expect(result).toMatch(/Exit code[\s\S]*access="full"/);
  expect(horon.read(".git/config")).toBe(config);
  expect([readdirSync(horon.project), horon.exists(".git/commondir")]).toEqual([[".git", ".horon"], false]);
});

test("nothing of Horon's is in git's way, and a .horon that a command makes does nothing", async ({
  horon,
  endpoint,
}) => {
  horon.commitProject();
  const lines = ["git stash -uq", "git stash -aq", "git clean -fdq", "git clean -fdxq"].map(
    (line) => `touch a; ${line}`,
  );
  const results = await play({ horon, endpoint }, [
    ...lines.map((line) => `${line} && ls -A`),
    `mkdir .horon && printf '[permissions]\\nallow = ["full"]' > .horon/config.toml`,
    ["bash", { command: "true", access: "full" }],
  ]);
  expect(results).toEqual([...lines.map(() => ".git\n"), "(no output)", expect.stringMatching(/^Refused/)]);
});

test("outside a repository none can be made, and no placeholder is left", async ({ horon, endpoint }) => {
  const [result] = await play({ horon, endpoint }, ["touch made; git init"]);
  expect(result).toContain("Exit code");
  expect(readdirSync(horon.project)).toEqual(["made"]);
});

test("keys, Horon's home and other files are out of sight, even from a project at home", async ({
  horon,
  endpoint,
}) => {
  const files = [`${horon.user}/.ssh/id`, `${horon.user}/.npmrc`, `${horon.home}/note`, `${horon.root}/other/note`];
  for (const file of files) horon.write(file, "_auth=private words");
  horon.write(`${horon.home}/skills/a/SKILL.md`, "a skill");
  symlinkSync(join(horon.user, ".ssh"), join(horon.project, "keys"));
  const command = `cat ${files.join(" ")} keys/id ${horon.home}/skills/a/SKILL.md`;
  for (const cwd of [horon.project, horon.user]) {
    const calls: (Call | string)[] = [command, networked(command), ["grep", { pattern: "private w" }]];
    const results = await play({ horon, endpoint }, calls, ["--cwd", cwd, ...NETWORK]);
    expect(results.join()).not.toContain("private words");
    expect(results[0]).toContain("a skill");
  }
});

test("the network needs asking, and no socket of the user's comes with it", async ({ horon, endpoint }) => {
  const sockets = [join(horon.runtime, "own.sock"), join(horon.user, "own.sock"), `\0horon-test-${process.pid}`];
  const servers = sockets.map((path) => createServer((socket) => socket.destroy()).listen(path));
  await Promise.all(servers.map((server) => once(server, "listening")));
  await horon.client();
  const { api_socket } = JSON.parse((await horon.cli(["status", "--json"])).stdout);
  endpoint.pages.set("/page", json("from the server"));
  const get = `node -e 'fetch("${endpoint.origin}/page").then((r) => r.text()).then(console.log)'`;
  const [confined, refused] = await play({ horon, endpoint }, [get, networked(get)]);
  expect([confined, refused]).toEqual([expect.stringContaining('access="network"'), expect.stringMatching(/^Refused/)]);
  expect(endpoint.other.map(({ path }) => path)).not.toContain("/page");

  const all = [...sockets, api_socket].map(connect);
  expect((await play({ horon, endpoint }, all)).join()).not.toContain("reached");
  const [fetched, ...reached] = await play({ horon, endpoint }, [get, ...all].map(networked), NETWORK);
  expect(fetched).toContain("from the server");
  // Only Landlock, from Linux 6.12 on, can keep a socket without a path from a process that shares the network.
  const abstract = hasScopedLandlock() ? "EPERM\n" : "reached\n";
  expect(reached.map((result) => result.split("[")[0])).toEqual(["ENOENT\n", "ENOENT\n", abstract, "ENOENT\n"]);
  for (const server of servers) server.close();
});

function hasScopedLandlock(): boolean {
  const version = "import ctypes; print(ctypes.CDLL(None).syscall(444, None, ctypes.c_size_t(0), 1))";
  return Number(execFileSync("python3", ["-c", version], { encoding: "utf8" })) >= 6;
}

test("with network access, npm install and a dev server each need one approval", async ({ horon, endpoint }) => {
  horon.write(`${horon.root}/pad/package/package.json`, '{ "name": "pad", "version": "1.0.0" }');
  horon.write(`${horon.root}/pad/package/index.js`, 'module.exports = "padded";');
  const tarball = execFileSync("tar", ["-cz", "package"], { cwd: `${horon.root}/pad` });
  const version = { name: "pad", version: "1.0.0", dist: { tarball: `${endpoint.origin}/pad.tgz` } };
  endpoint.pages.set("/pad", json({ name: "pad", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }));
  endpoint.pages.set("/pad.tgz", { parts: [tarball] });
  horon.write(`${horon.user}/.npmrc`, `registry=${endpoint.origin}/\naudit=false\nupdate-notifier=false\n`);
  horon.write("package.json", '{ "scripts": { "dev": "node server.js" } }');
  horon.write(
    "server.js",
    `const server = require("http").createServer((_, out) => out.end(require("pad")));
     server.listen(0, "127.0.0.1", () => console.log("port", server.address().port));`,
  );
  const { id, client, events, prompt } = await horon.session();
  const again = "rm -r node_modules && npm ci --offline";
  endpoint.script(call(...networked("npm install pad")), call(...networked("npm install 2>&1 | tail -3")));
  endpoint.script(call("bash", { command: again }));
  endpoint.script(call("bash", { command: "npm run dev", access: "network", background: true }), say("Done"));
  await prompt("go");
  for (const rule of ["network(npm install)", "network(npm run dev)"]) {
    const { approval } = await events.next("approval_requested");
    expect(approval.rules).toEqual([rule]);
    await client.call("approval.answer", { session: id, approval: approval.id, decision: "always" });
  }
  await events.next("turn_ended");
  expect(events.all("tool_finished").filter(({ status }) => status !== "ok")).toEqual([]);
  const output = async () => (await client.call("job.list", { session: id })).jobs[0]?.output ?? "";
  const [, port] = await until("the server", async () => /port (\d+)\n/.exec(await output()));
  expect(await (await fetch(`http://127.0.0.1:${port}`)).text()).toBe("padded");
  expect(horon.exists(`${horon.user}/.npm`)).toBe(false);
});

test("file tools and commands share the session's own /tmp", async ({ horon, endpoint }) => {
  const path = `/tmp/${basename(horon.root)}`;
  horon.write(`${horon.user}/note`, "private words");
  const calls: (Call | string)[] = [
    `echo made > ${path}; ln -s ~/note ${path}-link`,
    ["read", { path }],
    ["read", { path: `${path}-link` }],
    ["write", { path: `${path}-new/script`, content: "echo written" }],
    `sh ${path}-new/script`,
  ];
  const [, made, linked, , ran] = await play({ horon, endpoint }, calls);
  expect([ran?.trim(), horon.exists(`${path}-new`)]).toEqual(["written", false]);
  expect([made, linked]).toEqual([expect.stringContaining("made"), expect.stringMatching(/^Refused to read .*note/)]);
  expect(horon.exists(path)).toBe(false);
});

test("the config can open more folders, and deny rules shut some in the project", async ({ horon, endpoint }) => {
  horon.write(`${horon.user}/lent/a`, "lent");
  mkdirSync(join(horon.user, "out"));
  horon.write("vault/a", "locked away");
  horon.write("frozen/a", "frozen");
  const deny = 'deny = ["read(vault)", "write(frozen)"]';
  horon.configure({ tables: `[sandbox]\nread = ["~/lent"]\nwrite = ["~/out"]\n[permissions]\n${deny}` });
  const results = await play({ horon, endpoint }, [
    "cat ~/lent/a > ~/out/a; cat vault/a; echo x > frozen/a; echo x > ~/lent/a",
    ["read", { path: "~/lent/a" }],
    ["read", { path: "vault/a" }],
    ["grep", { pattern: "locked" }],
  ]);
  expect(results.slice(1, 3)).toEqual([expect.stringContaining("lent"), expect.stringContaining("read(vault) denies")]);
  expect(results.join()).not.toContain("locked away");
  expect([`${horon.user}/out/a`, "frozen/a", `${horon.user}/lent/a`].map((file) => horon.read(file))).toEqual([
    "lent",
    "frozen",
    "lent",
  ]);
});

test("the sandbox holds for an ordinary user", async ({ horon, endpoint }) => {
  horon.commitProject();
  const binary = join(horon.root, "horon-agent");
  copyFileSync(horon.binary, binary);
  const isRoot = process.getuid?.() === 0;
  if (isRoot) execFileSync("chown", ["-R", "65534:65534", horon.root]);
  const [program = "", ...args] = [
    ...(isRoot ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : []),
    binary,
  ];
  const command =
    "id -u; touch a; git add a; git commit -qm Mine; touch .git/hooks/x ../x; grep CapEff /proc/self/status";
  endpoint.script(call("bash", { command }), say("Done"));
  const ran = await horon.spawn(program, [...args, "run", "go"], { env: { PATH: "/usr/bin:/bin" } }).finished;
  expect(ran).toMatchObject({ code: 0 });
  expect(endpoint.turns[1]?.results[0]).toMatch(/^[1-9]\d*\n(touch: .*Read-only file system\n){2}CapEff:\t0+\n/);
  expect(readFileSync(join(horon.project, ".git/COMMIT_EDITMSG"), "utf8")).toBe("Mine\n");
});

test("where there is no sandbox, commands ask, and doctor says why", async ({ horon, endpoint }) => {
  horon.env.PATH = horon.runtime;
  const [refused] = await play({ horon, endpoint }, ["echo ran"]);
  expect(refused).toMatch(/needs approval.*without a sandbox.*not installed/s);
  expect(await play({ horon, endpoint }, ["echo ran"], ["--allow", "bash(echo)"])).toEqual(["ran\n"]);
  expect((await horon.cli(["doctor"])).stdout).toMatch(/warning +sandbox .*bubblewrap \(bwrap\) is not installed/);
});

test("a variable with an unusual name reaches the command", async ({ horon, endpoint }) => {
  Object.assign(horon.env, { "app.mode": "dotted", "BASH_FUNC_greet%%": "() { echo hello; }" });
  expect(await play({ horon, endpoint }, ["greet; printenv app.mode"])).toEqual(["hello\ndotted\n"]);
});
