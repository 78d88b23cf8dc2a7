// `npm run uninstall:local`: stops the daemon and the router, and removes what `install:local` put in place. The user's
// data stays.

import { existsSync, readdirSync, readFileSync, realpathSync, rmdirSync } from "node:fs";
import { aliasIsTaken, ownLayout, remove } from "./install/files.js";
import { escapeForEntry } from "./install/layout.js";
import { routerRuns } from "./install/router.js";
import { attempt, flags, output, run, say } from "./run.js";

const RUN_AT_LOGIN = ["HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Run", "/v", "Horon"];

flags({}, "npm run uninstall:local");
const layout = ownLayout();
if (existsSync(layout.agent) && !attempt([layout.agent, "stop"])) {
  say("The daemon could not be asked to stop. If one is running, end the process horon-agent.");
}
if (routerRuns(layout.router) && !attempt([layout.router, "stop"])) {
  say("The router could not be asked to stop. End the process horonrouter.");
}

const hadWindow = existsSync(layout.desktop);
if (hadWindow) {
  // The entry may be that of another copy, such as the native package's.
  const startsThis = (entry = "") =>
    [layout.desktop, realpathSync(layout.desktop)].some(
      (path) => entry.includes(path) || entry.includes(escapeForEntry(path)),
    );
  if (!layout.autostart) {
    if (startsThis(output(["reg", "query", ...RUN_AT_LOGIN]))) run(["reg", "delete", ...RUN_AT_LOGIN, "/f"]);
  } else if (existsSync(layout.autostart) && startsThis(readFileSync(layout.autostart, "utf8"))) {
    remove(layout.autostart);
  }
}

const router = [...layout.routerForWindow, { path: layout.router }];
const entries = [...router, ...layout.window, ...(aliasIsTaken(layout) ? [] : layout.alias), ...layout.command];
const removed = entries.filter(({ path }) => remove(path));
for (const folder of layout.folders) if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);

if (removed.length === 0) say(`Nothing is installed at ${layout.agent}.`);
else say("Horon is removed. Your sessions, config and models stay in its home, and your keys in the keychain.");
if (hadWindow) say("If its window or tray is still open, quit it.");
