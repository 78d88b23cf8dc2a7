// The account, publishing and pairing from the window, on the real services and with a second installation.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Deployment } from "../harness/deployment.ts";
import { test as base, call, expect, Installation, say, seriousFindings } from "../harness/index.ts";
import { ARMED, button, CONFIRM, openOn, reload, send, standIn, titled } from "./steps.ts";

const test = base.extend<{ deployment: Deployment; other: Installation }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads what a fixture needs from this pattern.
  deployment: async ({}, use) => {
    const deployment = await Deployment.start();
    await use(deployment);
    await deployment.close();
  },
  other: async ({ endpoint }, use) => {
    const other = new Installation(endpoint, "ledger");
    await use(other);
    await other.dispose();
  },
});

/** The other computer's own words, which must stay text. */
const NAME = "<b>attic</b>";
const OTHER = `.computer[aria-label="${NAME}"]`;
/** It goes through the whole section, with two daemons and both services running. */
const timeout = 240_000;
const tab = (text: string) => ({ css: ".dialog [role=tab]", text });
const row = (text: string) => ({ css: ".settings-row", text });

test("the window signs in, publishes, pairs both ways within a device's rights, and signs out", { timeout }, async ({
  horon,
  endpoint,
  deployment,
  other,
}) => {
  const person = await deployment.accounts.signUp();
  const browser = standIn(horon, "xdg-open");
  const here = await titled(horon, "Work at home");
  const app = await openOn(horon, here, { theme: "dark" });
  const remote = () => here.client.call("remote.get", {});
  const openComputers = async () => {
    await app.keys("Control+,");
    await app.click(tab("Computers"));
  };
  await openComputers();

  await app.type(".settings-form input", "not an address");
  await app.keys("Enter");
  await app.find({ css: ".failure", text: "You are not signed in" });
  expect(await app.text(".settings-form input")).toBe("not an address");
  await app.keys("Control+a", "Backspace");
  await app.type(".settings-form input", deployment.url);
  await app.keys("Enter");
  await app.click({ css: ".login button", text: "Cancel" });
  await app.click(button("Sign in"));
  const code = await app.text(".login-code strong");
  expect((await browser())[0]).toContain(deployment.url);
  expect(await seriousFindings(app)).toEqual([]);
  await deployment.accounts.approve(code, person.session);
  await app.find(row(`${person.email}Signed in at ${new URL(deployment.url).host}. The token is kept in ~/`));

  await app.click(button("Publish this computer"));
  await app.find({ css: ".settings .presence", text: "Online" });
  await app.click(button("Share a project"));
  await app.type(".picker input", "~");
  await app.keys("Enter");
  await app.find({ css: ".picker .failure", text: "cannot be shared" });
  await app.keys("Backspace", "Enter");
  await app.find(button("Stop sharing project"));

  // A code expires by the clock, and a new one pairs the other computer as a device.
  const there = await deployment.publish(other, person, NAME);
  await app.click(button("Pair a device"));
  await app.find(".qr");
  await app.script("window.now = Date.now; Date.now = () => now() + 11 * 60_000");
  await app.find({ text: "The code has expired" });
  await app.script("Date.now = now");
  await app.click(button("Make a new one"));
  await app.click(button("Copy the link"));
  await app.find(button("Copied"));
  expect(await seriousFindings(app)).toEqual([]);
  const link = (await horon.spawn("xclip", ["-selection", "clipboard", "-out"]).finished).stdout;
  await there.call("remote.join", { link });
  await app.find({ css: ".pairing", text: `${NAME} is paired` });
  await app.click(button("Done"));
  await app.click(button(`${NAME} may administer`));
  expect((await remote()).devices).toMatchObject([{ name: NAME, administer: false }]);
  await app.click(CONFIRM);
  await expect.poll(async () => (await remote()).devices[0]?.administer).toBe(true);
  await app.find("[role=switch][aria-label$=administer][aria-checked=true]");
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button(`Revoke ${NAME}`));
  await app.click(CONFIRM);
  await app.gone(row(NAME));
  expect((await remote()).devices).toEqual([]);

  // Now this window is the device, and sees only what is shared.
  const unshared = join(other.root, "private");
  mkdirSync(unshared);
  await there.call("session.create", { cwd: unshared });
  const typeLink = async () => {
    await app.click(button("Add a computer"));
    await app.click(button("With a pairing link"));
    await app.type(".add-computer input.mono", (await there.call("remote.pair", {})).link);
  };
  // A pairing that is cancelled while the other computer is slow to answer adds nothing.
  await typeLink();
  const slow = (await other.daemonPid()) ?? Number.NaN;
  process.kill(slow, "SIGSTOP");
  try {
    await app.keys("Enter");
    await app.find({ css: ".add-computer-line", text: "Pairing…" });
    await app.click({ css: ".dialog-foot button", text: "Cancel" });
  } finally {
    process.kill(slow, "SIGCONT");
  }
  await expect.poll(async () => (await there.call("remote.get", {})).devices).toHaveLength(1);
  await expect.poll(async () => (await remote()).computers).toEqual([]);
  await typeLink();
  await app.keys("Enter");
  await app.find(row(`${NAME}Paired · Connected · Shared projects only`));
  await app.keys("Escape");
  await app.gone(".dialog");
  await app.click(button(`Open a folder on ${NAME}`));
  await app.find({ css: ".picker", text: "Shared projects" });
  expect(await app.text(".picker-list")).not.toMatch(/private|Browse/);
  await app.keys("Enter");
  await app.click(button("Model: scripted"));
  await app.find(".picker [role=option]");
  expect(await app.text(".picker-list")).not.toContain("Manage providers");
  await app.keys("Enter");
  await app.click(button("Mode: Workspace"));
  await app.find({ css: ".menu-item", text: "Read-only" });
  expect(await app.text(".menu")).not.toContain("Full access");
  await app.click({ css: ".menu-item", text: "Asks before edits" });
  endpoint.script(call("bash", { command: "touch made" }), say("Made in the attic."));
  await send(app, "Make it");
  expect(await app.text(ARMED)).not.toContain("Always");
  await app.click(`${ARMED} button[data-variant=primary]`);
  await app.find({ css: ".reply", text: "Made in the attic." });
  expect([other.exists("made"), await app.count(`${OTHER} .session`), await app.count("b")]).toEqual([true, 1, 0]);
  await app.click(button("Session actions"));
  expect(await app.text(".menu")).not.toContain("Delete");
  await app.keys("Escape");
  await app.gone(".menu");

  await reload(app);
  await app.find({ css: ".reply", text: "Made in the attic." });
  await app.keys("Control+,");
  await app.find(tab("Computers"));
  expect(await app.text(".settings .tab-list")).toMatch(/^General\s+Computers$/);
  await there.call("remote.allow", { device: (await remote()).name, administer: true });
  await app.click(tab("Privacy"));
  await app.find({ css: "h2", text: `Privacy on ${NAME}` });
  await app.find(row("Share usage counts"));
  expect(await app.count(".failure, .toast")).toBe(0);
  await app.keys("Escape");

  there.close();
  await other.killDaemon();
  await app.find(`${OTHER}[data-presence=Asleep]`);
  await app.click({ css: ".session", text: "Work at home" });
  await app.click({ css: ".header button", text: "Sent" });
  await app.click(button("Outside sessions"));
  await app.click({ css: ".sent-row", text: "for remote access" });
  await app.find({ css: ".connections-command", text: "Connection to the relay" });
  await app.find({ css: ".connections-command", text: `With ${NAME}` });
  expect(await seriousFindings(app)).toEqual([]);

  await app.keys("Control+,");
  await app.click(tab("Privacy"));
  await app.find(row("Paired devices"));
  await app.click(tab("Computers"));
  await app.click(button(`Remove ${NAME}`));
  await app.click(CONFIRM);
  await app.gone(".computer");
  await app.click(button("Sign out…"));
  await app.find({ css: ".dialog-body", text: "Publishing ends." });
  await app.click(CONFIRM);
  await app.find(button("Sign in"));
  expect(await remote()).toMatchObject({ account: null, published: false, computers: [] });
});
