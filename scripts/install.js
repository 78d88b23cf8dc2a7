// `npm run install:local`: builds a release and installs it for this user, or updates it.

import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { warnings } from "./install/checkup.js";
import { aliasIsTaken, ownLayout, place } from "./install/files.js";
import { obtain } from "./install/programs.js";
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
};
const layout = ownLayout();
const [taken, hadWindow] = [aliasIsTaken(layout), existsSync(layout.desktop)];
place([...layout.command, ...(taken ? [] : layout.alias), ...(headless ? [] : layout.window)], built);
say(`Installed ${headless ? layout.agent : `${layout.agent} and ${layout.desktop}`}.`);
if (taken) say(`${layout.alias[0]?.path} is another program, so it was left alone. Use horon-agent in its place.`);

if (!attempt([layout.agent, "reload"])) {
  fail("The files are in place, but the old daemon is still running. Once it is idle, run `horon-agent stop`.");
}

for (const warning of warnings(layout.agent)) say(warning);

const found = allOnPath("horon-agent").map((file) => realpathSync(file));
const position = found.indexOf(realpathSync(layout.agent));
if (position < 0) say(`${dirname(layout.agent)} is not on your path. ${howToAdd()}`);
else if (position > 0) say(`${found[0]} comes earlier on your path, and hides this installation. Remove it.`);
if (headless) say(`Next: ${taken ? "horon-agent" : "horon"} --help`);
else say(hadWindow ? "If Horon's window or tray is open, quit it and open it again." : "Open Horon from your apps.");

function howToAdd() {
  if (process.platform === "win32") return 'Add it under "Edit environment variables for your account".';
  if (process.env.SHELL?.endsWith("fish")) return "Run: fish_add_path ~/.local/bin";
  return `Add this to your shell's profile: export PATH="$HOME/.local/bin:$PATH"`;
}
