// Worktrees in the window: starting from uncommitted changes, the list, merging with and without conflicts, and removing.

import { join } from "node:path";
import { AppWindow, call, expect, type Installation, say, test } from "../harness/index.ts";
import { inspect, send, toast } from "./steps.ts";

const inPane = (text: string) => ({ css: ".side-pane button:enabled", text });
const inDialog = (text: string) => ({ css: ".dialog:not([aria-hidden]) button:enabled", text });

async function branchOff(horon: Installation, title?: string) {
  return (await horon.client()).call("session.create", { cwd: horon.project, worktree: true, title });
}

async function openChanges(horon: Installation, session: string): Promise<AppWindow> {
  const app = await AppWindow.open(horon, { args: ["--session", session] });
  await app.find(".header h1");
  await app.keys("Control+1");
  return app;
}

async function choose(app: AppWindow, text: string): Promise<void> {
  await app.click(inPane("Worktree"));
  await app.click({ css: ".menu-item", text });
}

test("a worktree starts from uncommitted changes, and is committed, merged over them and removed", async ({
  horon,
  endpoint,
}) => {
  horon.commitProject();
  horon.write("notes.txt", "pending\n");
  const app = await openChanges(horon, (await horon.session()).id);
  await app.keys("Control+Shift+n");
  await app.click("[role=switch][aria-label='Start from the uncommitted changes to 1 file']");
  expect(await inspect(app, "start-worktree")).toEqual([]);
  endpoint.script(call("bash", { command: "echo more >> notes.txt" }), say("Added a line."));
  await send(app, "Add to the notes");
  await app.find({ text: "Added a line." });
  expect(horon.read("notes.txt")).toBe("pending\n");

  await choose(app, "Remove");
  await app.find({ css: ".dialog .losses", text: "notes.txt" });
  await app.click(inDialog("Cancel"));
  await choose(app, "Merge");
  await app.click(inDialog("Commit first"));
  await app.find({ css: ".dialog", text: "notes.txt" });
  await app.type(".dialog textarea", "Add notes");
  await app.click({ css: ".dialog-foot button:enabled", text: "Commit" });
  await app.find({ css: ".dialog", text: "1 commit on" });
  expect(await inspect(app, "merge")).toEqual([]);
  await app.click(inDialog("Merge"));
  await app.find(toast("Merged into main"));
  expect(horon.read("notes.txt") + horon.git("status", "--porcelain")).toBe("pending\nmore\n");

  await choose(app, "Merge");
  await app.find({ css: ".dialog", text: "There is nothing to merge" });
  expect(await app.count(inDialog("Merge"))).toBe(0);
  await app.click(inDialog("Cancel"));
  await choose(app, "Remove");
  await app.click(inDialog("Remove"));
  await app.find({ text: "This worktree was removed" });
  expect(horon.git("branch")).toBe("* main\n");
  await app.click(inPane("New session in the project"));
  await app.find({ text: "In a new worktree" });
});

test("a fork keeps the worktree's menu, whose removal destroys nothing that it did not name", async ({ horon }) => {
  horon.write(".gitignore", "*.local\n");
  horon.commitProject();
  const { id, cwd } = await branchOff(horon);
  horon.git("-C", cwd, "commit", "--allow-empty", "--message=A day's work");
  for (let number = 0; number < 30; number++) horon.write(join(cwd, `run-${number}.log`), "");
  horon.write(join(cwd, "notes.local"), "notes");
  const fork = await (await horon.client()).call("session.fork", { session: id });
  const app = await openChanges(horon, fork.id);
  await choose(app, "Remove");
  expect(await app.text(".dialog .losses")).toMatch(/A day's work.*30 untracked files.*notes\.local/s);
  expect(await inspect(app, "remove")).toEqual([]);

  horon.write(join(cwd, ".gitignore"), "*.local\n*.tmp\n");
  await app.click(inDialog("Remove and lose the work"));
  await app.find({ css: ".dialog .failure", text: "It was not removed" });
  await app.find({ css: ".dialog .losses", text: ".gitignore" });
  await app.click(inDialog("Remove and lose the work"));
  await app.find({ text: "This worktree was removed" });
  await app.keys("Control+n");
  expect(await app.text(".start h1")).toBe("What shall we do in project?");
});

test("a worktree outlives its session in the list, and its conflict is finished in the pane", async ({ horon }) => {
  horon.write("a.txt", "start\n");
  horon.commitProject();
  await branchOff(horon, "Add an RSS feed");
  const { id, cwd, worktree } = await branchOff(horon, "Reword the greeting");
  const commit = (folder: string, text: string) => {
    horon.write(join(folder, "a.txt"), text);
    horon.git("-C", folder, "commit", "--all", "--message=<b>Reword</b> a.txt");
  };
  commit(cwd, "theirs\n");
  commit(horon.project, "ours\n");
  const app = await AppWindow.open(horon, { args: ["--session", id] });
  await app.click(".header [aria-label='Session actions']");
  await app.click({ css: ".menu-item", text: "Delete" });
  await app.find(inDialog("Remove the worktree first"));
  await app.click(inDialog("Delete"));
  await app.click({ css: ".toast button", text: "Worktrees" });
  const row = `.worktrees > [aria-label='${worktree}']`;
  expect(await app.text(row)).toMatch(/1 commit to merge.*conflicts in 1 file.*No session uses it.*<b>Reword/s);
  expect(await inspect(app, "worktrees")).toEqual([]);

  await app.click({ css: `${row} button`, text: "Merge" });
  await app.find({ css: ".dialog", text: "conflict in a.txt" });
  expect(await inspect(app, "merge-conflict")).toEqual([]);
  await app.click(inDialog("Resolve in the worktree"));
  await app.click({ css: ".conflicts button", text: "a.txt" });
  expect(horon.read("a.txt")).toBe("ours\n");
  await app.click(inDialog("Keep both"));
  await app.find({ css: ".dialog", text: "This file is resolved" });
  await app.click(inDialog("Close"));
  await app.click(inPane("Finish"));
  await app.click(".dialog-foot button:last-child:enabled");
  await app.gone(".conflicts");
  await choose(app, "Merge");
  await app.click(inDialog("Merge"));
  await app.find(toast("Merged into main"));
  expect(horon.read("a.txt")).toBe("theirs\nours\n");
});
