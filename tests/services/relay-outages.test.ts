// The relay through crashes, stops and the loss of its database.

import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { selfSigned } from "../harness/certificate.ts";
import { listen, portOf } from "../harness/loopback.ts";
import { Postgres } from "../harness/postgres.ts";
import { Relay } from "../harness/relay.ts";
import { Issuer } from "../harness/relay-issuer.ts";
import { Account, count, relayForTest, request } from "./relay-account.ts";

const LEASE = ["--lease", "4s"];

let folder: string;
let issuer: Issuer;
let postgres: Postgres;
let account: Account;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "horon-relay-tls-"));
  issuer = await Issuer.start();
  postgres = await Postgres.start({ tls: selfSigned(folder, "DNS:localhost") });
});
beforeEach(() => {
  account = new Account(issuer);
});
afterAll(async () => {
  await Promise.all([issuer.close(), postgres?.close()]);
  rmSync(folder, { recursive: true });
});

const node = (flags: string[] = [], database = postgres.url) => relayForTest({ issuer: issuer.url, database, flags });
const health = async (relay: Relay) => (await fetch(`${relay.monitor}/health`)).status;

/** A way to Postgres on which the listener's connections can be made to hear nothing, with no sign of it. */
async function faultyNetwork() {
  const sockets: Socket[] = [];
  const listeners = new Set<Socket>();
  let lasting = false;
  const url = new URL(postgres.url);
  const port = Number(url.port);
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}).setNoDelay());
    near.on("data", (bytes) => bytes.includes("LISTEN") && (lasting ? far.unpipe() : listeners.add(far)));
    near.pipe(far).pipe(near);
  });
  await listen(server);
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  url.port = `${portOf(server)}`;
  const deafen = (options: { lasting: boolean }) => {
    lasting = options.lasting;
    for (const listener of listeners) listener.unpipe();
  };
  return { url: `${url}?sslmode=disable`, deafen };
}

describe.each(["SQLite", "Postgres"])("on %s", (storage) => {
  const start = () => (storage === "SQLite" ? relayForTest({ issuer: issuer.url }) : node());

  test("all that was confirmed or delivered outlives kill -9, and resumes at the cursor", async () => {
    const relay = await start();
    const [from, to] = await Promise.all([account.connect(relay), account.connect(relay)]);
    for (const ref of count(3000, 1)) from.send(to.id, `${ref}`, ref);
    await to.some("message", 20);
    await to.say({ type: "ack", seq: 10 }).settle();
    await relay.restart();
    await Promise.all([from.ending(), to.ending()]);

    const again = await account.connect(relay, { id: to.id });
    await again.send(to.id, "end").first("message", ({ payload }) => `${payload}` === "end");
    const resumed = again.all("message").slice(0, -1);
    expect(resumed.map(({ seq, payload }) => [seq, Number(payload)])).toEqual(
      count(resumed.length, 11).map((n) => [n, n]),
    );
    expect(10 + resumed.length).toBeGreaterThanOrEqual(Math.max(from.all("stored").length, to.all("message").length));
    if (storage === "SQLite") expect(await account.device(relay, from.id)).toMatchObject({ online: false });
  });

  test("SIGTERM tells devices to come back, leaves them offline, and forgets no sign-out", async () => {
    const relay = await start();
    const left = new Account(issuer);
    const revoked = await left.token();
    await left.request(relay, "POST", "/v1/account/sign-out");
    const device = await account.connect(relay);
    await relay.program.kill("SIGTERM");
    expect(await device.ending()).toMatchObject({ code: "unavailable", message: expect.stringMatching(/stopping/) });
    expect((await relay.program.finished).code).toBe(0);
    await relay.restart();
    expect(await account.devices(relay)).toMatchObject([{ online: false }]);
    expect((await request(relay, revoked)).status).toBe(401);
  });
});

test("the devices of a killed node go offline, but for one that has moved to another", async () => {
  const [doomed, survivor] = await Promise.all([node(LEASE), node(["--lease", "10s"])]);
  const [lost, moved] = await Promise.all([account.connect(doomed), account.connect(doomed)]);
  const watcher = await account.connect(survivor);
  await doomed.kill();
  await watcher.send(moved.id, "meanwhile", 1).first("stored");
  expect(await (await account.connect(survivor, { id: moved.id })).texts(1)).toEqual(["meanwhile"]);
  await watcher.first("presence", ({ device }) => device.id === lost.id && !device.online);
  expect(await account.device(survivor, moved.id)).toMatchObject({ online: true });
});

test("a node whose listener is cut or goes deaf catches up, and if that lasts sends its devices away", async () => {
  const [brief, lasting] = await Promise.all([faultyNetwork(), faultyNetwork()]);
  const [steady, shaky, deaf] = await Promise.all([
    node(),
    node(["--lease", "8s"], brief.url),
    node(LEASE, lasting.url),
  ]);
  const [from, to, stranded] = await Promise.all([
    account.connect(steady),
    account.connect(shaky),
    account.connect(deaf),
  ]);

  // Once this has arrived, so have the signals of the hellos, which would wake the connection too.
  from.send(to.id, "heard");
  await to.texts(1);
  brief.deafen({ lasting: false });
  lasting.deafen({ lasting: true });
  from.send(to.id, "unheard");
  expect(await to.texts(2)).toEqual(["heard", "unheard"]);
  await shaky.program.printed(/fell silent/, "stderr");

  expect(await stranded.ending()).toMatchObject({ code: "unavailable" });
  expect(await health(deaf)).toBe(503);
  await from.first("presence", ({ device }) => device.id === stranded.id && !device.online);

  await postgres.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'");
  from.send(to.id, "cut");
  expect(await to.texts(3)).toEqual(["heard", "unheard", "cut"]);
  await expect.poll(() => steady.metric("listener_errors_total")).toBe(1);
});

test("a node outlives a crash of Postgres, and a device that left meanwhile is offline", async () => {
  const relay = await node(["--lease", "10s"]);
  const device = await account.connect(relay);
  await device.send(device.id, "kept", 1).first("stored");
  const leaver = await account.connect(relay);
  await postgres.stop();
  await leaver.close();
  await expect.poll(() => relay.metric("database_errors_total")).toBeGreaterThan(0);
  await postgres.resume();

  await expect.poll(() => account.device(relay, leaver.id)).toMatchObject({ online: false });
  await expect.poll(() => health(relay)).toBe(200);
  expect(await (await account.connect(relay, { id: device.id })).texts(1)).toEqual(["kept"]);
});

test("devices that have been gone for half a year are forgotten, and so are old sign-outs", async () => {
  const relay = await node(LEASE);
  const [gone, kept] = [await account.register(relay), await account.register(relay)];
  await postgres.query(`UPDATE devices SET last_seen = last_seen - 181 * 86400000::bigint WHERE id = '\\x${gone}';
    INSERT INTO sign_outs VALUES ('old', ${Date.now() - 25 * 3_600_000}), ('recent', ${Date.now() - 23 * 3_600_000})`);
  await expect.poll(() => account.devices(relay)).toMatchObject([{ id: kept }]);
  await expect
    .poll(() => postgres.query("SELECT account FROM sign_outs WHERE account IN ('old', 'recent')"))
    .toBe("recent");
});

test("Postgres's certificate is checked, and its password is never printed", async () => {
  const verified = `${postgres.url.replace("127.0.0.1", "localhost")}?sslmode=verify-full`;
  const relay = await node([], `${verified}&sslrootcert=${join(folder, "cert.pem")}`);
  await account.connect(relay);
  const error = await Relay.start({ issuer: issuer.url, database: verified }).catch(String);
  expect(error).toMatch(/cannot be opened.*certificate/);
  expect(error).not.toContain(new URL(postgres.url).password);
});

test("the first migration is as it was released, and a database from a newer relay is left alone", async () => {
  await node();
  const checksum = await postgres.query("SELECT encode(checksum, 'hex') FROM _sqlx_migrations WHERE version = 1");
  expect(checksum.slice(0, 32)).toBe("db85685aea8465c91af400a0b3151231");
  await postgres.query("INSERT INTO _sqlx_migrations VALUES (999, 'later', now(), true, '', 0)");
  onTestFinished(async () => void (await postgres.query("DELETE FROM _sqlx_migrations WHERE version = 999")));
  await expect(node()).rejects.toThrow("A newer horon-relay has migrated the database");
});
