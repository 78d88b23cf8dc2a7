// What the relay adds to a message, how many it carries, and what idle devices cost it.

import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, fsyncSync, mkdtempSync, openSync, rmSync, writeSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket, WebSocketServer } from "ws";
import { Postgres } from "../../tests/harness/postgres.ts";
import { Relay } from "../../tests/harness/relay.ts";
import { Device, envelope } from "../../tests/harness/relay-device.ts";
import { Issuer } from "../../tests/harness/relay-issuer.ts";
import { cpuMs, median, percentile, print, residentMegabytes, sum } from "./measure.ts";

const SAMPLES = 2000;
const SECONDS = 5;
const IDLE_DEVICES = 10_000;
/** A recipient acknowledges after this many messages, or sooner if its sender would have to wait. */
const ACK_EVERY = 64;

interface Deployment {
  issuer: Issuer;
  /** Senders connect to the first and recipients to the second. On SQLite they are the same. */
  nodes: [Relay, Relay];
}

const pids = ({ nodes }: Deployment) => [...new Set(nodes.map(({ program }) => program.child.pid ?? 0))];

async function deployed(storage: "SQLite" | "Postgres", measure: (on: Deployment) => Promise<void>): Promise<void> {
  const issuer = await Issuer.start();
  const postgres = storage === "Postgres" ? await Postgres.start({ durable: true }) : undefined;
  const relays: Relay[] = [];
  try {
    // The limit on an account's rate is lifted, or it would be what is measured.
    const options = { issuer: issuer.url, database: postgres?.url, flags: ["--send-rate", "1000"] };
    const first = await Relay.start(options);
    relays.push(first);
    if (postgres) relays.push(await Relay.start(options));
    await measure({ issuer, nodes: [first, relays[1] ?? first] });
  } finally {
    await Promise.all([issuer.close(), ...relays.map((relay) => relay.close())]);
    await postgres?.close();
  }
}

/** Two devices of a new account. */
async function pair({ issuer, nodes }: Deployment): Promise<[Device, Device]> {
  const token = await issuer.token(randomUUID());
  const from = await Device.connect(nodes[0].url, token);
  const to = await Device.connect(nodes[1].url, token);
  await from.first("presence");
  return [from, to];
}

/** Hands a device's binary messages to `receive`, and keeps none. Anything but a pong or a presence is a failure. */
function listen(device: Device, receive: (seq: number, payload: Buffer) => void): void {
  device.socket.removeAllListeners("message").on("message", (data: Buffer, binary) => {
    if (binary) receive(Number(data.readBigInt64BE()), data.subarray(24));
    else assert.match(data.toString(), /"pong"|"presence"/);
  });
}

/** Every message waits for one of these, so the disk can decide the figures. */
function syncMs(): number {
  const folder = mkdtempSync(join(tmpdir(), "horon-sync-"));
  const file = openSync(join(folder, "probe"), "w");
  const times = Array.from({ length: 200 }, () => {
    const began = performance.now();
    writeSync(file, Buffer.alloc(4096), 0, 4096, 0);
    fsyncSync(file);
    return performance.now() - began;
  });
  closeSync(file);
  rmSync(folder, { recursive: true });
  return median(times);
}

async function latency(on: Deployment): Promise<void> {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const client = new WebSocket(`ws://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const [[accepted]] = await Promise.all([once(server, "connection"), once(client, "open")]);
  const [from, to] = await pair(on);
  listen(to, (seq) => seq % ACK_EVERY === 0 && to.say({ type: "ack", seq }));

  const payload = randomBytes(256);
  const time = async (sender: WebSocket, recipient: WebSocket) => {
    const message = envelope(to.id, payload);
    const began = performance.now();
    sender.send(message);
    let [data, binary] = await once(recipient, "message");
    while (!binary) [data, binary] = await once(recipient, "message");
    const took = performance.now() - began;
    assert.deepEqual(data.subarray(-payload.length), payload);
    // The pause lets every thread fall asleep, as it would between a model's chunks.
    await sleep(1);
    return took;
  };
  const direct: number[] = [];
  const relayed: number[] = [];
  while (relayed.length < SAMPLES) {
    direct.push(await time(client, accepted));
    relayed.push(await time(from.socket, to.socket));
  }
  const added = (percent: number) => percentile(relayed, percent) - percentile(direct, percent);
  print("a write and sync of the disk, median", `${syncMs().toFixed(2)} ms`);
  print("a direct WebSocket, median", `${median(direct).toFixed(2)} ms`);
  print("added, median", `${added(50).toFixed(2)} ms`);
  print("added, 99th percentile", `${added(99).toFixed(2)} ms`);
  client.close();
  server.close();
  await Promise.all([from.close(), to.close()]);
}

/** Each sender keeps `window` messages on their way. Every message's place in the order is checked. */
async function throughput(on: Deployment, pairs: number, window: number, bytes: number): Promise<void> {
  const devices = await Promise.all(Array.from({ length: pairs }, () => pair(on)));
  const payload = randomBytes(bytes);
  const began = performance.now();
  const cpu = cpuMs(pids(on));
  const ownCpu = cpuMs([process.pid]);
  const stream = ([from, to]: [Device, Device]) =>
    new Promise<number>((resolve) => {
      let sent = 0;
      let received = 0;
      const send = () => {
        payload.writeUInt32BE(++sent);
        from.send(to.id, payload);
      };
      listen(from, () => assert.fail("A sender was sent a message."));
      listen(to, (seq, message) => {
        received++;
        assert.deepEqual([seq, message.readUInt32BE(), message.length], [received, received, bytes]);
        if (received % Math.min(ACK_EVERY, 2 ** 19 / bytes) === 0) to.say({ type: "ack", seq });
        if (performance.now() - began < SECONDS * 1000) send();
        else if (received === sent) resolve(received);
      });
      while (sent < window) send();
    });
  const messages = sum(await Promise.all(devices.map(stream)));
  const took = performance.now() - began;
  const cores = (ms: number) => (ms / took).toFixed(2);
  const rate = `${Math.round((messages * 1000) / took)} a second, ${((messages * bytes) / took / 1000).toFixed(1)} MB/s`;
  const used = `cores: relay ${cores(cpuMs(pids(on)) - cpu)}, clients ${cores(cpuMs([process.pid]) - ownCpu)}`;
  print(`${pairs} senders, ${window} of ${bytes} B in flight`, `${rate} (${used})`);
  await Promise.all(devices.flat().map((device) => device.close()));
}

async function idle(on: Deployment): Promise<void> {
  const [pid = 0] = pids(on);
  print("memory with no device", `${residentMegabytes(pid).toFixed(0)} MB`);
  const devices: Device[] = [];
  const began = performance.now();
  while (devices.length < IDLE_DEVICES) {
    devices.push(...(await Promise.all(Array.from({ length: 50 }, () => pair(on)))).flat());
  }
  print("devices connected a second", `${Math.round((IDLE_DEVICES * 1000) / (performance.now() - began))}`);
  const cpu = cpuMs([pid]);
  const { heartbeat_ms } = await (devices[0] as Device).first("welcome");
  await sleep(heartbeat_ms);
  await Promise.all(devices.map((device) => device.first("pong")));
  assert.equal(await on.nodes[0].metric("devices"), IDLE_DEVICES);
  print(`memory with ${IDLE_DEVICES} idle devices`, `${residentMegabytes(pid).toFixed(0)} MB`);
  print("CPU for their heartbeats", `${(((cpuMs([pid]) - cpu) * 100) / heartbeat_ms).toFixed(1)}% of a core`);
}

async function speed(on: Deployment): Promise<void> {
  await latency(on);
  await throughput(on, 32, 1, 256);
  await throughput(on, 32, 256, 256);
  await throughput(on, 8, 32, 32 * 1024);
}

export async function relay(): Promise<void> {
  const heading = (text: string) => console.log(` ${text} (load average ${loadavg()[0]?.toFixed(1)})`);
  heading("SQLite");
  await deployed("SQLite", speed);
  heading("two nodes with Postgres, from one to the other");
  await deployed("Postgres", speed);
  heading("idle devices, on SQLite");
  await deployed("SQLite", idle);
}
