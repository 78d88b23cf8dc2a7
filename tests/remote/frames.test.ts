// What a hostile relay could do to frames and letters, and what it can read of them.

import { randomBytes } from "node:crypto";
import { KIND } from "../../web/src/relay/index.ts";
import { expect, say, until } from "../harness/index.ts";
import { type Device, KIND_AT, test } from "./stage.ts";

type Message = Parameters<Device["tamper"]>[0];

const rename = (session: string, title: string) =>
  JSON.stringify({ id: title, method: "session.update", params: { session, tags: { title } } });

/** A channel that has said `hello`. */
async function greeted(phone: Device) {
  const lines: string[] = [];
  const connection = await phone.transport.open({ line: (line) => lines.push(line), closed() {} }, { launch: false });
  connection.send(JSON.stringify({ id: 0, method: "hello", params: { protocol: 1, client: "tests" } }));
  await until("the welcome", () => lines.length > 0);
  return { ...connection, send: (line: string) => connection.send(line), lines };
}

const flipped = (message: Message) => message.map((byte, at) => (at === message.length - 20 ? byte ^ 1 : byte));

test("a frame that is altered, left out, reordered or repeated ends its channel, and has no effect", async ({
  horon,
  desk,
  phone,
}) => {
  const { id } = await horon.session();
  const title = async () => (await desk.call("session.get", { session: id })).info.title;
  const arrangements: ((first: Message, second: Message) => Message[])[] = [
    (first, second) => [flipped(first), second],
    (_, second) => [second],
    (first, second) => [second, first],
  ];
  const broken = () => phone.reasons.filter((reason) => reason === "broken").length;
  for (const [before, arrange] of arrangements.entries()) {
    phone.tamper = (message) => [message];
    const channel = await greeted(phone);
    const held: Message[] = [];
    phone.tamper = (message) => (held.push(message) === 2 ? arrange(held[0] as Message, message) : []);
    channel.send(rename(id, "first"));
    channel.send(rename(id, "second"));
    await expect.poll(broken).toBe(before + 1);
    expect(await title()).toBeNull();
  }

  phone.tamper = (message) => [message];
  const start = phone.sent.length;
  const channel = await greeted(phone);
  channel.send(rename(id, "recorded"));
  await expect.poll(title).toBe("recorded");
  await desk.call("session.update", { session: id, tags: { title: "later" } });
  const recording = phone.sent.slice(start);
  phone.inject(recording.at(-1) as Message);
  await expect.poll(broken).toBe(4);
  // The whole channel once more, with its handshake.
  for (const message of recording) phone.inject(message);
  await expect.poll(broken).toBe(5);
  expect(await title()).toBe("later");
  const { entries } = await desk.call("egress.list", {});
  expect(entries.filter(({ connection }) => connection?.failure?.includes("altered, repeated"))).toHaveLength(4);
});

test("noise and a flood of attempts are refused, and keep no paired device out", async ({ phone, newDevice }) => {
  const noisy = await newDevice();
  await noisy.relay.settled();
  for (let count = 0; count < 300; count++) {
    noisy.relay.send(phone.computer.id, new Uint8Array([count % 9, ...randomBytes(count)]));
  }
  await expect.poll(() => noisy.reasons).toContain("busy");
  expect(new Set(noisy.reasons)).toEqual(new Set(["bad_code", "unpaired", "done", "busy"]));
  expect((await greeted(phone)).lines[0]).toContain('"protocol":1');
});

test("far more than the window crosses in both directions, and none of it can be read on the way", async ({
  horon,
  endpoint,
  phone,
}) => {
  const session = await horon.session();
  const text = "marmalade ".repeat(300_000);
  endpoint.script(say("Done."));
  const client = phone.client();
  await client.call("session.prompt", { session: session.id, id: "1", text });
  expect((await client.call("session.export", { session: session.id })).text.includes(text.trim())).toBe(true);
  const traffic = Buffer.concat([...phone.sent, ...phone.received]);
  expect(traffic.length).toBeGreaterThan(2 * text.length);
  for (const word of ["marmalade", "session", horon.project]) expect(traffic.includes(word), word).toBe(false);
});

test("a letter waits for a sleeping computer and runs once; one that is altered, old, out of order or forbidden never runs", async ({
  horon,
  endpoint,
  desk,
  phone,
}) => {
  const { id } = await desk.call("session.create", { cwd: horon.project });
  const { id: full } = await desk.call("session.create", { cwd: horon.project, settings: { mode: "full" } });
  const [{ paired = 0 } = {}] = (await desk.call("remote.get", {})).devices;
  desk.close();
  await horon.cli(["stop"]);
  await phone.sees(false);
  const now = Date.now();
  const send = (time: number, text: string, session = id) => phone.letter(time, { session, id: text, text });
  await send(paired - 1, "from before the pairing");
  await send(now, "first");
  await send(now - 1, "out of order");
  await send(now + 1, "full", full);
  const replayed = phone.sent.at(-1) as Message;
  expect(replayed[KIND_AT.out]).toBe(KIND.letter);
  phone.tamper = (message) => [flipped(message)];
  await send(now + 2, "altered");
  phone.tamper = (message) => [message];

  endpoint.fallback = say("Done.");
  const awake = await horon.client();
  await endpoint.turn(0);
  await until("the letters", () => horon.logs().match(/a letter is refused/g)?.length === 3);
  await awake.call("session.update", { session: full, settings: { mode: "workspace" } });
  phone.inject(replayed);
  await send(now + 3, "last");
  await endpoint.turn(1);
  await awake.call("session.update", { session: id, settings: { mode: "full" } });
  await phone.client().call("session.prompt", { session: id, id: "first", text: "first" });
  const prompts = async (session: string) =>
    (await awake.call("session.history", { session })).events.flatMap((it) =>
      it.type === "user_message" ? [it.text] : [],
    );
  expect([await prompts(id), await prompts(full)]).toEqual([["first", "last"], []]);
});
