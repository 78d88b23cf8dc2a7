// Several sessions: the sidebar, search, and what can be done to a session as a whole.

import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { AppWindow, call, expect, Gate, say, test } from "../harness/index.ts";
import { APPROVAL, button, COMPOSER, openOn, openSession, send, takeTurn, titled } from "./steps.ts";

const row = (text: string, mark?: string) => ({
  css: mark ? `.session:has([aria-label="${mark}"])` : ".session",
  text,
});

async function choose(app: AppWindow, text: string): Promise<void> {
  await app.click(".header [aria-label='Session actions']");
  await app.click({ css: "[role=menuitem]", text });
}

test("two sessions run at once, each with its mark, its words and its draft", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(
    say("Alpha begins", gate.wait, " and ends."),
    call("bash", { command: "touch made" }),
    say("Beta ends."),
  );
  await titled(horon, "Beta", { mode: "ask" });
  const app = await openOn(horon, await titled(horon, "Alpha"));
  await send(app, "Go");
  await app.find({ css: ".reply", text: "Alpha begins" });
  await app.type(COMPOSER, "For Alpha");
  await app.click(row("Beta"));
  await send(app, "Go too");
  await app.find(row("Beta", "Needs you"));
  await app.find(row("Alpha", "Running"));

  await app.click(row("Alpha"));
  await app.find({ css: ".reply", text: "Alpha begins" });
  expect([await app.text(COMPOSER), await app.count(APPROVAL)]).toEqual(["For Alpha", 0]);
  await app.keys("Control+j");
  await app.click({ css: `${APPROVAL} [data-armed=true] button`, text: "Allow" });
  await app.find({ css: ".reply", text: "Beta ends." });
  gate.open();
  await app.click(row("Alpha", "Unread"));
  await expect.poll(() => app.text(".reply")).toBe("Alpha begins and ends.");
  await app.gone(row("Alpha", "Unread"));
});

test("search leads to the message in another session", async ({ horon, endpoint }) => {
  endpoint.script(say("The culprit is the flux capacitor."), say("Nothing of note."));
  await takeTurn(await titled(horon, "Time travel"), "Why?");
  const other = await titled(horon, "Other");
  await takeTurn(other, "And?");
  const app = await openOn(horon, other);
  await app.keys("Control+Shift+f");
  await app.type(".sidebar input:focus", "capacitor");
  // A pause in the typing searches for a part of the word first.
  await app.find({ css: ".hit mark", text: "capacitor" });
  await app.find({ css: ".hit", text: "Time travel" });
  expect([await app.count(".hit"), await app.text(".hit mark")]).toEqual([1, "capacitor"]);
  await app.keys("Enter");
  await app.find({ css: ".row[data-marked]", text: "flux capacitor" });
  await app.type(".sidebar input", "zzz");
  await app.find({ text: "No session mentions" });
});

test("a session is forked, archived, restored and deleted", async ({ horon, endpoint }) => {
  endpoint.script(say("Shared history."));
  const session = await titled(horon, "Original");
  await takeTurn(session, "Hello");
  const app = await openOn(horon, session);
  await choose(app, "Fork");
  await expect.poll(() => app.count(".session")).toBe(2);
  await app.find({ css: "h1", text: "Original (fork)" });
  await app.find({ css: ".reply", text: "Shared history." });
  await choose(app, "Archive");
  await expect.poll(() => app.count(".session")).toBe(1);
  await app.click(button("Archived sessions"));
  await app.click("[role=option]");
  await choose(app, "Restore");
  await expect.poll(() => app.count(".session")).toBe(2);
  await choose(app, "Delete");
  await app.find({ css: ".losses", text: "its record of what was sent" });
  await app.click({ css: ".dialog-foot button", text: "Delete" });
  await expect.poll(() => app.count(".session")).toBe(1);
  expect((await session.client.call("session.list", {})).sessions.map(({ id }) => id)).toEqual([session.id]);
});

test("a session in a worktree leaves the project's files alone", async ({ horon, endpoint }) => {
  horon.write(".gitignore", ".env\n");
  horon.write(".env", "PORT=1\n");
  horon.commitProject();
  endpoint.script(call("write", { path: "new.txt", content: "apart" }), say("Written."));
  const { app, session } = await openSession(horon);
  await app.keys("Control+n");
  await app.click("[role=switch][aria-label='In a new worktree']");
  await send(app, "Write it");
  await app.find({ css: ".reply", text: "Written." });
  await app.find(".session [aria-label='In a worktree']");
  const { cwd } = (await session.client.call("session.list", {})).sessions.find(({ worktree }) => worktree) ?? {};
  expect([horon.read(`${cwd}/new.txt`), horon.read(`${cwd}/.env`)]).toEqual(["apart", "PORT=1\n"]);
  expect(horon.exists("new.txt")).toBe(false);
});

test("editing an earlier message takes back what followed, with its edits", async ({ horon, endpoint }) => {
  endpoint.script(call("write", { path: "wrong.txt", content: "x" }), say("The wrong way."), say("The right way."));
  const { app } = await openSession(horon);
  await send(app, "Go left");
  await app.find({ text: "1 file changed" });
  await app.hover(".user-message");
  await app.click(button("Edit and branch from here"));
  await app.type(".dialog textarea", ", no, right");
  await app.click(".dialog [role=switch]");
  await app.click(button("Send from here"));
  await app.find({ css: ".reply", text: "The right way." });
  expect([await app.count(".reply"), await app.text(".user-message")]).toEqual([1, "Go left, no, right"]);
  expect(horon.exists("wrong.txt")).toBe(false);
});

test("a session whose folder is gone says so, and can still be read", async ({ horon, endpoint }) => {
  endpoint.script(say("Still here."));
  const client = await horon.client();
  const cwd = dirname(horon.write("short-lived/a.txt", ""));
  const { id } = await client.call("session.create", { cwd });
  await horon.cli(["run", "--session", id, "Hello"]);
  rmSync(cwd, { recursive: true });
  const app = await AppWindow.open(horon, { args: ["--session", id] });
  await app.find({ css: ".header", text: "Folder is gone" });
  await app.find({ css: ".reply", text: "Still here." });
});

test("a command's name is never sent, and a double click answers one question", async ({ horon, endpoint }) => {
  endpoint.script(call("bash", { command: "touch one" }), call("bash", { command: "touch two" }), say("Over."));
  const session = await titled(horon, "Alpha", { mode: "ask" });
  const app = await openOn(horon, session);
  await send(app, "Go");
  await app.find(`${APPROVAL} [data-armed=true]`);
  await app.type(COMPOSER, "/compact");
  await app.keys("Enter");
  await app.find({ text: "/compact cannot be used just now." });
  await app.script(`
    const click = (detail) =>
      document.querySelector(".question footer button").dispatchEvent(new MouseEvent("click", { bubbles: true, detail }));
    const next = new MutationObserver(() => {
      if (!document.querySelector(".question")?.textContent.includes("touch two")) return;
      next.disconnect();
      click(2);
    });
    next.observe(document.body, { childList: true, subtree: true });
    click(1);`);
  await app.find({ css: `${APPROVAL}:has([data-armed=true])`, text: "touch two" });
  expect([session.events.all("approval_resolved").length, session.events.all("prompt_queued")]).toEqual([1, []]);
});
