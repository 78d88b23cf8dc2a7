// What needs the person is never out of sight, what is cut off says so, and a notice covers nothing.

import { join } from "node:path";
import { type AppWindow, call, expect, Gate, refuse, say, test } from "../harness/index.ts";
import { APPROVAL, ARMED, button, COMPOSER, inspect, openOn, reload, send, takeTurn, titled } from "./steps.ts";

/** Whether each such element is all within the window, and on top at its first and last line. */
function whollyShown(app: AppWindow, css: string): Promise<boolean> {
  return app.script(
    `const all = [...document.querySelectorAll(arguments[0])];
    return all.length > 0 && all.every((it) => {
      const { x, width, top, bottom } = it.getBoundingClientRect();
      return [top + 2, bottom - 2].every((y) => it.contains(document.elementFromPoint(x + width / 2, y)));
    })`,
    css,
  );
}

/** The controls that can be reached only while the notices are out of the way. */
const COVERED = `
  const toasts = document.querySelector(".toast").parentElement;
  const { left, right, top, bottom } = toasts.getBoundingClientRect();
  const covered = new Set();
  for (let x = left + 2; x < right; x += 12) {
    for (let y = top + 2; y < bottom; y += 12) {
      for (const below of document.elementsFromPoint(x, y)) {
        if (toasts.contains(below)) continue;
        const control = below.closest("button, a, input, textarea");
        if (control) covered.add(control.ariaLabel ?? control.textContent);
        break;
      }
    }
  }
  return [...covered]`;

test("an approval keeps its room, and shows or counts all that it would run", async ({ horon, endpoint }) => {
  const gate = new Gate();
  const steps = ["Read", "Write", "Test", "Ship"].map((text) => ({ text, status: "pending" }));
  const write = call("write", { path: "long.txt", content: "a line\n".repeat(80) });
  const command = `touch harmless${"\n".repeat(201)}rm -rf${" ".repeat(500)}precious`;
  endpoint.script(call("plan", { steps }), { parts: [gate.wait, ...write.parts] }, call("bash", { command }));
  const app = await openOn(horon, await titled(horon, "Alpha", { mode: "ask" }));
  await send(app, "Go");
  await app.click(".plan > button");
  for (const text of ["One", "Two", "Three", "Four"]) await send(app, text);
  await app.type(COMPOSER, "A draft. ".repeat(12));
  await app.keys(...Array(10).fill("Shift+Enter"));
  gate.open();
  await app.find(ARMED);
  await app.find({ css: ".tray", text: "Plan: 0 of 4 done · 4 queued messages" });
  for (const [width, height, least] of [
    [1440, 900, 280],
    [900, 600, 200],
    [640, 480, 80],
  ] as const) {
    await app.resize(width, height);
    await expect.poll(() => whollyShown(app, `${APPROVAL} :is(.card, footer button), .stop`)).toBe(true);
    expect(await app.script("return document.querySelector('.question .card').clientHeight")).toBeGreaterThan(least);
    expect(await inspect(app, `approval-crowded-${width}`)).toEqual([]);
  }
  await app.click(".tray button");
  await app.find(".queue li");
  expect(await whollyShown(app, `${APPROVAL} :is(.card, footer button), .stop`)).toBe(true);
  await app.click(button("More below"));
  await app.until("return document.querySelector('.question .card').scrollTop > 0");
  await app.script("document.querySelector('.question .card').scrollTop = 1e6");
  await app.gone(".more-below");

  await app.resize(900, 600);
  await app.click({ css: `${ARMED} button`, text: "Allow" });
  await app.find({ css: ARMED, text: "touch harmless\n‹200 blank lines›\nrm -rf ‹500 spaces› precious" });
  await app.find({ css: ".fold-line", text: "touch harmless ↵ rm -rf precious" });
  expect(await app.count(".more-below")).toBe(0);
  expect(await inspect(app, "approval-blank-lines")).toEqual([]);
});

test("a session that asks shows when archived, scrolled away, searched past or covered", async ({
  horon,
  endpoint,
}) => {
  endpoint.script(call("bash", { command: "touch made" }), say("Over."));
  const asking = await titled(horon, "Asking", { mode: "ask" });
  const open = await titled(horon, "Open");
  const create = (number: number) =>
    open.client.call("session.create", { cwd: horon.project, title: `Needle ${number}` });
  const needles = await Promise.all(Array.from({ length: 51 }, (_, number) => create(number)));
  await asking.client.call("session.update", { session: asking.id, archived: true });
  await asking.prompt("Go");
  await asking.events.next("approval_requested");
  const app = await openOn(horon, open);
  const waiting = { css: ".waiting-session", text: "Asking" };
  await app.find({ css: ".session:has([aria-label='Needs you'])", text: "Asking" });
  expect(await app.count(waiting)).toBe(0);
  await app.click(".sidebar-more");
  await app.script("document.querySelector('.sidebar-list').scrollTop = 0");
  await app.find(waiting);
  expect(await inspect(app, "sidebar-waiting")).toEqual([]);

  await app.type(".sidebar-search input", "Needle");
  await app.click(button("Show more than these 50"));
  await expect.poll(() => app.count(".hit")).toBe(51);
  await app.find(waiting);
  const hits = () =>
    app.script<string[]>("return [...document.querySelectorAll('.hit strong')].map((it) => it.innerText)");
  const before = await hits();
  await open.client.call("session.delete", { session: needles[0]?.id ?? "" });
  await create(51);
  await expect.poll(hits).toEqual([...before.filter((title) => title !== "Needle 0"), "Needle 51"]);
  await app.keys("Control+k");
  await app.type(".picker input", "needle");
  await app.find({ css: ".picker", text: "20 of 51, type to narrow" });
  await app.keys("Escape");

  await app.resize(900, 700);
  await app.click(button("Show the sidebar: a session needs you"));
  await app.click(waiting);
  await app.find(ARMED);
  await app.keys("Control+3");
  await app.find(".side-pane .waiting-session");
  expect(await inspect(app, "drawer-waiting")).toEqual([]);
  await app.click(waiting);
  await app.click({ css: `${ARMED} button`, text: "Allow" });
  await app.find({ css: ".reply", text: "Over." });
});

test("a notice covers no control, whatever is in front", async ({ horon, endpoint }) => {
  endpoint.script(refuse(401, "Bad key"));
  const session = await titled(horon, "Alpha");
  const app = await openOn(horon, session);
  await send(app, "Go");
  await app.find(button("Set the key"));
  expect(await app.text(".failure")).not.toContain("horon-agent");
  await reload(app);
  expect(await app.text(".failure")).not.toContain("horon-agent");
  // A notice that went by itself would move the button from under the mouse. The page's clock is hurried for this.
  await app.script(`
    const slow = (window.slow = setTimeout);
    window.waits = 0;
    window.setTimeout = (run, ms, ...rest) => slow(run, rest[0]?.text ? (waits++, 20) : ms, ...rest)`);
  await app.type(COMPOSER, "/compact it");
  await app.hover(button("Set the key"));
  await app.keys("Enter");
  await app.until("return waits > 3 && document.querySelector('.toast') !== null");
  await app.hover(COMPOSER);
  await app.gone(".toast");
  await app.script("window.setTimeout = slow");
  await app.keys("Control+a", "Backspace");
  // A failure stays until it is dismissed.
  await app.type(COMPOSER, "/rename ");
  await app.script("document.execCommand('insertText', false, 'long '.repeat(1000))");
  await app.keys("Enter");
  await app.find({ css: ".toast", text: "A title or tag may have" });
  expect(await app.text(COMPOSER)).toContain("/rename long long");
  await app.keys("Control+a", "Backspace");
  const check = async (name: string, place: string) => {
    await app.find(`${place} .toast`);
    await expect.poll(() => whollyShown(app, ".toast")).toBe(true);
    expect(await app.script(COVERED)).toEqual([]);
    expect(await inspect(app, `toast-${name}`)).toEqual([]);
  };
  await app.keys("Control+1");
  await check("wide", ".dock");
  await app.keys("Control+k");
  await app.type(".picker input", "telemetry");
  await check("palette", ".dialog");
  await app.keys("Enter");
  await app.find({ css: ".settings [role=tab][aria-selected=true]", text: "Privacy" });
  await app.resize(900, 600);
  await check("settings", ".dialog");
  await app.keys("Escape");
  await app.gone(".dialog");
  await app.keys("Control+1");
  await check("pane", ".side-pane");
  await app.keys("Control+b");
  await check("sidebar", ".sidebar");
  await app.click(".toast [aria-label=Dismiss]");
  await app.gone(".toast");
});

test("find opens what hooks and commands hold, and follows the session", async ({ horon, endpoint }) => {
  const hooks = {
    Stop: [{ hooks: [{ type: "command", command: "printf 'look out for %sberries' goose" }] }],
  };
  horon.write(join(horon.home, "hooks.json"), JSON.stringify({ hooks }));
  horon.write(join(horon.home, "commands", "pick.md"), "Pick the gooseberries.");
  endpoint.script(call("glob", { pattern: "*" }), say("Picked."), say("More gooseberries."));
  const session = await titled(horon, "Alpha");
  await takeTurn(session, "/pick");
  const app = await openOn(horon, session);
  await app.find({ css: ".reply", text: "Picked." });
  await app.keys("Control+f");
  await app.type(".find input", "gooseberries");
  await app.find({ css: ".find", text: "1 of 2" });
  await app.find({ css: ".hook .output", text: "look out for gooseberries" });
  await app.keys("Enter");
  await app.find({ css: ".user-message .output", text: "Pick the gooseberries." });
  await takeTurn(session, "Again");
  await app.find({ css: ".find", text: "4 of 4" });
});

test("an approval spells out what draws nothing, or only looks like a space", async ({ horon, endpoint }) => {
  endpoint.script(call("bash", { command: "touch a\u3164 b\u00a0# ; rm precious" }));
  const app = await openOn(horon, await titled(horon, "Alpha", { mode: "ask" }));
  await send(app, "Go");
  await app.find({ css: `${APPROVAL} .code`, text: "touch a‹U+3164› b‹U+00A0›# ; rm precious" });
  await app.find(ARMED);
  expect(await inspect(app, "approval-hidden-characters")).toEqual([]);
});
