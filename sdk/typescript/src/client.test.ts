// The client against a daemon played by hand, for orders of events that a real one cannot be made to produce on cue.

import { expect, onTestFinished, test, vi } from "vitest";
import { type Change, Client, type Receiver } from "./index.ts";

class Line {
  readonly requests: { id: number; method: string; params: Record<string, unknown> }[] = [];
  readonly receiver: Receiver;
  readonly launch: boolean;

  constructor(receiver: Receiver, launch: boolean) {
    this.receiver = receiver;
    this.launch = launch;
  }

  say(message: object) {
    this.receiver.line(JSON.stringify(message));
  }

  /** Waits for the next request, which must be for this method. */
  async take(method: string) {
    const { id, ...request } = await vi.waitUntil(() => this.requests.shift(), { interval: 1, timeout: 20_000 });
    expect(request.method).toBe(method);
    return {
      params: request.params,
      answer: (result: unknown = {}) => this.say({ id, result }),
      refuse: (code: string) => this.say({ id, error: { message: code, data: { code } } }),
    };
  }

  event(seq: number) {
    this.say({ method: "event", params: { session: "s1", seq, type: "warning" } });
  }
}

function start() {
  const opened: Line[] = [];
  const client = new Client({
    name: "test",
    transport: {
      async open(receiver, { launch }) {
        const line = new Line(receiver, launch);
        opened.push(line);
        return { send: (text) => line.requests.push(JSON.parse(text)), close() {} };
      },
    },
  });
  onTestFinished(() => client.close());
  const dialled = () => vi.waitUntil(() => opened.shift(), { interval: 1, timeout: 20_000 });
  const accept = async () => {
    const line = await dialled();
    (await line.take("hello")).answer();
    await vi.waitUntil(() => client.state.status === "connected", { interval: 1 });
    return line;
  };
  return { client, dialled, accept };
}

const state = (last_seq: number) => ({ info: { id: "s1", last_seq } });

test("after a break, a repeatable call is sent again and any other fails", async () => {
  const { client, accept } = start();
  const listing = client.call("session.list", {});
  const creating = client.call("session.create", { cwd: "/p" });
  (await accept()).receiver.closed();
  await expect(creating).rejects.toMatchObject({ name: "HoronError", code: "disconnected" });
  const second = await accept();
  (await second.take("session.list")).answer({ sessions: [] });
  expect(await listing).toEqual({ sessions: [] });
  expect(second.requests).toEqual([]);
});

test("any call that a reloading daemon refused goes to its successor", async () => {
  const { client, accept } = start();
  const creating = client.call("session.create", { cwd: "/p" });
  const first = await accept();
  (await first.take("session.create")).refuse("reloading");
  first.receiver.closed();
  (await (await accept()).take("session.create")).answer({ id: "s1" });
  expect(await creating).toEqual({ id: "s1" });
});

test("a call under which every connection breaks is given up", async () => {
  const { client, accept } = start();
  const failure = client.call("session.list", {}).catch((error) => error.code);
  for (let round = 0; round < 3; round++) (await accept()).receiver.closed();
  expect(await failure).toBe("disconnected");
});

test("a refused hello fails the waiting calls with its reason", async () => {
  const { client, dialled } = start();
  const listing = client.call("session.list", {});
  (await (await dialled()).take("hello")).refuse("unsupported_protocol");
  await expect(listing).rejects.toMatchObject({ code: "unsupported_protocol" });
  expect(client.state.error?.code).toBe("unsupported_protocol");
});

test("two subscribers of one session each get their own stretch, once", async () => {
  const { client, accept } = start();
  const line = await accept();
  const heard: Record<string, unknown[]> = { tail: [], whole: [] };
  const tail = client.subscribe("s", {}, ({ seq }) => heard.tail?.push(seq));
  (await line.take("session.subscribe")).answer(state(2));
  client.subscribe("s1", { after: 0 }, ({ seq }) => heard.whole?.push(seq));
  line.event(3);
  const second = await line.take("session.subscribe");
  expect(second.params).toEqual({ session: "s1", after: 0 });
  second.answer(state(3));
  for (const seq of [1, 2, 3, 4]) line.event(seq);
  tail.close();
  line.event(5);
  expect(heard).toEqual({ tail: [3, 4], whole: [1, 2, 3, 4, 5] });
  expect(line.requests).toEqual([]);
});

test("a reconnect resumes subscriptions from the last seq and tells watchers to look again", async () => {
  const { client, accept } = start();
  const changes: Change[] = [];
  const onError = vi.fn();
  client.watch((change) => changes.push(change));
  client.subscribe("s1", { after: 0, onError }, () => {});
  const first = await accept();
  await first.take("daemon.watch");
  (await first.take("session.subscribe")).answer(state(7));
  first.event(7);
  expect(changes).toEqual([]);
  first.receiver.closed();
  const second = await accept();
  await second.take("daemon.watch");
  const again = await second.take("session.subscribe");
  expect(again.params.after).toBe(7);
  expect(changes).toEqual([{ type: "sessions" }, { type: "config" }]);
  again.refuse("not_found");
  expect(onError).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ code: "not_found" }));
});

test("half a surrogate pair does not make a line that the daemon cannot read", async () => {
  const { client, accept } = start();
  const line = await accept();
  const searching = client.call("session.search", { query: "😀😀".slice(0, 3) });
  const request = await line.take("session.search");
  expect(request.params.query).toBe("😀\ufffd");
  client.close();
  await expect(searching).rejects.toMatchObject({ code: "closed" });
});
