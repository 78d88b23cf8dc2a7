// A session's own loopback: who shares it, how the person reaches into it, and that nothing of it is left.

import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { createServer } from "node:net";
import { bash, playCalls } from "../harness/calls.ts";
import { hostOf } from "../harness/hosts.ts";
import { type Conversation, expect, play, test, until } from "../harness/index.ts";
import { listen, portOf } from "../harness/loopback.ts";
import { hasEnded, readProc } from "../harness/processes.ts";

const serve = (port: number, host = "127.0.0.1") =>
  `node -e 'require("http").createServer((_, to) => to.end("served")).listen(${port}, "${host}")'`;
const probe = (port: number) => `curl -s --retry 30 --retry-delay 1 --retry-connrefused http://localhost:${port}`;
const jobs = async ({ client, id }: Conversation) => (await client.call("job.list", { session: id })).jobs;

/** A port that this test holds on the person's side. */
async function heldPort() {
  const server = createServer((socket) => socket.end("HTTP/1.0 200 OK\r\n\r\nthe person's"));
  await listen(server.unref());
  return { server, port: portOf(server) };
}

function descendants(pid: number): number[] {
  const children = (task: string) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [];
  try {
    const direct = readdirSync(`/proc/${pid}/task`).flatMap(children).map(Number);
    return direct.flatMap((child) => [child, ...descendants(child)]);
  } catch {
    // A thread has ended since it was listed.
    return hasEnded(pid) ? [] : descendants(pid);
  }
}

function openFiles(pid: number): string[] {
  return readdirSync(`/proc/${pid}/fd`).flatMap((file) => {
    try {
      return [readlinkSync(`/proc/${pid}/fd/${file}`)];
    } catch {
      // It was closed since the listing.
      return [];
    }
  });
}

/** The listening sockets in a process's network, as pairs of a port and the socket's name. */
function listening(pid: number | "self"): [number, string][] {
  const rows = ["tcp", "tcp6"].flatMap((table) => readFileSync(`/proc/${pid}/net/${table}`, "utf8").split("\n"));
  const fields = rows.map((row) => row.trim().split(/\s+/)).filter((row) => row[3] === "0A");
  return fields.map((row) => [Number.parseInt(row[1]?.split(":")[1] ?? "", 16), `socket:[${row[9]}]`]);
}

test("a session's commands meet on their own loopback, over turns, and no other session's do", async ({
  horon,
  endpoint,
}) => {
  const { port } = await heldPort();
  const session = await horon.session();
  await playCalls(session, endpoint, [bash(serve(port), { background: true })]);
  const calls = [bash(probe(port)), bash(`${probe(port)} --noproxy ""`)];
  expect(await playCalls(session, endpoint, calls)).toMatchObject({ outputs: ["served", "served"], asked: [] });
  const [elsewhere] = await play({ horon, endpoint }, [`curl -sS http://127.0.0.1:${port}`]);
  expect(elsewhere).toMatch(new RegExp(`Port ${port} is served on the user's side.*host\\(localhost:${port}\\)`));
  const { entries } = await session.client.call("egress.list", { session: session.id });
  expect(entries.map(({ purpose }) => purpose)).not.toContain("command");
});

test("tools that look for an address besides 127.0.0.1 find one", async ({ horon, endpoint }) => {
  const line = `node -p 'Object.values(os.networkInterfaces()).flat().map((it) => it.address).join()'`;
  expect(await play({ horon, endpoint }, [line])).toEqual([expect.stringContaining("127.0.0.2")]);
});

test("what a command leaves running becomes a job", async ({ horon, endpoint }) => {
  const { port } = await heldPort();
  const session = await horon.session();
  const { outputs } = await playCalls(session, endpoint, [
    bash(`nohup ${serve(port)} > log 2>&1 &`),
    bash(probe(port)),
    bash("pgrep node"),
    ["job", { id: 1, stop: true }],
    bash("sleep 0.01 & exit 3"),
  ]);
  expect(outputs.slice(0, 2)).toEqual(["[It goes on as job 1.]", "served"]);
  expect(outputs[2]).toContain("Use the job tool");
  expect(outputs[3]).toBe("[Job 1 was stopped.]");
  expect(outputs[4]).toMatch(/^\[Exit code 3\./);
  expect((await jobs(session))[0]).toMatchObject({ running: false, exit_code: null, ports: [] });
});

test.for(["127.0.0.1", "0.0.0.0", "localhost"])(
  "a port on %s is forwarded on request, until its job ends",
  async (host, { horon, endpoint }) => {
    const { port, server } = await heldPort();
    const session = await horon.session();
    const { client, id } = session;
    await playCalls(session, endpoint, [bash(serve(port, host), { background: true }), bash(probe(port))]);
    expect((await jobs(session))[0]?.ports).toEqual([{ port, url: null }]);
    await expect(client.call("job.open", { session: id, port: 1 })).rejects.toMatchObject({ code: "not_found" });
    const isTaken = host === "localhost";
    if (!isTaken) await once(server.close(), "close");
    const opened = await client.call("job.open", { session: id, port });
    expect([opened.job, opened.port === port]).toEqual([1, !isTaken]);
    expect(await (await fetch(opened.url)).text()).toBe("served");
    expect(await client.call("job.open", { session: id, port })).toEqual(opened);
    expect((await jobs(session))[0]?.ports).toEqual([{ port, url: opened.url }]);
    const forwarded = listening("self").filter(([number]) => number === opened.port);
    await client.call("job.stop", { session: id, job: 1 });
    expect(listening("self")).not.toEqual(expect.arrayContaining(forwarded.slice(0, 1)));
  },
);

test("a rule shows one port of the person's inside, through the ledger", async ({ horon, endpoint }) => {
  const [shown, other] = [await heldPort(), await heldPort()];
  horon.configure({ tables: `[permissions]\nallow = ["host(localhost:${shown.port})"]` });
  const session = await horon.session();
  const calls = [shown, other].map(({ port }) => bash(`curl -sS http://127.0.0.1:${port}`));
  const { outputs } = await playCalls(session, endpoint, calls);
  expect(outputs).toEqual(["the person's", expect.stringContaining("Exit code 7.")]);
  const { entries } = await session.client.call("egress.list", { session: session.id });
  expect(entries.filter(({ connection }) => connection)).toMatchObject([{ host: `localhost:${shown.port}` }]);
});

test("a port of the person's is asked for even if the command's proxy has its number", async ({ horon, endpoint }) => {
  const line = 'curl -sS --noproxy "" --proxytunnel "$http_proxy"';
  const { outputs, asked } = await playCalls(await horon.session(), endpoint, [bash(line)], ["deny"]);
  expect(asked).toMatchObject([{ subject: { type: "host", host: "127.0.0.1" } }]);
  expect(outputs[0]).toContain("403");
});

test("a command outside is told that the server it missed is inside", async ({ horon, endpoint }) => {
  const { port, server } = await heldPort();
  const session = await horon.session();
  await playCalls(session, endpoint, [bash(serve(port), { background: true }), bash(probe(port))]);
  // It stands for a client that was refused, as no test may connect to a port that it does not hold.
  const refused = `echo "connect ECONNREFUSED 127.0.0.1:${port}"; exit 1`;
  const calls = ["network", "full"].map((access) => bash(refused, { access }));
  const { outputs } = await playCalls(session, endpoint, calls, ["allow", "allow"]);
  expect(outputs).toEqual(Array(2).fill(expect.stringContaining(`Job 1 serves port ${port} inside the sandbox.`)));
  server.close();
});

test("a session holds no process or namespace before its first command, or after its turn", async ({
  horon,
  endpoint,
}) => {
  horon.write(`${horon.user}/.cache/pip/a`, "");
  const session = await horon.session();
  const pid = (await horon.daemonPid()) ?? Number.NaN;
  const held = () => [...descendants(pid), ...openFiles(pid).filter((file) => /^(net|mnt):/.test(file))];
  await playCalls(session, endpoint, [["glob", { pattern: "*" }]]);
  expect(held()).toEqual([]);
  await playCalls(session, endpoint, [bash("sleep 600", { background: true })]);
  expect(held().filter((one) => typeof one === "string")).toHaveLength(2);
  await session.client.call("job.stop", { session: session.id, job: 1 });
  await expect.poll(held, { timeout: 20_000 }).toEqual([]);
});

test("the daemon listens on no port, and a kill -9 leaves no child and no forwarded port", async ({
  horon,
  endpoint,
}) => {
  const { port } = await heldPort();
  horon.write(`${horon.user}/.cache/pip/a`, "");
  const session = await horon.session();
  const calls = [bash(`nohup ${serve(port)} &`), bash(probe(port)), bash(hostOf(endpoint).fetch)];
  await playCalls(session, endpoint, calls, ["allow"]);
  await session.client.call("job.open", { session: session.id, port });
  const pid = (await horon.daemonPid()) ?? Number.NaN;
  const children = descendants(pid);
  const holders = children.filter((child) => readProc(`${child}/cmdline`) === "horon-ports\0");
  const sockets = holders.flatMap(listening).map(([, name]) => name);
  const forwarded = listening("self").filter(([, name]) => holders.flatMap(openFiles).includes(name));
  expect([holders.length, forwarded.length > 0]).toEqual([2, true]);
  expect(openFiles(pid).filter((file) => sockets.includes(file))).toEqual([]);
  session.client.close();
  await horon.killDaemon();
  await until("the children's end", () => children.every(hasEnded));
  expect(listening("self").filter(([, name]) => forwarded.some(([, own]) => own === name))).toEqual([]);
  expect(await play({ horon, endpoint }, ["ls ~/.cache/pip"])).toEqual(["a\n"]);
});
