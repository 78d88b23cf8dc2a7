// The command line's side of the sandbox: jobs, added folders, questions about hosts, and connections in the ledger.

import { mkdirSync } from "node:fs";
import type { EgressEntry, Job } from "@horon/sdk";
import { hostOf, SERVER } from "../harness/hosts.ts";
import { call, expect, Gate, type Installation, play, say, test, until } from "../harness/index.ts";

const QUESTION = /or say what to do instead: /;

async function printed<Value>(horon: Installation, ...args: string[]): Promise<Value> {
  const { code, stdout, stderr } = await horon.cli([...args, "--json"]);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

const spawn = async (horon: Installation, ...flags: string[]) => (await horon.cli(["spawn", ...flags])).stdout.trim();

test("a job can be listed, read, opened and stopped", async ({ horon, endpoint }) => {
  const id = await spawn(horon);
  expect(await printed(horon, "jobs", "list", id)).toEqual([]);
  await play({ horon, endpoint }, [SERVER], ["--session", id]);
  const jobs = (...args: string[]) => horon.cli(["jobs", ...args]);
  const { port } = await until("the port", async () => (await printed<Job[]>(horon, "jobs", "list", id))[0]?.ports[0]);
  expect((await jobs("list", id)).stdout).toMatch(new RegExp(`^1 .* running +${port} +node -e`));
  await expect.poll(async () => (await jobs("output", id, "1")).stdout).toContain("listening");

  const url = (await jobs("open", id.slice(0, -2), `${port}`)).stdout.trim();
  expect(await (await fetch(url)).text()).toBe("served");
  expect((await jobs("list", id)).stdout).toContain(`${port} at ${url}`);
  expect(await jobs("open", id, `${port === 1024 ? 1025 : 1024}`)).toMatchObject({ code: 1, stdout: "" });
  expect(await jobs("output", id, "7")).toMatchObject({ code: 1, stderr: expect.stringContaining("no job 7") });
  expect([(await jobs("open", id, "0")).code, (await jobs("stop", id, "first")).code]).toEqual([2, 2]);

  expect(await jobs("stop", id, "1")).toEqual({ code: 0, stdout: "", stderr: "" });
  expect(await printed(horon, "jobs", "list", id)).toMatchObject([{ running: false, ports: [] }]);
  await expect(fetch(url)).rejects.toThrow();
});

test("--add-dir opens a folder, :ro only for reading, and a session keeps those it has", async ({
  horon,
  endpoint,
}) => {
  mkdirSync(`${horon.root}/lib`);
  horon.write(`${horon.user}/the spec/a.txt`, "as specified");
  const id = await spawn(horon, "--add-dir", "../lib");
  const commands = ["echo new > ../lib/b.txt", "cat ~/'the spec'/a.txt; echo other > ~/'the spec'/a.txt"];
  const [, read] = await play({ horon, endpoint }, commands, ["--session", id, "--add-dir=~/the spec:ro"]);
  expect(read).toContain("as specified");
  expect([horon.read("../lib/b.txt"), horon.read(`${horon.user}/the spec/a.txt`)]).toEqual(["new\n", "as specified"]);

  await play({ horon, endpoint }, [], ["--session", id, "--add-dir", `${horon.root}/lib/:ro`]);
  expect((await (await horon.client()).call("session.get", { session: id })).info.settings.folders).toEqual([
    { path: `${horon.root}/lib`, read_only: true },
    { path: `${horon.user}/the spec`, read_only: true },
  ]);
});

test("--add-dir refuses what is no folder, before any session or request", async ({ horon, endpoint }) => {
  horon.write("file", "");
  for (const path of ["absent", "file", horon.home]) {
    const refused = { code: 1, stderr: expect.stringContaining(path) };
    expect(await horon.cli(["run", "--add-dir", path, "go"])).toMatchObject(refused);
  }
  expect((await horon.cli(["run", "--add-dir", ":ro", "go"])).code).toBe(2);
  expect([await printed(horon, "sessions", "list"), endpoint.turns]).toEqual([[], []]);
});

test("in a pipe a host is refused, and the flag that is named lets it through to the ledger", async ({
  horon,
  endpoint,
}) => {
  const { address, fetch } = hostOf(endpoint);
  const id = await spawn(horon);
  endpoint.script(call("bash", { command: fetch }), say("Refused."));
  const { code, stderr } = await horon.cli(["run", "--session", id, "go"]);
  const [, rule = ""] = /run again with --allow '(.*)'$/m.exec(stderr) ?? [];
  expect([code, rule], stderr).toEqual([0, `host(${address})`]);
  expect((await play({ horon, endpoint }, [fetch], ["--session", id, "--allow", rule]))[0]).toContain("fetched");

  const entries = await printed<EgressEntry[]>(horon, "egress", "list", id);
  const entry = entries.find(({ connection }) => connection);
  const traffic = `sent ${entry?.bytes} bytes, received ${entry?.connection?.received}`;
  expect(traffic).toMatch(/sent [1-9]\d+ bytes, received [1-9]/);
  expect((await horon.cli(["egress", "list", id])).stdout).toContain(`${traffic}; by ${fetch}`);
  const show = (...flags: string[]) => horon.cli(["egress", "show", id, `${entry?.id}`, ...flags]);
  expect((await show()).stdout).toContain(`${traffic}\nby ${fetch}`);
  expect(await show("--raw")).toMatchObject({ code: 1, stderr: expect.stringContaining("not kept") });
});

test("at a terminal a host is asked for once, and always saves its rule", async ({ horon, endpoint }) => {
  const { address, fetch } = hostOf(endpoint);
  endpoint.script(call("bash", { command: fetch }), call("bash", { command: fetch }), say("Done."));
  const run = horon.atTerminal("horon run go");
  await run.printed(QUESTION);
  expect(run.stdout).toContain(`Let this connect to ${address}?\r\n  ${fetch}`);
  expect(run.stdout).toContain(`[y]es for this session, [a]lways host(${address})`);
  run.child.stdin.write("a\n");
  expect((await run.finished).code).toBe(0);
  expect(endpoint.turns[2]?.results).toEqual([expect.stringContaining("fetched"), expect.stringContaining("fetched")]);
  expect((await horon.cli(["rules"])).stdout).toContain(`host(${address})`);
});

test("run stays for the answer to a job's question that its turn has outlived", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(call(...hostOf(endpoint).job), say(gate.wait, "Started."));
  horon.write("go", "");
  const run = horon.atTerminal("horon run go");
  await run.printed(QUESTION);
  gate.open();
  await run.printed(/Started\./);
  run.child.stdin.write("y\n");
  expect((await run.finished).code).toBe(0);
  await until("the job's answer", () => horon.exists("got"));
  expect(horon.read("got")).toContain("fetched");
});

test.for(["observe --until-idle", "run again --session"])(
  "a job's question from between turns is put by %s",
  async (command, { horon, endpoint }) => {
    const gate = new Gate();
    endpoint.script(call(...hostOf(endpoint).job), say("Started."), say(gate.wait, "Again."));
    const session = await horon.session();
    await session.prompt("Go");
    await session.events.next("turn_ended");
    horon.write("go", "");
    await session.events.next("approval_requested");
    expect((await horon.cli(["sessions", "list"])).stdout).toContain("has a question");
    const piped = await horon.cli(["observe", "--until-idle", session.id]);
    expect(piped).toMatchObject({ code: 0, stderr: expect.stringContaining("A job waits for an answer") });

    const terminal = horon.atTerminal(`horon ${command} ${session.id}`);
    await terminal.printed(QUESTION);
    terminal.child.stdin.write("y\n");
    await until("the job's answer", () => horon.exists("got"));
    gate.open();
    const { code, stdout } = await terminal.finished;
    expect([code, stdout.split(QUESTION).length - 1]).toEqual([0, 1]);
    expect(horon.read("got")).toContain("fetched");
  },
);
