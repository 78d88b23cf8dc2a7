// What the relay does with bad input, with too much of anything, and with connections that have died.

import { once } from "node:events";
import { statSync } from "node:fs";
import { connect } from "node:net";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { Relay } from "../harness/relay.ts";
import { Device, type Greeting, newId } from "../harness/relay-device.ts";
import { Issuer } from "../harness/relay-issuer.ts";
import { until } from "../harness/until.ts";
import { Account, count, refusal, relayForTest, request } from "./relay-account.ts";

const LARGEST = Buffer.alloc(64 * 1024);

let issuer: Issuer;
let relay: Relay;
let account: Account;
let mute: Device;
let muteSocket: Promise<unknown>;

beforeAll(async () => {
  issuer = await Issuer.start();
  relay = await Relay.start({ issuer: issuer.url, flags: ["--send-rate", "1000"] });
  // Their ten seconds pass while the other tests run.
  mute = await Device.open(relay.url);
  muteSocket = once(connect(Number(new URL(relay.url).port), "127.0.0.1").resume(), "close");
});
beforeEach(() => {
  account = new Account(issuer);
});
afterAll(() => Promise.all([relay?.close(), issuer.close()]));

const relayWith = (...flags: string[]) => relayForTest({ issuer: issuer.url, flags });

test.each<[string, Greeting, string]>([
  ["an id in capitals", { id: "A".repeat(32) }, "invalid"],
  ["a short id", { id: "abc" }, "invalid"],
  ["a control character", { name: "a\0b" }, "invalid"],
  ["a long name", { name: "é".repeat(129) }, "too_large"],
  ["a long platform", { platform: "p".repeat(65) }, "too_large"],
  ["many capabilities", { capabilities: count(17).map(String) }, "too_large"],
  ["a long capability", { capabilities: ["c".repeat(33)] }, "too_large"],
])("a hello with %s registers nothing", async (_, greeting, code) => {
  expect(await refusal(relay, await account.token(), greeting)).toMatchObject({ code });
  expect(await account.devices(relay)).toEqual([]);
});

test.each<[string, (device: Device) => unknown, string]>([
  ["text that is not JSON", ({ socket }) => socket.send("{"), "invalid"],
  ["text that is not UTF-8", ({ socket }) => socket.send(Buffer.from([0xff]), { binary: false }), "invalid"],
  ["an ack without a number", (device) => device.say({ type: "ack" }), "invalid"],
  ["a second hello", (device) => device.hello("token"), "invalid"],
  ["half a header", ({ socket }) => socket.send(Buffer.alloc(19)), "invalid"],
  ["a long text", (device) => device.say({ type: "ping", more: "x".repeat(8192) }), "too_large"],
  ["a byte too many", (device) => device.send(device.id, Buffer.alloc(LARGEST.length + 1)), "too_large"],
  ["too many fragments", ({ socket }) => count(3).map(() => socket.send(LARGEST, { fin: false })), "too_large"],
])("%s ends the connection, and what came before still arrives", async (_, send, code) => {
  const [from, to] = await Promise.all([account.connect(relay), account.connect(relay)]);
  send(from.send(to.id, "before"));
  expect(await from.ending()).toMatchObject({ code });
  expect(await to.texts(1)).toEqual(["before"]);
});

test("nothing but a hello may come first", async () => {
  const [one, other] = await Promise.all([Device.open(relay.url), Device.open(relay.url)]);
  expect(await one.send(newId(), "early").ending()).toMatchObject({ code: "invalid" });
  expect(await other.say({ type: "ping" }).ending()).toMatchObject({ code: "invalid" });
  expect(await (await fetch(`${relay.url}/v1/connect`)).text()).toContain("Upgrade header");
});

test("health and metrics are on the monitor's port alone, and the database is its owner's", async () => {
  const status = async (url: string) => (await fetch(url)).status;
  for (const path of ["/health", "/metrics"]) {
    expect([await status(relay.url + path), await status(relay.monitor + path)]).toEqual([404, 200]);
  }
  expect(statSync(relay.database).mode & 0o777).toBe(0o600);
});

test("a reader that stalls holds up no sender, and later misses nothing", async () => {
  const [from, to] = await Promise.all([account.connect(relay), account.connect(relay)]);
  const delivered = await relay.metric("delivered_total");
  to.socket.pause();
  for (const ref of count(250, 1)) from.send(to.id, LARGEST, ref);
  await from.some("stored", 250);
  // The sockets' buffers take a few megabytes. The rest has not been read from the log.
  expect((await relay.metric("delivered_total")) - delivered).toBeLessThan(200);
  to.socket.resume();
  expect((await to.some("message", 250)).map(({ seq }) => seq)).toEqual(count(250, 1));
});

test("an account that sends fast is read more slowly, over all its devices, and loses nothing", async () => {
  const relay = await relayWith("--send-rate", "1");
  const to = await account.connect(relay);
  const senders = await Promise.all(count(3).map(() => account.connect(relay)));
  const began = Date.now();
  for (const _ of count(15)) for (const from of senders) from.send(to.id, LARGEST);
  await to.some("message", 45);
  // No sender reaches the first megabyte, which is free. Together they pass the second, which takes a second.
  expect(Date.now() - began).toBeGreaterThanOrEqual(950);
});

test("the whole log is bounded, and its last quarter is kept for connected devices", async () => {
  const relay = await relayWith("--max-log", "1", "--lease", "10m");
  const away = await account.register(relay);
  const from = await account.connect(relay);
  const fill = async (sender: Device, to: string) => {
    for (const ref of count(20, 1)) await sender.send(to, LARGEST, ref).settle();
    return { stored: sender.all("stored").length, refused: sender.all("refused")[0] };
  };
  const refused = { code: "queue_full", message: expect.stringMatching(/storage is full/) };
  expect(await fill(from, away)).toMatchObject({ stored: 12, refused });
  const other = await new Account(issuer).connect(relay);
  expect(await fill(other, other.id)).toMatchObject({ stored: 4, refused });
});

test("hellos and requests are limited for each account, but signing out is not", async () => {
  const relay = await relayWith("--max-hellos", "2");
  await Promise.all([account.connect(relay), account.connect(relay)]);
  expect(await refusal(relay, await account.token())).toMatchObject({ code: "rate_limited" });
  await new Account(issuer).connect(relay);

  const token = await account.token();
  const remove = async () => (await request(relay, token, "DELETE", "/v1/devices/none")).status;
  await until("the limit", async () => (await Promise.all(count(200).map(remove))).includes(429));
  expect((await account.request(relay, "POST", "/v1/account/sign-out")).status).toBe(204);
});

test("idle strangers cannot keep a device out, and a full node says so", async () => {
  const relay = await relayWith("--max-unauthenticated", "2", "--max-connections", "1");
  const oldest = await Device.open(relay.url);
  await Device.open(relay.url);
  const device = await account.connect(relay);
  expect(await oldest.ending()).toMatchObject({ code: "rate_limited" });
  for (const _ of count(3)) await Device.open(relay.url);
  await device.say({ type: "ping" }).first("pong");
  expect(await refusal(relay, await account.token())).toMatchObject({ code: "unavailable" });
  expect(await relay.metric("devices")).toBe(1);
});

test("old messages are deleted, and a device that has long been offline gives up its place", async () => {
  const relay = await relayWith("--max-age", "200ms", "--lease", "3s", "--max-devices", "3");
  const [oldest, away] = [await account.register(relay), await account.register(relay)];
  const from = await account.connect(relay);
  await from.send(away, "old", 1).first("stored");
  await expect.poll(() => relay.metric("expired_total")).toBe(1);

  await account.connect(relay);
  expect(await from.first("removed")).toMatchObject({ id: oldest });
  const back = await account.connect(relay, { id: away });
  from.send(away, "new");
  expect(await back.texts(1)).toEqual(["new"]);
  expect(await refusal(relay, await account.token())).toMatchObject({ code: "too_many_devices" });
});

test("a connection that falls silent goes offline, while one that pings stays", async () => {
  const relay = await relayWith("--heartbeat", "800ms");
  const alive = await account.connect(relay);
  const dead = await account.connect(relay);
  dead.stopPinging();
  dead.socket.pause();
  const { device } = await alive.first("presence", ({ device }) => !device.online);
  expect(device.id).toBe(dead.id);
  dead.socket.resume();
  expect(await dead.ending()).toMatchObject({ code: "unavailable", message: expect.stringMatching(/ping/) });
  expect(await account.device(relay, alive.id)).toMatchObject({ online: true });
});

test.each<[string, () => Partial<Parameters<typeof Relay.start>[0]>, RegExp]>([
  ["an issuer without TLS", () => ({ issuer: "http://horon.invalid" }), /needs https/],
  ["an issuer with a path", () => ({ issuer: `${issuer.url}/auth` }), /leave out the path/],
  ["a time without a unit", () => ({ flags: ["--max-age", "7"] }), /ms, s, m, h or d/],
  ["a port that is taken", () => ({ port: Number(new URL(relay.url).port) }), /Choose another with --listen/],
  ["another relay's SQLite file", () => ({ database: relay.database }), /Several nodes need Postgres/],
  ["another kind of database", () => ({ database: "mysql://db.invalid/relay" }), /or a postgres:.. URL/],
])("it does not start with %s", async (_, options, advice) => {
  await expect(Relay.start({ issuer: issuer.url, ...options() })).rejects.toThrow(advice);
});

test("a socket that says nothing is closed", async () => {
  expect(await mute.ending()).toMatchObject({ code: "invalid", message: expect.stringMatching(/10 seconds/) });
  await muteSocket;
});
