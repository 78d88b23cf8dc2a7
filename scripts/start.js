// `npm start`: sets up, builds and opens the app. `--release` makes an optimised build; other arguments go to the app.

import { run, say } from "./run.js";
import { build, hasDisplay, setUp } from "./setup.js";

const args = process.argv.slice(2);
const profile = args.includes("--release") ? "release" : "debug";

setUp(hasDisplay() ? ["daemon", "window"] : ["daemon"]);
const agent = build("horon-agent", profile);
if (hasDisplay()) {
  run([build("horon-desktop", profile), ...args.filter((argument) => argument !== "--release")]);
} else {
  say("There is no display, so the window cannot open. Horon also works from the command line:");
  run([agent, "--help"]);
  say(`In a project's folder, try: ${agent} run --base-url URL --model NAME "Explain this project"`);
}
