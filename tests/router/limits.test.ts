// The limits on requests, replies and connections, and what a client's leaving ends.

import { once } from "node:events";
import { createConnection, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { APIS, expect, Gate, say, until } from "../harness/index.ts";
import { type Router, TOKEN } from "../harness/router.ts";
import { answer, ask, hear, native, post, serveBoth, serveOne, test, user } from "./stage.ts";

const MIB = 1024 * 1024;

async function connect(router: Router): Promise<Socket> {
  const { hostname, port } = new URL(router.url);
  const socket = createConnection(Number(port), hostname);
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  return socket.on("error", () => {});
}

function head(...lines: string[]): string {
  return [
    "POST /v1/chat/completions HTTP/1.1",
    "host: 127.0.0.1",
    `authorization: Bearer ${TOKEN}`,
    ...lines,
    "",
    "",
  ].join("\r\n");
}

/** Writes to a connection, and gives the status that comes back. */
async function statusOf(socket: Socket, ...parts: string[]): Promise<number> {
  for (const part of parts) socket.write(part);
  const [first] = await once(socket, "data");
  return Number(first.toString().split(" ")[1]);
}

test("a body may have 32 MiB and no more, whether or not its length is declared", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  endpoint.script(answer());
  const [empty] = native("chat", { messages: [user("")] });
  const [full] = native("chat", { messages: [user("x".repeat(32 * MIB - empty.length))] });
  expect((await ask(router, full)).status).toBe(200);
  expect(await statusOf(await connect(router), head(`content-length: ${32 * MIB + 1}`))).toBe(413);
  const chunk = `${(full.length + 1).toString(16)}\r\n${full} `;
  expect(await statusOf(await connect(router), head("transfer-encoding: chunked"), chunk)).toBe(413);
  expect(endpoint.turns).toHaveLength(1);
});

test("JSON may have 100 levels and 1,000,000 values", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  endpoint.fallback = answer();
  const holding = async (value: string) => (await ask(router, native("chat")[0].replace("{", `{"x":${value},`))).status;
  const nested = (levels: number) => "[".repeat(levels) + "]".repeat(levels);
  const zeros = (count: number) => JSON.stringify(Array(count).fill(0));
  expect([await holding(nested(99)), await holding(nested(100)), await holding(nested(200_000))]).toEqual([
    200, 400, 400,
  ]);
  expect([await holding(zeros(999_000)), await holding(zeros(1_000_001))]).toEqual([200, 400]);
  expect(await holding(JSON.stringify(`\\"${"[".repeat(500)}`))).toBe(200);
});

test.for(APIS)("a malformed request for an account in %s gets 400 with a reason", async (api, { router, endpoint }) => {
  await serveOne(router, endpoint, api);
  const bodies = [
    "",
    "{",
    "[]",
    "null",
    "{}",
    '{"model":5}',
    '{"model":"main:m"}',
    '{"model":"main:m","messages":"hi"}',
  ];
  for (const body of bodies) {
    const { status, text } = await ask(router, body);
    expect([body, status, JSON.parse(text).error.message]).toEqual([body, 400, expect.stringMatching(/\w+ \w+/)]);
  }
});

test("a compressed request gets 415", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  expect(await ask(router, {}, { headers: { "content-encoding": "gzip" } })).toMatchObject({ status: 415, tried: [] });
});

test("an unknown path gets 404, and is sent nowhere", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  expect((await ask(router, {}, { path: "/embeddings" })).status).toBe(404);
  expect(endpoint.other).toEqual([]);
});

test("headers beyond 64 KiB get 431", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  endpoint.script(answer());
  expect((await ask(router, {}, { headers: { "x-long": "x".repeat(60 * 1024) } })).status).toBe(200);
  expect(await statusOf(await connect(router), head(`x-long: ${"x".repeat(65 * 1024)}`))).toBe(431);
});

test("the connection after the 4,096th gets 503, until one closes", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  endpoint.fallback = answer();
  const open: Socket[] = [];
  while (open.length < 4_095) open.push(await connect(router));
  const [body] = native("chat");
  const request = [head(`content-length: ${body.length}`), body];
  expect(await statusOf(await connect(router), ...request)).toBe(200);
  expect(await statusOf(await connect(router), ...request)).toBe(503);
  for (const socket of open) socket.destroy();
  await until("a free connection", async () => (await statusOf(await connect(router), ...request)) === 200);
});

test.for([
  ["chat", 16],
  ["messages", 8],
] as const)("a whole reply from %s beyond %i MiB gets 502", async ([api, most], { router, endpoint }) => {
  await serveOne(router, endpoint, api);
  endpoint.script(answer("x".repeat(most * MIB + 1)));
  expect((await ask(router)).status).toBe(502);
});

test.for(["chat", "messages"] as const)(
  "an event from %s beyond 16 MiB ends its stream with an error",
  async (api, { router, endpoint }) => {
    await serveOne(router, endpoint, api);
    const gate = new Gate();
    endpoint.script(say("First half", gate.wait, "x".repeat(17 * MIB)));
    const rest = await hear(await post(router, { stream: true }), "First half");
    gate.open();
    expect((await rest()).slice(-1_000)).toContain('"error"');
  },
);

// Responses ends with an event that repeats all of its text.
test.for(["chat", "messages"] as const)(
  "a stream from %s may be longer than that",
  async (api, { router, endpoint }) => {
    await serveOne(router, endpoint, api);
    endpoint.script(say(...Array(17).fill("x".repeat(MIB))));
    const { text } = await ask(router, { stream: true });
    expect([text.length > 17 * MIB, text.slice(-14)]).toEqual([true, "data: [DONE]\n\n"]);
  },
);

test.for(APIS)("a client that leaves a stream from %s cancels it", async (api, { router, endpoint }) => {
  await serveOne(router, endpoint, api);
  endpoint.script(say("First half", new Gate().wait));
  const leaving = new AbortController();
  await hear(await post(router, { stream: true }, { signal: leaving.signal }), "First half");
  leaving.abort();
  await expect((await endpoint.turn(0)).ended).resolves.toBeUndefined();
});

test.for([true, false])(
  "a client that leaves before any answer cancels it, and nothing fails over, with stream = %s",
  async (stream, { router, endpoint, spare }) => {
    await serveBoth(router, endpoint, spare);
    endpoint.script(() => new Promise(() => {}), answer());
    const leaving = new AbortController();
    const asked = post(router, { model: "coder", stream }, { signal: leaving.signal });
    const { ended } = await endpoint.turn(0);
    leaving.abort();
    await expect(asked).rejects.toThrow("aborted");
    await ended;
    expect(await ask(router, { model: "coder" })).toMatchObject({ status: 200, tried: ["main"] });
    expect(spare.turns).toEqual([]);
  },
);
