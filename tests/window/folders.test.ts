// Adding folders to a session in the real window, and what its commands can then do there.

import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  type AppWindow,
  call,
  expect,
  type Installation,
  say,
  seriousFindings,
  test,
  until,
} from "../harness/index.ts";
import { button, COMPOSER, openSession, reload, send } from "./steps.ts";

const FIELD = "input[aria-label='Folder to add']";

const row = (text: string) => ({ css: ".folders li", text });
const refusal = (text: string) => ({ css: ".dialog .failure", text });
const folderWithFile = (horon: Installation, name: string) =>
  dirname(horon.write(join(horon.root, name, "notes.txt"), `In ${name}\n`));

async function add(app: AppWindow, path: string): Promise<void> {
  await app.type(FIELD, path);
  await app.keys("Enter");
}

async function close(app: AppWindow): Promise<void> {
  await app.click(button("Done"));
  await app.gone(".dialog");
}

test("a session's folders are added, made writable and removed, and a refusal loses nothing", async ({
  horon,
  endpoint,
}) => {
  const lib = folderWithFile(horon, "lib");
  const { app, session } = await openSession(horon);
  const tryIt = async () => {
    endpoint.script(call("bash", { command: `cat ${lib}/notes.txt; touch ${lib}/made` }), say("Tried."));
    await session.prompt("Try it");
    await session.events.next("turn_ended");
    return [endpoint.turns.at(-1)?.results.at(-1)?.includes("In lib"), horon.exists(join(lib, "made"))];
  };
  await app.click(button("Add a folder"));
  await app.find(`${FIELD}:focus`);
  await add(app, lib);
  await app.find(row("Read-only"));
  expect(await tryIt()).toEqual([true, false]);

  for (const [typed, named] of [
    ["lib", "whole path"],
    [`${lib}/missing`, `${lib}/missing`],
    [`${lib}/notes.txt`, `${lib}/notes.txt`],
    ["~/.horon-agent", ".horon-agent"],
  ] as const) {
    await add(app, typed);
    await app.find(refusal(named));
    expect([await app.text(FIELD), await app.count(".folders li")]).toEqual([typed, 1]);
    await app.keys("Control+a", "Backspace");
  }

  await app.click(button(`Access to ${lib}`));
  await app.click({ css: "[role=menuitemradio]", text: "Writable" });
  await app.find(row("Writable"));
  expect(await seriousFindings(app)).toEqual([]);
  expect(await tryIt()).toEqual([true, true]);

  rmSync(join(lib, "made"));
  await app.click(button(`Remove ${lib}`));
  await app.gone(".folders");
  expect(await tryIt()).toEqual([false, false]);
});

test("a new session gets its folders once, and one that is refused costs no message", async ({ horon, endpoint }) => {
  const [lib, doomed] = [folderWithFile(horon, "lib"), folderWithFile(horon, "doomed")];
  const { app } = await openSession(horon);
  await app.keys("Control+n");
  await app.type(COMPOSER, "/add-dir");
  await app.keys("Enter");
  await add(app, `${lib}/missing`);
  await app.find(refusal(`${lib}/missing`));
  await app.keys("Control+a", "Backspace");
  for (const path of [lib, doomed]) {
    await add(app, path);
    await app.find(row(path));
  }
  await close(app);
  await reload(app);
  await app.find(button("Added folders: 2"));

  rmSync(doomed, { recursive: true });
  await app.type(COMPOSER, "Read the notes");
  await app.keys("Enter");
  await app.find({ css: ".dock .failure", text: doomed });
  expect(await app.text(COMPOSER)).toBe("Read the notes");
  await app.click(button("Added folders…"));
  await app.click(button(`Remove ${doomed}`));
  await close(app);
  endpoint.script(call("read", { path: `${lib}/notes.txt` }), say("Read."));
  await send(app, ", please");
  await app.find({ css: ".reply", text: "Read." });
  expect(endpoint.turns.at(-1)?.results[0]).toContain("In lib");
  await app.find(button("Added folders: 1"));
  await app.keys("Control+n");
  await app.find(button("Add a folder"));
});

test("Browse adds the folder from the system's dialog", async ({ horon }) => {
  const desktop = folderWithFile(horon, "user/Desktop");
  const { app, session } = await openSession(horon);
  await app.click(button("Add a folder"));
  await app.click(button("Browse…"));
  const dialog = await app.xdotool("search", "--sync", "--onlyvisible", "--name", "Choose a folder to add");
  await app.xdotool("windowfocus", "--sync", dialog);
  // The dialog goes to the desktop's folder, and ignores Open until it has read that.
  await until("the choice", async () => {
    await app.xdotool("key", "alt+o", "alt+d");
    return app.count(row("~/Desktop"));
  });
  const { info } = await session.client.call("session.get", { session: session.id });
  expect(info.settings.folders).toEqual([{ path: desktop, read_only: true }]);
});
