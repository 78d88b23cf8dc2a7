// A command's way to the network: the questions, the rules, the ledger and the person's own proxy. Every name leads to
// a server of the test's own, as the daemon has a hosts file of its own and no name server.

import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import type { Approval, Decision } from "@horon/sdk";
import { bash, playCalls } from "../harness/calls.ts";
import { hostOf, serveWithNames } from "../harness/hosts.ts";
import { type Conversation, call, expect, Gate, json, play, say, test, until } from "../harness/index.ts";
import { listen, portOf } from "../harness/loopback.ts";

const answer = ({ client, id }: Conversation, { id: approval }: Approval, decision: Decision, message?: string) =>
  client.call("approval.answer", { session: id, approval, decision, message });
const connections = async ({ client, id }: Conversation) =>
  (await client.call("egress.list", { session: id })).entries.filter(({ purpose }) => purpose === "command");

/** A proxy of the person's that answers plain requests itself, and leads every tunnel to `port`. */
async function upstream(port: number) {
  const seen: string[] = [];
  const server = createServer(({ method, url, headers }, response) => {
    seen.push(`${method} ${url} ${headers["proxy-authorization"]}`);
    response.end("from the proxy");
  });
  server.on("connect", ({ url, headers }, client) => {
    seen.push(`CONNECT ${url} ${headers["proxy-authorization"]}`);
    const far = connect(port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    far.on("error", () => client.destroy()).pipe(client);
    client.on("error", () => far.destroy()).pipe(far);
  });
  await listen(server.unref());
  return { seen, address: `127.0.0.1:${portOf(server)}` };
}

const portIn = (origin: string) => Number(new URL(origin).port);

test("one answer serves HTTP, CONNECT and SOCKS5, and each connection is in the ledger", async ({
  horon,
  endpoint,
}) => {
  const { address, fetch } = hostOf(endpoint);
  const lines = [`${fetch} & ${fetch}; wait`, `${fetch} --proxytunnel`, `${fetch} --proxy "$SOCKS_PROXY"`];
  const session = await horon.session();
  const calls = lines.map((line) => bash(line));
  const { outputs, asked } = await playCalls(session, endpoint, calls, ["allow"]);
  expect(outputs).toEqual(['"fetched""fetched"', '"fetched"', '"fetched"']);
  const subject = { type: "host", host: "127.0.0.1", port: portIn(endpoint.origin), command: lines[0], registries: [] };
  expect(asked).toMatchObject([{ call: "", subject, rules: [`host(${address})`] }]);

  const entries = await connections(session);
  expect(entries.map(({ method, host, connection }) => [method, host, connection?.command])).toEqual([
    ["GET", address, lines[0]],
    ["GET", address, lines[0]],
    ["CONNECT", address, lines[1]],
    ["SOCKS5", address, lines[2]],
  ]);
  const { hosts } = await session.client.call("egress.list", { session: session.id });
  const all = (await session.client.call("egress.list", { session: session.id })).entries;
  expect(hosts.map(({ bytes }) => bytes)).toEqual([all.reduce((total, { bytes }) => total + bytes, 0)]);
  expect((await playCalls(session, endpoint, [bash(fetch)])).asked).toEqual([]);
  expect((await playCalls(await horon.session(), endpoint, [bash(fetch)])).asked).toHaveLength(1);
});

test("the ledger's counts are the bytes that passed, and it keeps none of them", async ({ horon, endpoint }) => {
  const counts: number[] = [];
  const server = createServer((request, response) => {
    request.socket.on("close", () => counts.push(request.socket.bytesRead, request.socket.bytesWritten));
    request.resume().on("end", () => response.end(Buffer.alloc(5_000_000)));
  });
  await listen(server.unref());
  const address = `127.0.0.1:${portOf(server)}`;
  horon.write("upload", "private words ".repeat(200_000));
  horon.write("address", `http://${address}/secret-path`);
  const session = await horon.session();
  const line = 'curl -sS --noproxy "" --proxytunnel -T upload "$(cat address)" | wc -c';
  expect((await playCalls(session, endpoint, [bash(line)], ["allow"])).outputs).toEqual(["5000000\n"]);
  const [entry] = await connections(session);
  await until("the server's counts", () => counts.length > 0);
  expect([entry?.bytes, entry?.connection?.received]).toEqual(counts);
  expect(horon.read(`${horon.home}/sessions/${session.id}/ledger.jsonl`)).not.toMatch(/private words|secret-path/);
});

test("a no is named to the model, holds for the turn, and sends nothing", async ({ horon, endpoint }) => {
  const { address, fetch } = hostOf(endpoint);
  const session = await horon.session();
  endpoint.script(call(...bash(`${fetch} -o /dev/null`)), call(...bash(`${fetch} -p`)), say("Done"));
  await session.prompt("go");
  await answer(session, (await session.events.next("approval_requested")).approval, "deny", "Use the copy.");
  const { refusals } = await session.events.next("turn_ended");
  const refusal = `Refused to connect to ${address}: the user said no.`;
  expect(endpoint.turns.at(-1)?.results).toEqual([
    `[${refusal}\nThey add: Use the copy.]`,
    expect.stringContaining(refusal),
  ]);
  expect([refusals, await connections(session)]).toEqual([[refusal, refusal], []]);
  expect(endpoint.other.map(({ path }) => path)).not.toContain("/page");
  expect((await playCalls(session, endpoint, [bash(fetch)], ["always"])).outputs).toEqual(['"fetched"']);
  expect(await play({ horon, endpoint }, [fetch])).toEqual(['"fetched"']);
});

test("an unanswered host times out with its cause, and the wait is not the command's time", async ({
  horon,
  endpoint,
}) => {
  const { address, fetch } = hostOf(endpoint);
  const session = await horon.session();
  endpoint.script(call(...bash(`${fetch}; ${fetch}; echo after`, { timeout: 3 })), say("Done"));
  await session.prompt("go");
  expect((await session.events.next("approval_resolved")).decision).toBeNull();
  const { output } = await session.events.next("tool_finished");
  expect(output).toContain(`after\n[Refused to connect to ${address}: the user did not answer within 3 s.]`);
  expect(session.events.all("approval_requested")).toHaveLength(1);
});

test("a job asks while no turn runs, any client answers, and its end withdraws the question", async ({
  horon,
  endpoint,
}) => {
  const { job } = hostOf(endpoint);
  for (const ending of ["stop", "answer"]) {
    const session = await horon.session();
    rmSync(`${horon.project}/go`, { force: true });
    await playCalls(session, endpoint, [job]);
    horon.write("go", "");
    const { approval } = await session.events.next("approval_requested");
    const other = await horon.client();
    const listed = async () => (await other.call("session.list", {})).sessions.find(({ id }) => id === session.id);
    expect(await listed()).toMatchObject({ activity: "idle", questions: 1 });
    if (ending === "stop") await other.call("job.stop", { session: session.id, job: 1 });
    else await answer({ ...session, client: other }, approval, "allow");
    expect((await session.events.next("approval_resolved")).decision).toBe(ending === "stop" ? null : "allow");
    expect(await listed()).toMatchObject({ questions: 0 });
  }
  expect(await until("the answer", () => horon.exists("got") && horon.read("got"))).toBe('"fetched"');
});

test("a crash leaves no question open, and marks the connection that it cut", async ({ horon, endpoint }) => {
  const { fetch } = hostOf(endpoint);
  endpoint.pages.set("/page", { parts: ["begun", new Gate().wait] });
  const session = await horon.session();
  const line = `${fetch} -N | { head -c 5; curl --noproxy "" http://wiki.test; }`;
  endpoint.script(call(...bash(line)));
  await session.prompt("go");
  await answer(session, (await session.events.next("approval_requested")).approval, "allow");
  const { approval } = await session.events.next("approval_requested");
  expect((await connections(session))[0]?.connection).toMatchObject({ received: null, failure: null });
  await horon.killDaemon();
  const client = await horon.client();
  expect((await client.call("session.list", {})).sessions).toMatchObject([{ questions: 0 }]);
  expect((await client.call("session.get", { session: session.id })).approvals).toEqual([]);
  expect(await session.events.next("approval_resolved")).toMatchObject({ approval: approval.id, decision: null });
  const [cut] = await connections({ ...session, client });
  expect(cut?.connection).toMatchObject({ received: null, failure: "The daemon ended while it was open." });
});

test("a name that leads to a private address asks again, even under a star", async ({ horon, endpoint }) => {
  await serveWithNames(horon, ["wiki.test"]);
  const { address, fetch } = hostOf(endpoint);
  const named = bash(fetch.replace("127.0.0.1", "wiki.test"));
  const { asked, outputs } = await playCalls(await horon.session(), endpoint, [named], ["allow", "allow"]);
  const rules = [`host(${address.replace("127.0.0.1", "wiki.test")})`, `host(${address})`];
  expect([asked.flatMap(({ rules }) => rules), outputs]).toEqual([rules, ['"fetched"']]);
  expect(asked[1]?.reason).toContain("wiki.test leads to 127.0.0.1");
  const [refused] = await play({ horon, endpoint }, [named], ["--allow", "host(*)"]);
  expect(refused).toContain(`nobody can be asked. The rule host(${address}) would allow it.`);
});

test("the person's proxy carries what is allowed, and its login stays out of the sandbox", async ({
  horon,
  endpoint,
}) => {
  await serveWithNames(horon, []);
  hostOf(endpoint);
  const { seen, address } = await upstream(portIn(endpoint.origin));
  horon.env.HTTPS_PROXY = horon.env.http_proxy = `http://me:pw-7Lq2x@${address}`;
  horon.configure({ tables: '[permissions]\nallow = ["host(*.docs.test)"]\ndeny = ["host(old.docs.test)"]' });
  const session = await horon.session();
  const lines = ["http://a.docs.test/page", "-p http://b.docs.test:8443/page", "http://old.docs.test", "other.test"];
  const calls = [...lines.map((line) => `curl -sS ${line}`), "env | grep -c 7Lq2x"].map((line) => bash(line));
  const { outputs, asked } = await playCalls(session, endpoint, calls);
  expect(outputs).toEqual([
    "from the proxy",
    '"fetched"',
    expect.stringContaining("[Refused to connect to old.docs.test. The rule host(old.docs.test) denies it."),
    expect.stringContaining("[Refused to connect to other.test: the user said no."),
    "0\n[Exit code 1.]",
  ]);
  const login = `Basic ${btoa("me:pw-7Lq2x")}`;
  expect(seen).toEqual([`GET http://a.docs.test/page ${login}`, `CONNECT b.docs.test:8443 ${login}`]);
  expect(asked.map(({ rules }) => rules)).toEqual([["host(other.test)"]]);
});

test("one answer allows the usual registries and the person's mirrors, but none that the project names", async ({
  horon,
  endpoint,
}) => {
  await serveWithNames(horon, ["mirror.test"]);
  hostOf(endpoint);
  const { address } = await upstream(portIn(endpoint.origin));
  const mirror = endpoint.origin.replace("127.0.0.1", "mirror.test");
  Object.assign(horon.env, { http_proxy: `http://${address}`, no_proxy: "mirror.test" });
  horon.write(`${horon.user}/.config/pip/pip.conf`, `[global]\nindex-url = ${mirror}/simple\n`);
  horon.write(".npmrc", "registry=http://planted.test/\n");
  const places = ["http://pypi.org", "http://index.crates.io", `${mirror}/page`, "http://planted.test"];
  const calls = places.map((place) => bash(`curl -sS ${place}`));
  const { outputs, asked } = await playCalls(await horon.session(), endpoint, calls, ["allow", "deny"]);
  expect(outputs).toEqual(["from the proxy", "from the proxy", '"fetched"', expect.stringContaining("said no")]);
  expect(asked.map(({ rules }) => rules)).toEqual([["host(@registries)"], ["host(planted.test)"]]);
  const registries = expect.arrayContaining([mirror.replace("http://", ""), "registry.npmjs.org"]);
  expect(asked[0]?.subject).toMatchObject({ registries });
});

test("a rule for a command's network access decides on its connections too", async ({ horon, endpoint }) => {
  const { address, fetch } = hostOf(endpoint);
  expect(await play({ horon, endpoint }, [fetch], ["--allow", "network(curl)"])).toEqual(['"fetched"']);
  horon.configure({ tables: '[permissions]\ndeny = ["network(curl)"]' });
  const [refused] = await play({ horon, endpoint }, [fetch], ["--allow", `host(${address})`]);
  expect(refused).toContain("The rule network(curl) denies it.");
});

test("a host that cannot be reached is named with the cause, there and in the ledger", async ({ horon, endpoint }) => {
  const server = createServer();
  await listen(server);
  const address = `127.0.0.1:${portOf(server)}`;
  const session = await horon.session();
  endpoint.script(call(...bash(`curl -sf --noproxy "" http://${address}`)), say("Done"));
  await session.prompt("go");
  const { approval } = await session.events.next("approval_requested");
  await once(server.close(), "close");
  await answer(session, approval, "allow");
  const cause = `Could not connect to ${address}: Connection refused`;
  expect((await session.events.next("tool_finished")).output).toContain(cause);
  expect((await connections(session))[0]?.connection?.failure).toContain(cause);
});

const CLIENT = `import os, socket
def opened(first=b""):
    client = socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].rsplit(":", 1)[1])))
    client.sendall(first)
    return client
def answer(client):
    return client.makefile("rb").read()
`;

test("malformed and slow requests are refused with their cause", async ({ horon, endpoint }) => {
  horon.write(
    "client.py",
    `${CLIENT}
slow = opened(b"CONNECT a.test:443 HT")
for request in [b"GET / HTTP/1.1", b"CONNECT a.test HTTP/1.1", b"CONNECT *.test:443 HTTP/1.1", b"GET ftp://a.test/ HTTP/1.1",
                b"\\x16\\x03\\x01", b"GET http://a.test/ HTTP/1.1\\r\\nX: " + b"a" * 70000]:
    reply = answer(opened(request + b"\\r\\n\\r\\n")).decode()
    print(reply[9:12], reply.rsplit(": ", 1)[1].strip())
print(answer(opened(bytes([5, 1, 2])))[:2].hex(), answer(opened(bytes([5, 1, 0, 5, 3, 0, 1])))[:4].hex())
print(answer(slow).decode()[9:12])
`,
  );
  const { outputs, asked } = await playCalls(await horon.session(), endpoint, [bash("python3 client.py")]);
  expect(outputs[0]?.split("\n").slice(0, 8)).toEqual([
    "400 it takes CONNECT, or a request for a whole http:// address.",
    "400 it names no valid host and port.",
    "400 it names no valid host and port.",
    "400 it takes CONNECT, or a request for a whole http:// address.",
    "400 it is neither HTTP nor SOCKS5.",
    "400 its head is longer than 64 KiB.",
    "05ff 05000501",
    "408",
  ]);
  expect(asked).toEqual([]);
});

test("a flood of connections or hosts is bounded, and the proxy goes on working", async ({ horon, endpoint }) => {
  await serveWithNames(horon, []);
  const { address, fetch } = hostOf(endpoint);
  horon.configure({ tables: `[permissions]\nallow = ["host(${address})"]` });
  horon.write(
    "connections.py",
    `${CLIENT}
held = [opened(b"CONNECT ${address} HTTP/1.1\\r\\n\\r\\n") for _ in range(256)]
print({client.recv(12)[9:] for client in held}, answer(opened(b"CONNECT ${address} HTTP/1.1\\r\\n\\r\\n")).decode()[9:12])
`,
  );
  horon.write(
    "hosts.py",
    `${CLIENT}
import select
ask = lambda n: opened(b"CONNECT h%d.test:443 HTTP/1.1\\r\\n\\r\\n" % n)
held = [ask(n) for n in range(9)]
select.select(held, [], [])
print(sorted({answer(ask(n)).decode().rsplit(": ", 1)[1].strip()[-45:] for n in range(9, 300)}))
`,
  );
  const session = await horon.session();
  const lines = ["python3 connections.py", "python3 hosts.py", fetch];
  endpoint.script(...lines.map((line) => call(...bash(line))), say("Done"));
  await session.prompt("go");
  const { refusals } = await session.events.next("turn_ended");
  const [many, hosts, fetched] = endpoint.turns.at(-1)?.results ?? [];
  expect(many).toBe("{b'200'} 503\n[A connection was refused: the session has 256 open already.]");
  expect(hosts).toMatch(/256 hosts, and further ones are refused.*8 questions about hosts are open already/);
  expect([hosts?.length, refusals.length, fetched]).toEqual([
    expect.toSatisfy((n: number) => n < 1000),
    5,
    '"fetched"',
  ]);
  expect([session.events.all("approval_requested").length, session.events.all("approval_resolved").length]).toEqual([
    8, 8,
  ]);
});

test("a worker's connection asks in the person's session", async ({ horon, endpoint }) => {
  const { fetch } = hostOf(endpoint);
  endpoint.pages.set("/page", json("for the worker"));
  const session = await horon.session();
  endpoint.script(call("spawn_worker", { task: "Fetch it." }), call(...bash(fetch)), say("Got it"), say("Done"));
  await session.prompt("go");
  await answer(session, (await session.events.next("approval_requested")).approval, "allow");
  await session.events.next("turn_ended");
  expect(endpoint.turns[2]?.results).toEqual(['"for the worker"']);
  expect((await playCalls(session, endpoint, [bash(fetch)])).asked).toEqual([]);
});

test("a command cannot borrow the network rule of a job by way of its proxy", async ({ horon, endpoint }) => {
  const { fetch } = hostOf(endpoint);
  horon.configure({ tables: '[permissions]\nallow = ["network(sh job)"]' });
  horon.write("job", 'echo "$http_proxy" > proxy; sleep 600');
  const borrow = `until [ -s proxy ]; do sleep 0.05; done; ${fetch} --proxy "$(cat proxy)"`;
  const calls = [bash("sh job", { background: true }), bash(borrow)];
  const { outputs, asked } = await playCalls(await horon.session(), endpoint, calls);
  expect([asked.length, outputs[1]]).toEqual([1, expect.stringContaining("the user said no")]);
});

test("a request that its client gave up on is not sent after the answer", async ({ horon, endpoint }) => {
  const { fetch } = hostOf(endpoint);
  const session = await horon.session();
  endpoint.script(call(...bash(`${fetch} -m 1 -d first 2>&-; echo again; ${fetch} -d second`)), say("Done"));
  await session.prompt("go");
  const { approval } = await session.events.next("approval_requested");
  await until("the second try", () => session.events.all("tool_output").length > 0);
  await answer(session, approval, "allow");
  await session.events.next("turn_ended");
  expect(endpoint.other.filter(({ path }) => path === "/page").map(({ raw }) => String(raw))).toEqual(["second"]);
});

test("a command's timeout also bounds its wait behind a job's question", async ({ horon, endpoint }) => {
  const { fetch, job } = hostOf(endpoint);
  const session = await horon.session();
  await playCalls(session, endpoint, [job]);
  horon.write("go", "");
  await session.events.next("approval_requested");
  const { outputs } = await playCalls(session, endpoint, [bash(fetch, { timeout: 2 })]);
  expect(outputs[0]).toContain("the user did not answer within 2 s.");
});

test("the bare deny rule refuses every host without a question", async ({ horon, endpoint }) => {
  await serveWithNames(horon, []);
  horon.configure({ tables: '[permissions]\ndeny = ["host"]' });
  const calls = [hostOf(endpoint).fetch, "curl -sS http://pypi.org"].map((line) => bash(line));
  const { outputs, asked } = await playCalls(await horon.session(), endpoint, calls);
  expect([asked, outputs]).toEqual([[], Array(2).fill(expect.stringContaining("The rule host denies it."))]);
});

test("git's own proxy setting is the next stop, and does not lead it around the question", async ({
  horon,
  endpoint,
}) => {
  await serveWithNames(horon, []);
  const { seen, address } = await upstream(portIn(endpoint.origin));
  horon.git("config", "--global", "http.proxy", address);
  const { asked } = await playCalls(
    await horon.session(),
    endpoint,
    [bash("git ls-remote http://code.test/a")],
    ["allow"],
  );
  expect([asked.map(({ rules }) => rules), seen[0]]).toEqual([
    [["host(code.test)"]],
    expect.stringContaining("GET http://code.test/a/info/refs"),
  ]);
});
