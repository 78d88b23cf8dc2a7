// Either side can go at any moment, and nothing is lost.

import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { call, expect, Gate, say, test, until } from "../harness/index.ts";
import { APPROVAL, button, COMPOSER, openSession, send } from "./steps.ts";

test("a turn outlives a killed window, and is all there afterwards", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("Before the kill, ", gate.wait, "and after it."));
  const { app, session } = await openSession(horon);
  await send(app, "Go on without me");
  await app.find({ css: ".reply", text: "Before the kill" });
  await app.kill();
  gate.open();
  expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed" });
  await app.reopen();
  expect(await app.text(".reply")).toBe("Before the kill, and after it.");
  expect(await app.text(".user-message")).toBe("Go on without me");
});

test("the session, its open question and the draft survive a restart", async ({ horon, endpoint }) => {
  endpoint.script(call("bash", { command: "touch made" }));
  const { app } = await openSession(horon, { mode: "ask" });
  await send(app, "Go");
  await app.find(APPROVAL);
  await app.type(COMPOSER, "Half a thought");
  await expect.poll(() => app.text(COMPOSER)).toBe("Half a thought");
  await app.close();
  await app.reopen({});
  await app.find({ css: APPROVAL, text: "touch made" });
  expect(await app.text(COMPOSER)).toBe("Half a thought");
});

test("a killed daemon is started again, and its turn can be continued", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("Cut short", gate.wait), say("Taken up again."));
  const { app, session } = await openSession(horon);
  session.client.close();
  await send(app, "Go");
  await app.find({ css: ".reply", text: "Cut short" });
  await app.type(COMPOSER, "My draft");
  await horon.killDaemon();
  await app.find({ css: ".ending", text: "Interrupted" });
  await app.click(button("Continue"));
  await app.find({ css: ".reply", text: "Taken up again." });
  expect(await app.text(COMPOSER)).toBe("My draft");
});

test("after a reload of the daemon the window goes on, and shows nothing twice", async ({ horon, endpoint }) => {
  endpoint.script(say("First answer."), say("Second answer."));
  const { app, session } = await openSession(horon);
  await send(app, "One");
  await session.events.next("turn_ended");
  expect(await horon.cli(["reload"])).toMatchObject({ code: 0 });
  await send(app, "Two");
  await app.find({ css: ".reply", text: "Second answer." });
  expect([await app.count(".reply"), await app.count(".user-message"), await app.count(".banner")]).toEqual([2, 2, 0]);
});

test("a daemon that was stopped on purpose stays so, until the person starts it", async ({ horon }) => {
  const { app, session } = await openSession(horon);
  session.client.close();
  await horon.cli(["stop"]);
  await app.find({ css: ".banner", text: "The daemon was stopped" });
  expect(await horon.daemonPid()).toBeUndefined();
  await app.click(button("Start it"));
  await app.gone(".banner");
  await until("the daemon", () => horon.daemonPid());
});

test("a daemon that cannot start is named in a banner, and the draft stays", async ({ horon, endpoint }) => {
  endpoint.script(say("Back again."));
  const link = join(horon.root, "horon-agent");
  symlinkSync(horon.binary, link);
  horon.env.HORON_AGENT_BIN = link;
  const { app, session } = await openSession(horon);
  session.client.close();
  await app.type(COMPOSER, "My draft");
  renameSync(link, `${link}.away`);
  await horon.killDaemon();
  await app.find({ css: ".banner", text: link });
  renameSync(`${link}.away`, link);
  await app.gone(".banner");
  await app.keys("Enter");
  await app.find({ css: ".reply", text: "Back again." });
  expect(await app.text(".user-message")).toBe("My draft");
});
