// The daemon's Web Push.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { call, expect, refuse, say } from "../harness/index.ts";
import { PushServer } from "../harness/push.ts";
import { test as base } from "./stage.ts";

const test = base.extend<{ push: PushServer }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads what a fixture needs from this pattern.
  push: async ({}, use) => {
    const push = await PushServer.start();
    await use(push);
    await push.close();
  },
});

test("a connected device is told of a question that stays open and of a turn's end, in shared projects only", async ({
  horon,
  endpoint,
  desk,
  phone,
  push,
}) => {
  await phone.client().call("device.push", { subscription: push.subscription() });
  const hidden = join(horon.root, "hidden");
  mkdirSync(hidden);
  const write = (path: string) => call("write", { path, content: "x" });
  endpoint.script(say("Done."), write("quick.txt"), write("slow.txt"), refuse(400, "No."));
  await (await desk.createSession({ cwd: hidden })).run("Unseen.");

  const session = await horon.session({ mode: "ask" });
  await desk.call("session.update", { session: session.id, tags: { title: "Two files" } });
  await session.prompt("Go.");
  const allow = async () => {
    const { approval } = await session.events.next("approval_requested");
    await desk.call("approval.answer", { session: session.id, approval: approval.id, decision: "allow" });
  };
  await allow();
  await push.arrival({ kind: "question" });
  await allow();
  await push.arrival({ kind: "ended" });
  const about = { computer: phone.computer.id, session: session.id, title: "Two files" };
  expect(push.pushed.map(({ payload }) => payload)).toEqual([
    { ...about, kind: "question", body: "Change slow.txt?" },
    { ...about, kind: "ended", body: "The turn failed." },
  ]);
  const { entries } = await desk.call("egress.list", { session: session.id });
  const sizes = entries.filter(({ purpose }) => purpose === "push").map(({ bytes }) => bytes);
  expect(sizes).toEqual(push.pushed.map(({ body }) => body.length));
});

test("a subscription must be whole and public, and one that has ended is forgotten", async ({
  horon,
  endpoint,
  phone,
  push,
}) => {
  const client = phone.client();
  const subscription = push.subscription();
  const subscribe = (change: object) => client.call("device.push", { subscription: { ...subscription, ...change } });
  for (const address of ["http://push.invalid/1", "https://192.0.0.8/1", "file:///etc/passwd"]) {
    await expect(subscribe({ endpoint: address })).rejects.toThrow("a public https address");
  }
  for (const key of ["p256dh", "auth", "vapid_key"])
    await expect(subscribe({ [key]: "AAAA" })).rejects.toThrow("is damaged");

  await subscribe({});
  expect((await client.call("device.rights", {})).push).toBe(true);
  push.unsubscribe(subscription.endpoint);
  endpoint.script(say("Done."));
  await horon.cli(["run", "Go."]);
  await expect.poll(async () => (await client.call("device.rights", {})).push).toBe(false);
});
