// What depends on time, on a clock of the test's. The rest is tested against the real relay, in tests/remote.

import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { concat, uint32 } from "./bytes.ts";
import { RemoteError } from "./errors.ts";
import { Relay } from "./relay.ts";
import type { WireListener } from "./wire.ts";

const HEARTBEAT_MS = 20_000;
const LIFETIME_MS = 900_000;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A relay that is online, behind sockets that answer each ping until `answers` is turned off. */
async function start() {
  const sockets: { listener: WireListener; said: { type: string; token?: string; seq?: number }[] }[] = [];
  const world = { answers: true, tokens: 0, failure: undefined as Error | undefined };
  const relay = new Relay({
    device: { id: "0".repeat(32), name: "Phone", platform: "web" },
    async access() {
      if (world.failure) throw world.failure;
      const claims = btoa(JSON.stringify({ sub: "a", iat: 0, exp: LIFETIME_MS / 1000 }));
      return { url: "https://relay.invalid", token: `header.${claims}.${++world.tokens}` };
    },
    dial(_url, listener) {
      const said: (typeof sockets)[0]["said"] = [];
      sockets.push({ listener, said });
      queueMicrotask(listener.opened);
      const answers = { hello: { type: "welcome", devices: [], heartbeat_ms: HEARTBEAT_MS }, ping: { type: "pong" } };
      const send = (text: unknown) => {
        const message = JSON.parse(String(text));
        said.push(message);
        const answer = answers[message.type as keyof typeof answers];
        if (answer && world.answers) queueMicrotask(() => listener.message(JSON.stringify(answer)));
      };
      return { send, close() {} };
    },
  });
  await relay.settled();
  const said = (type: string) => sockets.flatMap(({ said }) => said).filter((message) => message.type === type);
  return { relay, sockets, world, said };
}

test("a connection gets a new token before the old one ends, also after the account service has failed once", async () => {
  const { relay, sockets, world, said } = await start();
  world.failure = new Error("No network.");
  await vi.advanceTimersByTimeAsync(LIFETIME_MS / 2);
  expect(said("token")).toEqual([]);
  world.failure = undefined;
  await vi.advanceTimersByTimeAsync(LIFETIME_MS / 4);
  expect(said("token").map(({ token }) => token?.at(-1))).toEqual(["2"]);
  expect([relay.state.status, sockets.length]).toEqual(["online", 1]);

  world.failure = new RemoteError("signed_out");
  await vi.advanceTimersByTimeAsync(LIFETIME_MS);
  expect(relay.state).toMatchObject({ status: "halted", reason: "signed_out" });
});

test("a silent connection is given up after two and a half heartbeats", async () => {
  const { relay, sockets, world } = await start();
  world.answers = false;
  await vi.advanceTimersByTimeAsync(HEARTBEAT_MS * 2.5 - 1);
  expect(relay.state.status).toBe("online");
  world.answers = true;
  await vi.advanceTimersByTimeAsync(1_000);
  expect([relay.state.status, sockets.length]).toEqual(["online", 2]);
});

test("a nudge finds a dead connection within seconds, and cuts short the wait for the next attempt", async () => {
  const { relay, world } = await start();
  world.answers = false;
  world.failure = new Error("No network.");
  relay.nudge();
  await vi.advanceTimersByTimeAsync(4_000);
  expect(relay.state.status).toBe("away");

  await vi.advanceTimersByTimeAsync(600_000);
  Object.assign(world, { answers: true, failure: undefined });
  relay.nudge();
  await vi.advanceTimersByTimeAsync(0);
  expect(relay.state.status).toBe("online");
});

test("a device that was replaced comes back only when it is told to", async () => {
  const { relay, sockets } = await start();
  sockets[0]?.listener.message(JSON.stringify({ type: "error", code: "replaced" }));
  sockets[0]?.listener.closed();
  relay.nudge();
  await vi.advanceTimersByTimeAsync(LIFETIME_MS);
  expect([relay.state.reason, sockets.length]).toEqual(["replaced", 1]);
  relay.resume();
  await relay.settled();
  expect(relay.state.status).toBe("online");
});

test("messages that come together are acknowledged together", async () => {
  const { sockets, said } = await start();
  for (const seq of [7, 8, 9]) sockets[0]?.listener.message(concat(uint32(0), uint32(seq), new Uint8Array(17)));
  await vi.advanceTimersByTimeAsync(1_000);
  expect(said("ack")).toEqual([{ type: "ack", seq: 9 }]);
});
