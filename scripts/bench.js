// `npm run bench`: builds the release daemon, and measures how its costs grow.

import { run } from "./run.js";
import { build, setUp } from "./setup.js";

setUp(["daemon", "window", "benchmarks"]);
process.env.HORON_AGENT_BIN ??= build("horon-agent", "release");
run([process.execPath, "--import", "tsx", "scripts/bench/main.ts", ...process.argv.slice(2)]);
