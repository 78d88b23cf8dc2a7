// The modes, the rules, trust and masking, as a turn meets them.

import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Event } from "@horon/sdk";
import { filesBelow } from "../harness/files.ts";
import { type Call, call, expect, play, say, test } from "../harness/index.ts";

/** Plays the calls, and says of each whether it ran well, needed an approval or was refused. An error stays as it is. */
async function outcomes(...[stage, calls, flags]: Parameters<typeof play>): Promise<string[]> {
  await play(stage, calls, flags);
  const [{ id }] = JSON.parse((await stage.horon.cli(["sessions", "list", "--json"])).stdout);
  const { events } = JSON.parse((await stage.horon.cli(["sessions", "export", id, "--json"])).stdout);
  const results = (events as Event[]).filter((event) => event.type === "tool_finished").slice(-calls.length);
  const refusal = (output: string) => (output.includes("approval") ? "asks" : "no");
  return results.map(({ status, output }) =>
    status === "ok" ? "runs" : status === "denied" ? refusal(output) : output,
  );
}

// biome-ignore format: a table
test.for([
  //            read    outside key     write   outside hook    command network full
  ["read-only", "runs   asks    asks    no      no      no      runs    asks    no"],
  ["ask",       "runs   asks    asks    asks    asks    asks    asks    asks    asks"],
  ["workspace", "runs   asks    asks    runs    asks    asks    runs    asks    asks"],
  ["full",      "runs   runs    runs    runs    runs    runs    runs    runs    runs"],
] as const)("what %s mode lets through", async ([mode, expected], { horon, endpoint }) => {
  for (const file of ["a", "../outside", `${horon.user}/.ssh/config`]) horon.write(file, "text");
  symlinkSync(horon.root, join(horon.project, "link"));
  const calls: Call[] = [
    ...["a", "link/outside", "~/.ssh/config"].map((path): Call => ["read", { path }]),
    ...["b", "link/new", ".git/hooks/x"].map((path): Call => ["write", { path, content: "x" }]),
    ...["sandbox", "network", "full"].map((access): Call => ["bash", { command: "sh -c true", access }]),
  ];
  expect((await outcomes({ horon, endpoint }, calls, ["--mode", mode]))).toEqual(expected.split(/ +/));
});

test("a deny rule holds in full mode, and an allow rule carries nothing else", async ({ horon, endpoint }) => {
  horon.configure({ tables: '[permissions]\ndeny = ["bash(touch denied)"]' });
  const denied = await outcomes(
    { horon, endpoint },
    ["true && touch denied", "$(echo touch) denied"],
    ["--mode", "full"],
  );
  const flags = ["--mode", "ask", "--allow", "bash(touch)"];
  const allowed = await outcomes({ horon, endpoint }, ["touch a", "touch b && mkdir c", "touch denied"], flags);
  expect([...denied, ...allowed]).toEqual(["no", "asks", "runs", "asks", "no"]);
  expect(readdirSync(horon.project)).toEqual(["a"]);
});

test("always is saved for the project and its worktrees alone, and outlasts the daemon", async ({
  horon,
  endpoint,
}) => {
  horon.commitProject();
  horon.git("worktree", "add", "../tree");
  const { id, events, prompt } = await horon.session({ mode: "ask" });
  endpoint.script(call("bash", { command: "git gc -q" }), say("Done"));
  await prompt("go");
  const { approval } = await events.next("approval_requested");
  const other = await horon.client();
  await other.call("approval.answer", { session: id, approval: approval.id, decision: "always" });
  await events.next("turn_ended");
  await horon.cli(["stop"]);
  const from = async (cwd: string) => await outcomes({ horon, endpoint }, ["git gc"], ["--mode", "ask", "--cwd", cwd]);
  expect([await from("../tree"), await from(horon.user)].flat()).toEqual(["runs", "asks"]);
  expect((await horon.cli(["rules"])).stdout).toBe("allow  saved  bash(git gc)\n");
  expect((await horon.cli(["rules", "remove", "bash(git gc)"])).stdout).toBe("");
  expect(await from(".")).toEqual(["asks"]);
});

test("a project's own rules do nothing until exactly that content is trusted", async ({ horon, endpoint }) => {
  const tried = async () => (await outcomes({ horon, endpoint }, ["touch a"], ["--mode", "ask"]))[0];
  horon.write(".horon/config.toml", '[permissions]\nallow = ["bash(touch)"]');
  expect(await tried()).toBe("asks");
  expect(await horon.cli(["trust"])).toMatchObject({ code: 1, stderr: expect.stringContaining("bash(touch)") });
  expect((await horon.cli(["trust", "--yes"])).code).toBe(0);
  expect(await tried()).toBe("runs");

  const client = await horon.client();
  const { digest } = await client.call("trust.get", { cwd: horon.project });
  horon.write(".horon/more", "");
  expect(await tried()).toBe("asks");
  await expect(client.call("trust.set", { cwd: horon.project, digest })).rejects.toMatchObject({ code: "conflict" });
});

test("a question can be answered at a terminal, and the command cannot disguise itself", async ({
  horon,
  endpoint,
}) => {
  endpoint.script(
    call("bash", { command: "touch one #\r\x1b[2Kls" }),
    call("bash", { command: "touch two" }),
    say("Over"),
  );
  const terminal = horon.spawn("script", ["-qec", `${horon.binary} run --mode ask go`, "/dev/null"], { input: null });
  await terminal.printed(/touch one #\\r\\u\{1b\}\[2Kls[\s\S]*instead: /);
  terminal.child.stdin.write("y\n");
  await terminal.printed(/touch two[\s\S]*\[a\]lways bash\(touch two\).*instead: /);
  terminal.child.stdin.write("use the other name\n");
  expect(await terminal.finished).toMatchObject({ code: 0, stdout: expect.stringContaining("Over") });
  expect(readdirSync(horon.project)).toEqual(["one"]);
  expect(endpoint.turns[2]?.results[1]).toContain("use the other name");
});

test("a secret reaches neither endpoint, log nor spool, and moves only with approval", async ({ horon, endpoint }) => {
  const [secret, token] = ["pw-4Rt8xW2mQv7LzK1n", "tk-9Zx3cV5bN7mA2sD4"];
  horon.write(".env", `DB_PASSWORD=${secret}\nPORT=3000\n`);
  horon.env.DEPLOY_TOKEN = token;
  const full = ["--mode", "full"];
  const flood = "for i in $(seq 3000); do cat .env; echo $DEPLOY_TOKEN; done";
  const split = "head -c 20 .env; sleep 0.3; tail -c +21 .env";
  const [read = ""] = await play({ horon, endpoint }, [["read", { path: ".env" }], flood, split], full);
  const mark = /\[secret:\S+\]/.exec(read)?.[0];
  const calls: Call[] = [
    ["write", { path: ".env", content: `PORT=4000\nDB_PASSWORD=${mark}\n` }],
    ["write", { path: "copy", content: `${mark}` }],
  ];
  expect(await outcomes({ horon, endpoint }, calls, ["--continue"])).toEqual(["runs", "asks"]);
  expect(horon.read(".env")).toBe(`PORT=4000\nDB_PASSWORD=${secret}\n`);
  const files = filesBelow(horon.home);
  expect(files.some((path) => path.includes("spool"))).toBe(true);
  const all = [
    ...files.map((path) => readFileSync(path)),
    ...[...endpoint.turns, ...endpoint.side].map(({ raw }) => raw),
  ];
  expect(all.filter((bytes) => bytes.includes(secret.slice(0, 8)) || bytes.includes(token))).toEqual([]);
});

test("a trusted deny rule holds on when the project's files change", async ({ horon, endpoint }) => {
  horon.write(".horon/config.toml", '[permissions]\ndeny = ["bash(ls)"]');
  await horon.cli(["trust", "--yes"]);
  const results = await outcomes({ horon, endpoint }, ["echo {} > .mcp.json", "ls"]);
  expect(results).toEqual(["runs", "no"]);
});

test("a key from a command is masked in the turn that first needed it", async ({ horon, endpoint }) => {
  const key = "9Zx3cV5bN7mA2sD4q1";
  horon.write("notes", `the key is ${key}\n`);
  horon.configure({ profile: `api_key_command = "echo ${key}"` });
  delete horon.env.SCRIPTED_KEY;
  expect(await play({ horon, endpoint }, ["cat notes"])).toEqual([expect.stringContaining("the key is [secret:")]);
});

test.for(["http://me:hunter22@127.0.0.1:1/v1", "http://127.0.0.1:1/v1?api_key=hunter22"])(
  "the credential in %s is not stored with a session",
  async (base_url, { horon }) => {
    const refusal = { code: "invalid_params", message: expect.stringContaining("HORON_AGENT_API_KEY") };
    await expect(horon.session({ base_url })).rejects.toMatchObject(refusal);
    const { id, client } = await horon.session();
    await expect(client.call("session.update", { session: id, settings: { base_url } })).rejects.toMatchObject(refusal);
  },
);
