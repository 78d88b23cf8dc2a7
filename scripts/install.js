// `npm run install:local`: builds a release and installs it for this user, or updates it.

import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { warnings } from "./install/checkup.js";
import { aliasIsTaken, ownLayout, place } from "./install/files.js";
import { obtain, obtainRouter } from "./install/programs.js";
import { routerRuns } from "./install/router.js";
import { allOnPath, attempt, fail, flags, say } from "./run.js";
import { setUp } from "./setup.js";

const { headless: flagged, from } = flags(
  { headless: { type: "boolean" }, from: { type: "string" } },
  "npm run install:local -- [--headless] [--from FOLDER]",
);
// npm turns a flag before `--` into a variable.
const headless = flagged || process.env.npm_config_headless === "true";

if (from === undefined) setUp(headless ? ["daemon"] : ["daemon", "window"]);
const built = {
  "horon-agent": obtain("horon-agent", from),
  "horon-desktop": headless ? "" : obtain("horon-desktop", from),
  horonrouter: obtainRouter(from),
};
const layout = ownLayout();
const [taken, hadWindow] = [aliasIsTaken(layout), existsSync(layout.desktop)];
/** @type {import("./install/layout.js").Entry[]} */
const entries = [...layout.command, ...(taken ? [] : layout.alias), ...(headless ? [] : layout.window)];
if (built.horonrouter) {
  entries.push({ path: layout.router, program: "horonrouter" }, ...(headless ? [] : layout.routerForWindow));
}
place(entries, built);
const programs = entries.filter((entry) => "program" in entry).map(({ path }) => path);
say(`Installed ${new Intl.ListFormat("en-GB").format(programs)}.`);
if (taken) say(`${layout.alias[0]?.path} is another program, so it was left alone. Use horon-agent in its place.`);

// Its keys and tokens may come from an environment that this script does not have, so a restart could lose them.
if (built.horonrouter && routerRuns(layout.router)) {
  say("The router that is running keeps its old version. To change over, run `horonrouter stop` and start it again.");
}

if (!attempt([layout.agent, "reload"])) {
  fail("The files are in place, but the old daemon is still running. Once it is idle, run `horon-agent stop`.");
}

for (const warning of warnings(layout.agent)) say(warning);

if (!onThePath("horon-agent").includes(realpathSync(layout.agent))) {
  say(`${dirname(layout.agent)} is not on your path. ${howToAdd()}`);
} else {
  warnIfHidden("horon-agent", layout.agent);
  if (built.horonrouter) warnIfHidden("horonrouter", layout.router);
}
if (headless) say(`Next: ${taken ? "horon-agent" : "horon"} --help`);
else say(hadWindow ? "If Horon's window or tray is open, quit it and open it again." : "Open Horon from your apps.");

/**
 * @param {string} program
 * @returns {string[]}
 */
function onThePath(program) {
  return allOnPath(program).map((file) => realpathSync(file));
}

/**
 * @param {string} program
 * @param {string} installed
 */
function warnIfHidden(program, installed) {
  const found = onThePath(program);
  if (found.indexOf(realpathSync(installed)) > 0) {
    say(`${found[0]} comes earlier on your path, and hides this installation. Remove it.`);
  }
}

function howToAdd() {
  if (process.platform === "win32") return 'Add it under "Edit environment variables for your account".';
  if (process.env.SHELL?.endsWith("fish")) return "Run: fish_add_path ~/.local/bin";
  return `Add this to your shell's profile: export PATH="$HOME/.local/bin:$PATH"`;
}
