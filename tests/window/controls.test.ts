// A control does what it said when the person aimed at it, and what is meant for the window never goes to the model.

import { join } from "node:path";
import { call, expect, Gate, say, test } from "../harness/index.ts";
import { doubleClick } from "./pointer.ts";
import { APPROVAL, ARMED, button, COMPOSER, inspect, openOn, reload, send, takeTurn, titled } from "./steps.ts";

const EDITOR = "[aria-label='Queued message']";
const inQueue = (place: number, label: string) => `.queue li:nth-child(${place}) [aria-label^='${label}']`;

test("a double click acts once, and Stop keeps its place and its queue", async ({ horon, endpoint }) => {
  endpoint.script(say("Begun", new Gate().wait), say("Finished."), say("One done."), say("Two done."));
  const session = await titled(horon, "Alpha");
  const app = await openOn(horon, session);
  const queued = () =>
    app.script("return [...document.querySelectorAll('.queue .truncate')].map((it) => it.innerText)");
  const stopsAt = async () => app.script("return arguments[0].getBoundingClientRect().x", await app.find(".stop"));
  await app.type(COMPOSER, "The task");
  await doubleClick(app, "[aria-label=Send]");
  await app.find({ css: ".reply", text: "Begun" });
  const place = await stopsAt();
  await app.type(COMPOSER, "One");
  expect(await stopsAt()).toBe(place);
  expect(await inspect(app, "composer-running")).toEqual([]);
  await doubleClick(app, button("Queue for after"));
  await expect.poll(() => app.text(COMPOSER)).toBe("");
  for (const text of ["Two", "Three"]) await send(app, text);
  await doubleClick(app, inQueue(3, "Remove"));
  await app.find({ css: ".toast", text: "Removed from the queue." });
  expect(await queued()).toEqual(["One", "Two"]);
  await doubleClick(app, button("Archived sessions"));
  await app.find({ css: ".dialog", text: "Nothing is archived." });
  await app.keys("Escape");
  expect([session.events.all("turn_ended"), session.events.all("prompt_withdrawn").length]).toEqual([[], 1]);

  await app.type(COMPOSER, "A draft");
  await app.click(".stop");
  await app.click(button("Continue"));
  await app.find({ css: ".reply", text: "Two done." });
  const said = endpoint.turns.map((turn) => turn.texts("user").at(-1));
  expect(said).toEqual(["The task", "Carry on", "One", "Two"].map((text) => expect.stringContaining(text)));
  expect(await app.text(COMPOSER)).toBe("A draft");

  await app.gone(".stop");
  const shift = `
    const costAt = () => document.querySelector(".cost-meter").getBoundingClientRect().x;
    const before = costAt();
    arguments[0].style.display = "none";
    return costAt() - before`;
  expect(await app.script(shift, await app.find(".bytes-sent"))).toBe(0);
});

test("a queued message is edited in its place, and waits for that", async ({ horon, endpoint }) => {
  const [first, last] = [new Gate(), new Gate()];
  endpoint.script(say(first.wait, "Begun."), say("One done."), say(last.wait));
  const session = await titled(horon, "Alpha");
  const app = await openOn(horon, session);
  await send(app, "The task");
  for (const text of ["One", "Two", "Three"]) await send(app, text);
  await app.click(inQueue(1, "Edit"));
  await app.type(`${EDITOR}:focus`, " never");
  await app.keys("Escape");
  await app.gone(EDITOR);
  await app.click(inQueue(1, "Edit"));
  await app.type(`${EDITOR}:focus`, ", edited");
  await reload(app);
  expect(await app.text(EDITOR)).toBe("One, edited");
  expect(await inspect(app, "queue-editor")).toEqual([]);
  first.open();
  expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed" });
  await app.gone(".stop");
  await app.click({ css: ".queue button", text: "Save" });
  await last.reached;
  const said = endpoint.turns.map((turn) => turn.texts("user").at(-1));
  expect(said.slice(1)).toEqual(["One, edited", "Two"]);

  await app.find({ css: ".user-message", text: "Two" });
  await app.click(inQueue(1, "Edit"));
  await app.type(`${EDITOR}:focus`, " and a half");
  const id = session.events.all("prompt_queued").find(({ prompt }) => prompt.text === "Three")?.prompt.id ?? "";
  await session.client.call("queue.withdraw", { session: session.id, id });
  await expect.poll(() => app.text(COMPOSER)).toBe("Three and a half");
});

test("commands stay in the window, and so does an edit that was given up", async ({ horon, endpoint }) => {
  horon.write("apps/web/.claude/skills/deploy/SKILL.md", "---\ndescription: Ships it\n---\nShip it.\n");
  horon.write(join(horon.home, "commands", "git", "push.md"), "Push to $ARGUMENTS.");
  horon.write(join(horon.home, "commands", "commit.md"), "Commit it.");
  endpoint.script(say("Hi."), say("Pushed."), say("Noted."), call("bash", { command: "touch made" }));
  const session = await titled(horon, "Alpha", { mode: "ask" });
  await takeTurn(session, "Hello");
  const app = await openOn(horon, session);
  const refused = async (text: string, why: string) => {
    await app.type(COMPOSER, text);
    await app.keys("Enter");
    await app.find({ css: ".toast", text: why });
    expect(await app.text(COMPOSER)).toBe(text);
    await app.keys("Control+a", "Backspace");
  };
  // A menu's list is loaded when it is first wanted, here by keys alone.
  await app.script("arguments[0].focus()", await app.find(button("Mode: ")));
  await app.keys("Enter");
  await app.find(".menu:focus-within");
  await app.keys("Escape");
  await app.find("[aria-label^='Mode: ']:focus");
  await app.keys("Enter");
  await app.find(".menu-item:first-child:focus");
  await app.click(button("Mode: "));
  await app.gone(".menu");
  await send(app, "/rename A new title");
  await app.find({ css: "h1", text: "A new title" });
  await refused("/compact all of it", "/compact takes nothing after its name.");
  await app.keys("Control+n");
  await app.find(".start");
  await refused("/rename Nothing yet", "/rename cannot be used just now.");
  expect(await inspect(app, "toasts-start")).toEqual([]);
  await app.click(".session");
  await app.find(".transcript");
  await app.type(COMPOSER, "/apps/web:de");
  await app.find({ css: "[role=option]", text: "/apps/web:deploy" });
  await app.keys("Control+a", "Backspace");
  await app.type(COMPOSER, "/commit");
  await app.find({ css: "[role=option][aria-selected=true]", text: "Commit it." });
  await app.keys("Control+a", "Backspace");
  await app.type(COMPOSER, "/push");
  await app.find({ css: "[role=option]", text: "/git:push" });
  await send(app, " main");
  await app.find({ css: ".reply", text: "Pushed." });
  await send(app, "/usr/bin");
  await app.find({ css: ".reply", text: "Noted." });
  expect(endpoint.turns.map((turn) => turn.texts("user").at(-1))).toEqual([
    expect.any(String),
    expect.stringContaining("Push to main."),
    "/usr/bin",
  ]);

  const edited = "[aria-label='Edited message']";
  await send(app, "/edit");
  await app.type(edited, "Abandoned");
  await app.keys("Escape");
  await app.click({ css: ".toast button", text: "Undo" });
  expect(await app.text(edited)).toContain("Abandoned");
  await app.click({ css: ".dialog-foot button", text: "Cancel" });
  await send(app, "/edit");
  expect(await app.text(edited)).toBe("/usr/bin");

  // The question comes behind the dialog, and the Esc that closes that is pressed twice.
  await session.prompt("Go");
  await app.find(APPROVAL);
  await app.find({ css: ".dialog", text: "stops the running turn" });
  expect(await inspect(app, "edit-message")).toEqual([]);
  expect(await app.count(ARMED)).toBe(0);
  await app.script(`
    const press = () =>
      document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true, cancelable: true }));
    press();
    return new Promise((done) => setTimeout(() => done(press())))`);
  await app.gone(".dialog");
  await app.find(ARMED);
  expect(session.events.all("approval_resolved")).toEqual([]);
  await app.type(COMPOSER, "/rename No answer");
  expect(await app.count(button("Deny with my message"))).toBe(0);
});
