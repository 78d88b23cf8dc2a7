// Two computers in one window, the second behind a real sshd.

import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { test as base, call, expect, Gate, say, seriousFindings } from "../harness/index.ts";
import { REMOTE_KEY, Sshd } from "../harness/sshd.ts";
import { APPROVAL, ARMED, button, COMPOSER, CONFIRM, openOn, reload, send, takeTurn, titled } from "./steps.ts";

const test = base.extend<{ sshd: Sshd }>({
  sshd: async ({ horon, endpoint }, use) => {
    const sshd = await Sshd.start(horon, endpoint);
    await use(sshd);
    await sshd.close();
  },
});

const BOX = ".computer[aria-label=box]";
const session = (text: string) => ({ css: ".session", text });
const choice = (text: string) => ({ css: ".picker [role=option]", text });

test("a host is added once it answers, worked on beside this computer, and removed", async ({
  horon,
  endpoint,
  sshd,
}) => {
  const { remote } = sshd;
  const shop = join(remote.user, "src/shop");
  mkdirSync(shop, { recursive: true });
  mkdirSync(join(remote.user, "src/.hidden"));
  endpoint.script(say("The walrus is here."));
  const here = await titled(horon, "Work at home");
  await takeTurn(here, "Where is it?");
  const app = await openOn(horon, here);

  // What an earlier release stored still opens, as this computer's.
  await app.script(
    `localStorage.setItem("view", JSON.stringify({ state: { session: null, folder: arguments[0], added: {} }, version: 0 }));
     localStorage.setItem("draft:new", "A draft from before");`,
    horon.project,
  );
  await reload(app);
  await app.find({ css: "h1", text: "What shall we do in project?" });
  expect(await app.text(COMPOSER)).toBe("A draft from before");

  sshd.uninstall();
  const spare = Array.from({ length: 14 }, (_, number) => `spare${number}`);
  appendFileSync(sshd.clientFile("config"), `\nHost ${spare.join(" ")}\n`);
  await app.keys("Control+k");
  await app.type(".picker input", "add a computer");
  await app.keys("Enter");
  await app.find({ css: ".ssh-hosts", text: "and 3 more. Type to narrow the list." });
  await app.click({ css: ".ssh-hosts button", text: "box" });
  await app.click(CONFIRM);
  expect(await app.text(".dialog .failure")).toMatch(/not installed|not found/i);
  expect(await seriousFindings(app)).toEqual([]);
  expect([await app.count(".computer"), await app.text(".add-computer input.mono")]).toEqual([0, "box"]);
  sshd.install();
  await app.click(CONFIRM);
  await app.gone(".dialog");
  await app.find(`${BOX}[data-presence=Connected]`);

  await app.click(button("Open a folder on box"));
  await app.click(choice("src"));
  await app.find(choice("shop"));
  expect(await app.text(".picker-list")).not.toMatch(/Browse…|hidden/);
  expect(await seriousFindings(app)).toEqual([]);
  await app.type(".picker input", "sh");
  await app.keys("Enter");
  await app.find(choice("Open ~/src/shop"));
  await app.keys("Enter");
  await app.find({ css: "h1", text: "What shall we do in shop?" });
  expect(await app.text(COMPOSER)).toBe("");

  // The turn outlives its connection, and the window keeps the draft and its place in the reply.
  const gate = new Gate();
  const paragraphs = Array.from({ length: 60 }, (_, index) => `Walrus ${index}.\n\n`).join("");
  endpoint.script(
    call("write", { path: "a.txt", content: "a\n" }),
    call("bash", { command: "exec python3 -m http.server 0 --bind 127.0.0.1", background: true }),
    say(paragraphs, gate.wait, "The end."),
  );
  await send(app, "Count the walruses");
  await app.find({ css: ".reply", text: "Walrus 59." });
  expect(remote.read(join(shop, "a.txt"))).toBe("a\n");
  expect(endpoint.turns.at(-1)?.headers.authorization).toBe(`Bearer ${REMOTE_KEY}`);
  await app.type(COMPOSER, "Half a thought");
  await app.keys("PageUp", "PageUp", "PageUp", "PageUp");
  await app.find(".card .diff");
  expect(await app.script("return document.querySelector('[aria-label=\"Open in the editor\"]')")).toBeNull();
  const place = () => app.script("return document.querySelector('.transcript').scrollTop");
  await expect.poll(place).toBe(0);
  sshd.down();
  await app.find(`${BOX}[data-presence=Reconnecting] .computer-cause`);
  await app.find({ css: ".banner", text: "box" });
  expect(await seriousFindings(app)).toEqual([]);
  gate.open();
  sshd.up();
  await app.click({ css: ".banner button", text: "Try now" });
  await app.gone(".banner");
  await app.find({ css: ".reply", text: "The end." });
  expect((await app.text(".reply")).match(/Walrus \d+/g)).toHaveLength(60);
  expect([await place(), await app.text(COMPOSER)]).toEqual([0, "Half a thought"]);
  await app.keys("Control+3");
  await app.find({ css: ".job-ports li", text: "on box" });
  expect(await app.count(".job-ports button")).toBe(0);

  // A terminal there is that computer's, and keeps its screen through an outage.
  await app.keys("Control+5");
  await app.until("return document.activeElement.matches('.xterm-helper-textarea')");
  await app.xdotool("type", "echo $SCRIPTED_KEY\r");
  await app.find({ css: ".xterm-rows", text: REMOTE_KEY });
  const connections = sshd.connections;
  sshd.cut();
  await expect.poll(() => sshd.connections).toBeGreaterThan(connections);
  await app.find(`${BOX}[data-presence=Connected]`);
  await app.xdotool("type", "pwd\r");
  await app.find({ css: ".xterm-rows", text: "src/shop" });
  expect(await app.text(".xterm-rows")).toContain(REMOTE_KEY);
  await app.keys("Control+5");

  // A question there is in sight from here, and search covers both.
  await app.click(session("Work at home"));
  await app.find({ css: ".reply", text: "The walrus is here." });
  endpoint.script(call("bash", { command: "touch made" }), say("Made."));
  const asking = await titled(remote, "Make a file", { mode: "ask" });
  await asking.prompt("Make it");
  await app.find({ css: ".waiting button", text: "Make a filebox" });
  expect(await seriousFindings(app)).toEqual([]);
  await app.keys("Control+j");
  await app.click(`${ARMED} button[data-variant=primary]`);
  await app.gone(APPROVAL);
  await asking.events.next("turn_ended");
  expect([remote.exists("made"), horon.exists("made")]).toEqual([true, false]);
  await app.type(".sidebar input", "walrus");
  await expect.poll(() => app.count(".computer .hit")).toBe(2);
  await app.click(`${BOX} .hit`);
  await app.find({ css: ".whereabouts", text: "box~/src/shop" });
  await reload(app);
  await app.find({ css: ".whereabouts", text: "box~/src/shop" });
  expect(await app.text(COMPOSER)).toBe("Half a thought");

  // The settings name the computer that they change, and say where a key would go.
  await app.keys("Control+,");
  await app.click({ css: "[role=tab]", text: "Providers" });
  await app.find({ css: "h2", text: "Providers on box" });
  await app.click(button("Add a provider"));
  await app.click(button("Custom URL"));
  await app.type("input[name=key]", "not-sent");
  await app.find(button("Send the key to box"));
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button("Computer: box"));
  await app.click({ css: ".menu-item", text: "This computer" });
  await app.find({ css: "h2", text: "Providers on this computer" });
  expect(await app.count("input[name=key]")).toBe(0);

  await app.click({ css: "[role=tab]", text: "Computers" });
  await app.click(button("Remove box"));
  await app.click(CONFIRM);
  await app.gone(".computer");
  await reload(app);
  await app.find(session("Work at home"));
  expect([await app.count(".computer"), await app.text(COMPOSER)]).toEqual([0, "A draft from before"]);
});
