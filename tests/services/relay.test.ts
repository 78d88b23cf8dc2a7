// The relay's protocol, on SQLite and with the two ends on different nodes.

import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { Postgres } from "../harness/postgres.ts";
import { Relay } from "../harness/relay.ts";
import { Device, newId } from "../harness/relay-device.ts";
import { Issuer } from "../harness/relay-issuer.ts";
import { Account, count, refusal, request } from "./relay-account.ts";

const LIMITS = ["--send-rate", "1000", "--device-queue", "8", "--account-queue", "10", "--max-devices", "6"];
const LARGEST = Buffer.alloc(64 * 1024, "x");

describe.each(["SQLite", "two nodes with Postgres"])("on %s", (storage) => {
  let issuer: Issuer;
  let postgres: Postgres | undefined;
  let east: Relay;
  let west: Relay;
  let account: Account;

  beforeAll(async () => {
    issuer = await Issuer.start();
    if (storage !== "SQLite") postgres = await Postgres.start();
    const start = () => Relay.start({ issuer: issuer.url, database: postgres?.url, flags: LIMITS });
    const first = start();
    // Both nodes find an empty database, and must migrate it in turn.
    [east, west] = await Promise.all([first, postgres ? start() : first]);
  });
  beforeEach(() => {
    account = new Account(issuer);
  });
  afterAll(async () => {
    await Promise.all([east?.close(), west?.close(), issuer.close()]);
    await postgres?.close();
  });

  test("devices see each other come, change and go", async () => {
    const described = { name: "<img src=x> Büro ☕'; --", platform: "macos", capabilities: ["host"] };
    const computer = await account.connect(east, described);
    const phone = await account.connect(west);
    const { devices, heartbeat_ms } = await phone.first("welcome");
    expect(heartbeat_ms).toBe(25_000);
    const online = { online: true, connection: expect.any(String), last_seen: expect.any(Number) };
    expect(devices).toHaveLength(2);
    expect(devices).toContainEqual({ id: computer.id, ...described, ...online });
    expect((await computer.first("presence")).device).toMatchObject({ id: phone.id, ...online });

    const left = Date.now();
    await computer.close();
    const { device } = await phone.first("presence");
    expect(device).toMatchObject({ id: computer.id, online: false, connection: null });
    expect(device.last_seen).toBeGreaterThanOrEqual(left);
    expect(await account.device(east, computer.id)).toEqual(device);

    await account.connect(west, { id: computer.id, name: "Renamed" });
    const back = await phone.first("presence", ({ device }) => device.online);
    expect(back.device).toMatchObject({ name: "Renamed", capabilities: [] });
    expect(devices.map(({ connection }) => connection)).not.toContain(back.device.connection);
  });

  test("a message arrives whole, and only a ref that is not 0 is confirmed", async () => {
    const [from, to] = await Promise.all([account.connect(east), account.connect(west)]);
    const payloads = [randomBytes(64 * 1024), Buffer.alloc(0), Buffer.from([0])];
    for (const [index, payload] of payloads.entries()) from.send(to.id, payload, [7, 0, 0xffffffff][index]);
    const messages = await to.some("message", 3);
    expect(messages.map(({ payload }) => payload.toString("hex"))).toEqual(payloads.map((one) => one.toString("hex")));
    expect(messages).toMatchObject([1, 2, 3].map((seq) => ({ seq, from: from.id })));
    expect((await from.some("stored", 2)).map(({ ref }) => ref)).toEqual([7, 0xffffffff]);
    await from.say({ type: "from-a-newer-client" }).say({ type: "ping" }).first("pong");
  });

  test("another account can neither see, reach, replace nor remove a device", async () => {
    const own = await account.connect(east);
    const other = new Account(issuer);
    const stranger = await other.connect(west);
    expect((await other.devices(east)).map(({ id }) => id)).toEqual([stranger.id]);
    const refused = await stranger.send(own.id, "hello", 1).first("refused");
    expect(refused).toMatchObject({ ref: 1, to: own.id, code: "unknown_device" });
    expect((await other.request(west, "DELETE", `/v1/devices/${own.id}`)).status).toBe(404);

    const twin = await other.connect(east, { id: own.id });
    expect(await stranger.send(own.id, "theirs").first("presence")).toBeDefined();
    expect(await twin.texts(1)).toEqual(["theirs"]);
    expect(await own.send(own.id, "ours").texts(1)).toEqual(["ours"]);
    expect(own.heard.map(({ type }) => type)).toEqual(["welcome", "message"]);
  });

  test("messages wait for a device, and resume after its ack", async () => {
    const id = await account.register(west);
    const sender = await account.connect(east);
    for (const ref of count(5, 1)) sender.send(id, `${ref}`, ref);
    await sender.some("stored", 5);

    const first = await account.connect(west, { id });
    expect(await first.texts(5)).toEqual(["1", "2", "3", "4", "5"]);
    await first.say({ type: "ack", seq: 2 }).settle();
    const second = await account.connect(east, { id });
    expect(await second.texts(3)).toEqual(["3", "4", "5"]);
    // An ack of more than it was given deletes nothing, and hides nothing that comes later.
    await second.say({ type: "ack", seq: 2 ** 52 }).settle();
    sender.send(id, "6");
    expect(await (await account.connect(west, { id })).texts(4)).toEqual(["3", "4", "5", "6"]);
  });

  test("the full windows of four senders at once all fit, and arrive in order with no gap", async () => {
    const pieces = 4100;
    const to = await account.connect(west);
    const senders = await Promise.all([east, west, east, west].map((relay) => account.connect(relay)));
    for (const piece of count(pieces)) for (const sender of senders) sender.send(to.id, `${piece}`.padEnd(27));
    const messages = await to.some("message", 4 * pieces);
    expect(messages.map(({ seq }) => seq)).toEqual(count(4 * pieces, 1));
    for (const sender of senders) {
      const own = messages.filter(({ from }) => from === sender.id);
      expect(own.map(({ payload }) => Number(payload))).toEqual(count(pieces));
    }
  });

  test("a connection is announced before its messages, and its end after them", async () => {
    const to = await account.connect(west);
    const id = newId();
    for (const round of count(10)) {
      to.heard.length = 0;
      const from = (await Device.open(east.url)).hello(await account.token(), { id }).send(to.id, "first");
      await to.first("message");
      await from.send(to.id, `last ${round}`).close();
      await to.first("presence", ({ device }) => !device.online);
      expect(to.heard.map(({ type }) => type)).toEqual(["presence", "message", "message", "presence"]);
    }
  });

  test("queues are bounded for a device and for its account, and acks make room", async () => {
    const [gone, lost] = [await account.register(west), await account.register(west)];
    const [from, live] = await Promise.all([account.connect(east), account.connect(west)]);
    const fill = async (to: string) => {
      from.heard.length = 0;
      for (const ref of count(130, 1)) from.send(to, LARGEST, ref);
      await from.settle();
      return { stored: from.all("stored").length, refused: from.all("refused")[0] };
    };
    const full = (whose: RegExp) => ({ code: "queue_full", message: expect.stringMatching(whose) });
    expect(await fill(gone)).toMatchObject({ stored: 127, refused: { ref: 128, ...full(/that device/) } });
    expect(await fill(lost)).toMatchObject({ stored: 32, refused: full(/account/) });
    // A quarter of its queue is a connected device's, whatever waits for the others.
    expect(await fill(live.id)).toMatchObject({ stored: 31 });

    const drain = async (device: Device, seq: number) => {
      await device.some("message", seq);
      await device.say({ type: "ack", seq }).settle();
    };
    await drain(live, 31);
    await drain(await account.connect(west, { id: gone }), 127);
    expect(await fill(lost)).toMatchObject({ stored: 95 });
  });

  test("a new connection replaces the old one", async () => {
    const [old, other] = await Promise.all([account.connect(east), account.connect(east)]);
    const renewed = await account.connect(west, { id: old.id });
    expect(await old.ending()).toMatchObject({ code: "replaced" });
    other.send(old.id, "hello");
    expect(await renewed.texts(1)).toEqual(["hello"]);
    expect(await account.device(east, old.id)).toMatchObject({ online: true });
  });

  test("a removed device loses its live connection and its messages", async () => {
    const [from, removed] = await Promise.all([account.connect(east), account.connect(west)]);
    await from.send(removed.id, "old", 1).first("stored");
    await from.settle();
    expect((await account.request(east, "DELETE", `/v1/devices/${removed.id}`)).status).toBe(204);
    removed.send(from.id, "too late");
    expect(await removed.ending()).toMatchObject({ code: "removed" });
    expect(await from.first("removed")).toMatchObject({ id: removed.id });
    expect(await from.send(removed.id, "lost").first("refused")).toMatchObject({ code: "unknown_device" });
    expect(from.all("message")).toEqual([]);

    const again = await account.connect(west, { id: removed.id });
    from.send(again.id, "new");
    expect(await again.texts(1)).toEqual(["new"]);
  });

  test("a device's token can neither sign the account out nor delete it", async () => {
    const device = await account.connect(west);
    const token = await account.token();
    expect((await request(east, token, "POST", "/v1/account/sign-out")).status).toBe(403);
    expect((await request(east, token, "DELETE", "/v1/account")).status).toBe(403);
    expect(await account.device(east, device.id)).toMatchObject({ online: true });
  });

  test("signing out ends connections and tokens on every node, and the next token works at once", async () => {
    const before = await account.issuersToken();
    const devices = await Promise.all([account.connect(east), account.connect(west)]);
    expect((await request(east, before, "POST", "/v1/account/sign-out")).status).toBe(204);
    const after = await account.token();
    expect((await request(west, after)).status).toBe(200);
    for (const device of devices) expect(await device.ending()).toMatchObject({ code: "unauthorized" });
    expect(await refusal(west, before)).toMatchObject({ code: "unauthorized" });
    expect((await request(west, before)).status).toBe(401);
    expect((await request(west, before, "DELETE", `/v1/devices/${devices[0].id}`)).status).toBe(401);
    expect((await request(west, before, "DELETE", "/v1/account")).status).toBe(401);
    expect(await account.devices(east)).toMatchObject([{ online: false }, { online: false }]);
  });

  test("deleting the account removes its devices and messages", async () => {
    const device = await account.connect(west, { name: "A doomed name" });
    await device.send(device.id, "a doomed payload", 1).first("stored");
    const stored = async () => (await postgres?.dump()) ?? east.dump().toString("latin1");
    expect(await stored()).toContain("a doomed payload");
    expect((await account.request(east, "DELETE", "/v1/account")).status).toBe(204);
    expect(await device.ending()).toMatchObject({ code: "unauthorized" });
    expect(await account.devices(west)).toEqual([]);
    const again = await account.connect(west, { id: device.id });
    expect(await again.send(again.id, "new").texts(1)).toEqual(["new"]);
    if (postgres) expect(await stored()).not.toContain("doomed");
  });

  test("devices that connect at once cannot pass the account's limit", async () => {
    const token = await account.token();
    const devices = await Promise.all(count(10).map((index) => Device.open((index % 2 ? east : west).url)));
    const outcomes = await Promise.allSettled(devices.map((device) => device.hello(token).first("welcome")));
    expect(outcomes.filter(({ status }) => status === "fulfilled")).toHaveLength(6);
    const codes = devices.flatMap((device) => device.all("error")).map(({ code }) => code);
    expect(codes).toEqual(Array(4).fill("too_many_devices"));
    await account.connect(east, { id: (await account.devices(east))[0]?.id });
  });

  test("logs and metrics name no account, device, token or payload", async () => {
    const token = await account.token();
    const device = await Device.connect(east.url, token, { name: "Secret name" });
    await device.send(device.id, "Secret payload").first("message");
    await device.say({ type: "ack", seq: "Secret word" }).ending();
    const metrics = await (await fetch(`${east.monitor}/metrics`)).text();
    expect(metrics).toMatch(/^horon_relay_stored_total [1-9]/m);
    expect(metrics).toMatch(/^horon_relay_refusals_total\{code="invalid"\} [1-9]/m);
    for (const secret of ["Secret", "account-", device.id, token]) expect(metrics + east.logs()).not.toContain(secret);
    expect(east.logs() + west.logs()).not.toContain("failed");
  });
});
