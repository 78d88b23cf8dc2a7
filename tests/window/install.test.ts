// The installed app: its launcher entry, the daemon beside it, and what it leaves when it is removed.

import { readlinkSync } from "node:fs";
import { AppWindow, desktopBinary, expect, filesIn, newUser, runScript, test, until } from "../harness/index.ts";

test("the installed app starts the installed daemon, and is removed with its autostart entry", async ({ horon }) => {
  const { user, from } = newUser(horon, { "horon-agent": horon.binary, "horon-desktop": desktopBinary() });
  expect((await runScript(horon, "install", "--from", from)).code).toBe(0);
  const installed = filesIn(user);
  expect(installed).toContain(".local/share/icons/hicolor/128x128/apps/horon-desktop.png");

  const app = await AppWindow.open(horon, { binary: `${user}/.local/bin/horon-desktop` });
  await app.click("button[aria-label=Settings]");
  expect(readlinkSync(`/proc/${await horon.daemonPid()}/exe`)).toBe(`${user}/.local/bin/horon-agent`);
  await app.click("[role=switch]:enabled");
  const autostart = ".config/autostart/Horon.desktop";
  await until("the autostart entry", () => horon.exists(`${user}/${autostart}`));
  // This fails unless the entry leads to a program. That one hands over to the app that is open.
  for (const entry of [".local/share/applications/Horon.desktop", autostart]) {
    expect(await horon.spawn("gio", ["launch", `${user}/${entry}`]).finished, entry).toMatchObject({ code: 0 });
  }

  expect((await runScript(horon, "uninstall")).code).toBe(0);
  expect(filesIn(user).filter((file) => [...installed, autostart].includes(file))).toEqual([]);
  expect(await horon.daemonPid()).toBeUndefined();
});
