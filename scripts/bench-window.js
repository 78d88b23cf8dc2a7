// `npm run bench:window`: builds the release, and measures its window beside an empty one.

import { join } from "node:path";
import { run } from "./run.js";
import { build, setUp, targetFolder } from "./setup.js";

setUp(["daemon", "window", "tests"]);
process.env.HORON_AGENT_BIN = build("horon-agent", "release");
run(["npm", "run", "--silent", "build", "--workspace", "web"]);
run(["cargo", "build", "--release", "--package", "horon-desktop", "--bins", "--examples"]);
process.env.HORON_DESKTOP_BIN = join(targetFolder(), "release/horon-desktop");
run([process.execPath, "--import", "tsx", "scripts/bench-window/main.ts", ...process.argv.slice(2)]);
