// The API socket as any client meets it: the handshake, bad input, limits and clients that fall behind.

import { readFileSync } from "node:fs";
import { findLocations } from "@horon/sdk/node";
import { call, expect, Gate, type Installation, Line, REPOSITORY, reply, say, test } from "../harness/index.ts";

async function bare(horon: Installation, greet = true) {
  await horon.client();
  const line = await Line.open(findLocations(horon.env).apiSocket);
  if (greet) await line.call("hello", { protocol: 1, client: "bare" });
  return line;
}

test("nothing is answered before hello, and a newer protocol is refused", async ({ horon }) => {
  const line = await bare(horon, false);
  expect((await line.call("session.list")).error.code).toBe(-32600);
  expect((await line.call("hello", { protocol: 2, client: "x" })).error.data.code).toBe("unsupported_protocol");
  expect((await line.call("hello", { protocol: 1, client: "x" })).result.pid).toBe(await horon.daemonPid());
  expect((await line.call("session.list")).result).toEqual({ sessions: [], next: null });
});

test("each kind of garbage gets its error, and the connection lives on", async ({ horon }) => {
  const line = await bare(horon);
  const nested = (depth: number) =>
    `{"id":1,"method":"session.list","params":${"[".repeat(depth)}${"]".repeat(depth)}}`;
  const cases: [string | Buffer, string][] = [
    ["{not json", "parse_error"],
    [Buffer.from([0xff, 0xfe, 0x00]), "parse_error"],
    ["[1, 2]", "invalid_request"],
    ['{"id":{},"method":"session.list"}', "invalid_request"],
    ['{"id":1,"method":"no.such"}', "method_not_found"],
    ['{"id":1,"method":"session.get","params":{"session":7}}', "invalid_params"],
    ['{"id":1,"method":"session.get","params":{"session":"../.."}}', "not_found"],
    ['{"id":1,"method":"session.create","params":{"cwd":"relative"}}', "invalid_params"],
    [nested(110), "too_large"],
    [nested(100_000), "too_large"],
    [Buffer.alloc(65 << 20, "x"), "too_large"],
  ];
  for (const [garbage, code] of cases) {
    line.socket.write(garbage);
    line.socket.write("\r\n");
    expect(JSON.parse(await line.read()).error.data.code, garbage.toString().slice(0, 60)).toBe(code);
  }
  expect((await line.call("session.list")).result.sessions).toEqual([]);
});

test("every method in the schema has a handler", async ({ horon }) => {
  const line = await bare(horon);
  const methods = Object.keys(JSON.parse(readFileSync(`${REPOSITORY}/docs/api.schema.json`, "utf8"))["x-methods"]);
  expect(methods.length).toBeGreaterThan(40);
  // No method takes a number for its parameters, so none of these calls does anything.
  for (const method of methods) expect((await line.call(method, 7)).error?.data.code, method).toBe("invalid_params");
});

test("a message or an image past its limit is refused, and nothing is stored", async ({ horon }) => {
  const session = await horon.session();
  const refusal = (text: string, data?: string) =>
    expect(session.prompt(text, { images: data ? [{ data }] : [] })).rejects;
  await refusal("x".repeat((8 << 20) + 1)).toMatchObject({
    code: "too_large",
    message: expect.stringMatching(/8 MiB/),
  });
  await refusal("look", "A".repeat(28 << 20)).toMatchObject({
    code: "too_large",
    message: expect.stringMatching(/20 MiB/),
  });
  await refusal("look", btoa("not an image")).toMatchObject({ code: "invalid_params" });
  await refusal(" \n").toMatchObject({ code: "invalid_params" });
  expect((await session.client.call("session.get", { session: session.id })).info.preview).toBe("");
});

test("a prompt that is sent again counts once, also after a restart", async ({ horon, endpoint }) => {
  endpoint.script(say("once"));
  const session = await horon.session();
  const first = await session.prompt("go", { id: "same" });
  await session.events.next("turn_ended");
  await horon.killDaemon();
  expect(await session.prompt("go", { id: "same" })).toEqual(first);
  const { events } = await session.client.call("session.history", { session: session.id });
  expect(events.filter((event) => event.type === "user_message")).toHaveLength(1);
});

test("a late subscriber gets what it missed, then the reply in flight", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("Half", " of it", gate.wait, ", and the rest"));
  const session = await horon.session();
  await session.prompt("go");
  await session.events.next("text_delta", (event) => event.text.endsWith("it"));
  const line = await bare(horon);
  expect((await line.call("session.subscribe", { session: session.id, after: 0 })).result.info.activity).toBe(
    "running",
  );
  const heard = [];
  while (heard.at(-1)?.type !== "text_delta") heard.push(JSON.parse(await line.read()).params);
  expect(heard.map((event) => event.type).slice(-4)).toEqual([
    "turn_started",
    "user_message",
    "reply_started",
    "text_delta",
  ]);
  expect(heard.at(-1).text).toBe("Half of it");
  gate.open();
});

test("a client that stops reading holds up nobody, and later misses nothing stored", async ({ horon, endpoint }) => {
  const flood = Array.from({ length: 1500 }, () => "word ".repeat(100));
  endpoint.script(
    reply({ text: flood, calls: [["glob", { pattern: "*" }]] }),
    call("glob", { pattern: "a" }),
    say("end"),
  );
  horon.configure({ profile: "context_window = 2000000" });
  const session = await horon.session();
  const stalled = await bare(horon);
  await stalled.call("session.subscribe", { session: session.id, after: 0 });
  stalled.socket.pause();
  await session.prompt("go");
  const { seq: last, status } = await session.events.next("turn_ended");
  expect(status).toBe("completed");
  stalled.socket.resume();
  const stored = [];
  while (stored.at(-1) !== last) {
    const { seq } = JSON.parse(await stalled.read()).params;
    if (seq) stored.push(seq);
  }
  expect(stored).toEqual(session.events.events.flatMap((event) => event.seq ?? []));
});

test("a mode, a delivery or a decision that this version does not have is refused", async ({ horon }) => {
  const line = await bare(horon);
  const { id: session } = (await line.call("session.create", { cwd: horon.project })).result;
  for (const [method, params, known] of [
    ["session.create", { cwd: horon.project, settings: { mode: "later" } }, "read-only"],
    ["session.update", { session, settings: { mode: "later" } }, "read-only"],
    ["provider.choose", { settings: { mode: "later" } }, "read-only"],
    ["session.prompt", { session, id: "1", text: "go", delivery: "later" }, "steer"],
    ["queue.edit", { session, id: "1", delivery: "later" }, "steer"],
    ["approval.answer", { session, approval: "1", decision: "later" }, "always"],
  ] as const) {
    const { error } = await line.call(method, params);
    expect(error, method).toMatchObject({ data: { code: "invalid_params" }, message: expect.stringContaining(known) });
  }
});

test("what the person adds to a denial is stored, with its secrets masked", async ({ horon, endpoint }) => {
  horon.write(".env", "DB_PASSWORD=pw-4Rt8xW2mQv7LzK1n\n");
  const { id: session, client, events, prompt } = await horon.session({ mode: "ask" });
  endpoint.script(call("bash", { command: "touch a" }), say("Done"));
  await prompt("go");
  const approval = (await events.next("approval_requested")).approval.id;
  await client.call("approval.answer", { session, approval, decision: "deny", message: "Use pw-4Rt8xW2mQv7LzK1n" });
  await events.next("turn_ended");
  const log = horon.read(`${horon.home}/sessions/${session}/events.jsonl`);
  expect(log).toMatch(/"kind":"question_answered".*"message":"Use \[secret:DB_PASSWORD/);
  expect(log).not.toContain("4Rt8xW2m");
  expect(endpoint.turns[1]?.results[0]).toContain("They add: Use [secret:DB_PASSWORD");
});
