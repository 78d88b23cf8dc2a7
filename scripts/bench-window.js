// `npm run bench:window`: builds the release, and measures its window beside an empty one.

import { run } from "./run.js";
import { build, installNamed, setUp } from "./setup.js";

setUp(["daemon", "window"]);
installNamed(["WebKitWebDriver", "Xvfb", "xdotool", "dbus-daemon"]);
process.env.HORON_DESKTOP_BIN = build("horon-desktop", "release");
run(["cargo", "build", "--release", "--package", "horon-desktop", "--example", "empty-window"]);
run([process.execPath, "--import", "tsx", "scripts/bench-window/main.ts", ...process.argv.slice(2)]);
