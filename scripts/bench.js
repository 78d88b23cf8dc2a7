// `npm run bench`: builds the release daemon and router, and measures how their costs grow.

import { run } from "./run.js";
import { build, setUp } from "./setup.js";

const parts = process.argv.slice(2);
setUp(["daemon", "window", "benchmarks"]);
process.env.HORON_AGENT_BIN ??= build("horon-agent", "release");
if (parts.length === 0 || parts.some((part) => part.startsWith("router"))) {
  process.env.HORONROUTER_BIN ??= build("horonrouter", "release");
}
run([process.execPath, "--import", "tsx", "scripts/bench/main.ts", ...parts]);
