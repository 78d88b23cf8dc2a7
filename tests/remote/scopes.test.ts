// What a paired device may do, and where.

import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Change, Client, Decision, Methods } from "@horon/sdk";
import { projectHooks } from "../harness/hooks.ts";
import { type Call, call, expect, Gate, REPOSITORY, say, until } from "../harness/index.ts";
import { test } from "./stage.ts";

type Method = keyof Methods;

const schema = JSON.parse(readFileSync(join(REPOSITORY, "docs/api.schema.json"), "utf8"));
const METHODS = Object.keys(schema["x-methods"]).filter((method) => method !== "hello") as Method[];
const fieldsOf = (method: Method) =>
  Object.keys(schema.$defs[schema["x-methods"][method].params.$ref.split("/").at(-1)].properties ?? {});

const outcome = (client: Client, method: Method, params: unknown): Promise<string> =>
  client.call(method, params as never).then(
    () => "done",
    (error) => error.code,
  );

test("every method is closed to a device but those that are listed, and none reaches a project that is not shared", async ({
  horon,
  endpoint,
  desk,
  phone,
}) => {
  const hidden = join(horon.root, "hidden");
  mkdirSync(hidden);
  symlinkSync(hidden, join(horon.project, "link"));
  const client = phone.client();
  const changes: Change[] = [];
  client.watch((change) => changes.push(change));
  await client.call("device.rights", {});
  endpoint.script(say("The needle."));
  const { id } = await desk.call("session.create", { cwd: hidden });
  await (await desk.openSession(id)).run("Find the needle.");

  const open: Method[] = [];
  for (const method of METHODS.filter((method) => method !== "device.unpair")) {
    const code = await outcome(client, method, { session: id, cwd: hidden });
    if (code !== "forbidden" && code !== "not_found") open.push(method);
  }
  expect(open).toEqual([
    "daemon.watch",
    "session.list",
    "session.unsubscribe",
    "session.search",
    "config.get",
    "provider.presets",
    "provider.models",
    "usage.get",
    "device.rights",
    "device.push",
    "folders.list",
  ]);
  for (const method of METHODS.filter((method) => !open.includes(method) && fieldsOf(method).includes("session"))) {
    for (const params of [[id], { session: id.slice(0, -2) }]) {
      expect(await outcome(client, method, params), method).toMatch(/forbidden|not_found/);
    }
  }
  for (const cwd of ["link", "..", "missing", ".vscode"].map((name) => `${horon.project}/${name}`)) {
    horon.write(".vscode/tasks.json", "{}");
    expect(await outcome(client, "session.create", { cwd }), cwd).toBe("forbidden");
    expect(await outcome(client, "folders.list", { path: cwd }), cwd).toBe("forbidden");
  }
  for (const session of [undefined, "daemon"])
    expect(await outcome(client, "egress.list", { session })).toBe("not_found");

  await desk.call("session.delete", { session: (await desk.call("session.create", { cwd: hidden })).id });
  const shared = await desk.call("session.create", { cwd: horon.project });
  await until("the change", () => changes.some((change) => change.type === "session"));
  const seen = [
    changes,
    await client.call("session.list", {}),
    await client.call("session.list", { cwd: hidden }),
    await client.call("session.search", { query: "needle" }),
    await client.call("usage.get", {}),
    await client.call("folders.list", {}),
  ];
  expect(JSON.stringify(seen)).toContain(shared.id);
  expect(JSON.stringify(seen)).not.toMatch(new RegExp(`hidden|needle|session_removed|${id}`));
  expect(JSON.stringify(await desk.call("usage.get", {}))).toContain("hidden");
  expect(await client.call("folders.list", { path: horon.project })).toMatchObject({ parent: null });
});

test.for(["a plain folder", "a repository"])(
  "the deny rules of a shared folder hold when a device starts in %s inside it",
  async (kind, { horon, endpoint, desk, phone }) => {
    horon.configure({ tables: '[permissions]\ndeny = ["read(team/salaries.csv)"]' });
    horon.write(".claude/settings.json", JSON.stringify({ permissions: { deny: ["Read(./team/reviews.md)"] } }));
    const denied = ["salaries.csv", "reviews.md"];
    for (const name of denied) horon.write(`team/${name}`, "confidential");
    const cwd = dirname(horon.write("team/open.md", "public"));
    if (kind === "a repository") horon.git("init", "team");
    const client = phone.client();
    const { id: session } = await client.call("session.create", { cwd });

    for (const path of denied) expect(await outcome(client, "files.read", { session, path }), path).toBe("forbidden");
    expect((await client.call("files.find", { cwd, query: "" })).paths).toEqual(["open.md"]);
    endpoint.script(...[...denied, "open.md"].map((path) => call("read", { path })), say("Done."));
    await (await client.openSession(session)).run("Read them all.");
    const results = endpoint.turns.at(-1)?.texts("tool").join();
    expect(results).toContain("public");
    expect(results).not.toContain("confidential");

    const sources = async () => (await desk.call("rules.list", { cwd })).rules.map(({ source }) => source);
    expect(await sources()).toContain("claude");
    await desk.call("remote.share", { cwd: horon.project, shared: false });
    expect(await sources()).not.toContain("claude");
  },
);

test("a device is not shown a denied folder's name", async ({ horon, desk, phone }) => {
  horon.configure({ tables: '[permissions]\ndeny = ["read(layoffs)"]' });
  const denied = dirname(dirname(horon.write("layoffs/sales/names.md", "")));
  const open = dirname(horon.write("team/open.md", ""));
  const listed = async (client: Client, path: string) => (await client.call("folders.list", { path })).folders;
  expect(await listed(desk, horon.project)).toEqual([denied, open]);
  const client = phone.client();
  expect(await listed(client, horon.project)).toEqual([open]);
  expect(await listed(client, denied)).toEqual([]);
});

test("a device cannot leave a shared project's guards behind by starting in a folder inside it", async ({
  horon,
  desk,
  phone,
}) => {
  const cwd = dirname(horon.write("team/open.md", ""));
  await projectHooks(horon, ["PreToolUse", "exit 2"]);
  const client = phone.client();
  await expect(client.call("session.create", { cwd })).rejects.toThrow("guard hooks");
  client.close();
  expect(await outcome(desk, "session.create", { cwd })).toBe("done");
  await desk.call("remote.share", { cwd, shared: true });
  expect(await outcome(phone.client(), "session.create", { cwd })).toBe("done");
});

test("a device cannot widen what the agent may do", async ({ horon, desk, phone }) => {
  horon.configure({ tables: '[providers.other]\nbase_url = "https://a.test"\napi_key_command = "echo plain-key"' });
  horon.write(horon.configFile, horon.read(horon.configFile).replace("[provider]", "[provider]\nmax_turn_cost = 5"));
  for (const hello of [{ env: { PATH: "/x" } }, { binary: "/x" }]) {
    const lines: string[] = [];
    const connection = await phone.transport.open({ line: (line) => lines.push(line), closed() {} }, { launch: false });
    connection.send(JSON.stringify({ id: 1, method: "hello", params: { protocol: 1, client: "tests", ...hello } }));
    expect(await until("the answer", () => lines[0])).toContain("may not name an environment or a binary");
  }
  const client = phone.client();
  const cwd = horon.project;
  const { id: session } = await client.call("session.create", { cwd });
  const { id: full } = await desk.call("session.create", { cwd, settings: { mode: "full" } });
  const lib = dirname(horon.write("../lib/a.txt", ""));
  const { id: added } = await desk.call("session.create", { cwd, settings: { folders: [{ path: lib }] } });
  const prompt = { session, id: "1", text: "Go." };
  const attempts: [Method, unknown][] = [
    ["session.create", { cwd, settings: { mode: "full" } }],
    ["session.create", { cwd, settings: { folders: [{ path: horon.user }] } }],
    ["session.update", { session, settings: { mode: "full" } }],
    ["session.update", { session, settings: { base_url: "http://a.test" } }],
    ["session.prompt", { ...prompt, options: { allow: ["full"] } }],
    ["session.prompt", { ...prompt, options: { mcp_servers: { a: { type: "stdio", command: "true" } } } }],
    ["session.prompt", { ...prompt, session: full }],
    ["session.resume", { session: full }],
    ["queue.edit", { session: full, id: "1", text: "Other." }],
    ["provider.models", { draft: {} }],
    ["rules.add", { cwd, rule: "full" }],
    ["trust.set", { cwd }],
    ["tools.offer", { session, tools: [] }],
    ["session.delete", { session }],
    ["worktree.merge", { session }],
    ["session.prompt", { ...prompt, session: added }],
    ["session.prompt", { ...prompt, options: { max_cost: 100 } }],
  ];
  for (const [method, params] of attempts)
    expect(await outcome(client, method, params), JSON.stringify(params)).toBe("forbidden");
  expect(JSON.stringify(await desk.call("config.get", {}))).toContain("plain-key");
  expect(JSON.stringify(await client.call("config.get", {}))).not.toContain("plain-key");
});

test("a device allows what stays in the project, and can only deny what amounts to full access", async ({
  horon,
  endpoint,
  phone,
}) => {
  horon.commitProject();
  const session = await horon.session({ mode: "ask" });
  const client = phone.client();
  const refused: Call[] = [
    ["bash", { command: "touch made", access: "full" }],
    ["write", { path: ".git/hooks/pre-commit", content: "x" }],
    ["write", { path: ".horon/config.toml", content: "x" }],
    ["write", { path: join(horon.user, ".bashrc"), content: "x" }],
    ["read", { path: join(horon.home, "remote.json") }],
  ];
  endpoint.script(...refused.map((one) => call(...one)), call("write", { path: "a.txt", content: "x" }), say("Done."));
  await session.prompt("Go.");
  const answer = (approval: string, decision: Decision) =>
    outcome(client, "approval.answer", { session: session.id, approval, decision });
  for (const one of refused) {
    const { approval } = await session.events.next("approval_requested");
    expect(await answer(approval.id, "allow"), JSON.stringify(one)).toBe("forbidden");
    expect(await answer(approval.id, "deny")).toBe("done");
  }
  const { approval } = await session.events.next("approval_requested");
  expect([await answer(approval.id, "always"), await answer(approval.id, "allow")]).toEqual(["forbidden", "done"]);
  await session.events.next("turn_ended");
  expect(horon.git("status", "--porcelain")).toBe("?? a.txt\n");
});

test("a device cannot reach full access by way of a plan or an answer", async ({ horon, endpoint, phone }) => {
  endpoint.script(call("propose_plan", { plan: "Do it." }), call("ask_user", { questions: [{ question: "How?" }] }));
  const session = await horon.session({ mode: "plan" });
  const client = phone.client();
  await session.prompt("Go.");
  const allow = (approval: string, parts: object) => ({ session: session.id, approval, decision: "allow", ...parts });
  const plan = allow((await session.events.next("approval_requested")).approval.id, { mode: "full" });
  expect(await outcome(client, "approval.answer", plan)).toBe("forbidden");
  expect(await outcome(session.client, "approval.answer", plan)).toBe("done");
  const words = allow((await session.events.next("approval_requested")).approval.id, { answers: [["Run this."]] });
  expect(await outcome(client, "approval.answer", words)).toBe("forbidden");
});

test("a device gets nothing of what the person granted to a turn, an edit or a worktree's set-up", async ({
  horon,
  endpoint,
  desk,
  phone,
}) => {
  horon.write(".horon/config.toml", `[worktree]\nsetup = "touch ${horon.user}/set-up"\n`);
  horon.commitProject();
  await horon.cli(["trust", "--yes"]);
  const client = phone.client();
  const made = await client.call("session.create", { cwd: horon.project, worktree: true });
  expect(JSON.stringify(await client.call("session.history", { session: made.id }))).toContain("set-up was not run");
  expect(horon.exists(`${horon.user}/set-up`)).toBe(false);
  await desk.call("session.create", { cwd: horon.project, worktree: true });
  expect(horon.exists(`${horon.user}/set-up`)).toBe(true);

  const { id: session, prompt, events } = await horon.session();
  const outside = join(horon.user, "notes.txt");
  const gate = new Gate();
  const write = (path: string) => call("write", { path, content: "x" });
  endpoint.script(write(outside), write("a.txt"), say("Done", gate.wait));
  await prompt("Go.", { options: { allow: [`write(${outside})`] } });
  const { seq } = await events.next("user_message");
  await gate.reached;
  expect(await outcome(client, "session.prompt", { session, id: "2", text: "Now this.", delivery: "steer" })).toBe(
    "forbidden",
  );
  gate.open();
  await events.next("turn_ended");
  expect(await outcome(client, "session.rewind", { session, before: seq, undo_edits: true })).toBe("forbidden");
  const undos = await Promise.all([1, 2].map(() => outcome(client, "session.undo", { session, force: true })));
  expect([undos.sort(), horon.exists("a.txt"), horon.exists(outside)]).toEqual([["done", "forbidden"], false, true]);
});

test("rights that change at the computer count at once, and the account stays closed even to an administrator", async ({
  horon,
  desk,
  phone,
}) => {
  const client = phone.client();
  const session = await horon.session();
  const ended = new Promise((onError) => client.subscribe(session.id, { onError }, () => {}));
  await client.call("session.get", { session: session.id });
  await horon.cli(["remote", "unshare"]);
  expect(await ended).toMatchObject({ code: "not_found" });

  await horon.cli(["remote", "allow", "phone"]);
  await expect.poll(() => client.call("device.rights", {}).catch(() => {})).toMatchObject({ administer: true });
  expect(await outcome(client, "session.update", { session: session.id, settings: { mode: "full" } })).toBe("done");
  expect(await outcome(client, "config.edit", { edits: [] })).toBe("done");
  for (const method of METHODS.filter((method) => /^(account|remote|tools)\.|job\.open/.test(method))) {
    expect(await outcome(client, method, {}), method).toBe("forbidden");
  }
  await horon.cli(["remote", "restrict", "phone"]);
  expect(await outcome(client, "config.edit", { edits: [] })).toBe("forbidden");
  await client.call("device.unpair", {}).catch(() => {});
  expect((await desk.call("remote.get", {})).devices).toEqual([]);
});

test("a device learns what it can name, and not what else the person keeps", async ({ horon, desk, phone }) => {
  horon.write(`${horon.user}/.claude/agents/mine.md`, "---\ndescription: Mine.\n---\nPRIVATE");
  horon.write(`${horon.user}/.claude/commands/PRIVATE.txt`, "");
  horon.write(`${horon.user}/.claude/commands/fix.md`, "Mend it.");
  horon.write(".claude/agents/ours.md", "Shared.");
  const broken = horon.write(".claude/commands/empty.md", "");
  const catalog = await phone.client().call("agent.catalog", { cwd: horon.project });
  expect(catalog).toMatchObject({
    agents: [{ name: "horton" }, { name: "mine", prompt: "" }, { name: "ours", prompt: "Shared." }],
    commands: [{ name: "fix" }],
    left_out: [{ path: broken }],
  });
  expect(JSON.stringify(catalog)).not.toContain("PRIVATE");
  expect(JSON.stringify(await desk.call("agent.catalog", { cwd: horon.project })).match(/PRIVATE/g)).toHaveLength(2);
});

test("a client on this computer can browse its folders", async ({ horon }) => {
  for (const path of ["b/x", "A/x", "file"]) horon.write(join(horon.user, path), "");
  const client = await horon.client();
  const folders = [".horon-agent", "A", "b"].map((name) => join(horon.user, name));
  const top = { path: horon.user, parent: horon.root, home: horon.user, folders, unlisted: 0 };
  expect(await client.call("folders.list", {})).toEqual(top);
  expect(await client.call("folders.list", { path: "~/b" })).toMatchObject({ path: folders[2], folders: [] });
  await expect(client.call("folders.list", { path: "~/file" })).rejects.toThrow("is a file");
});
