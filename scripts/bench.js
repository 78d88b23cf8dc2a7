// `npm run bench`: builds the release daemon, router and relay, and measures how their costs grow.

import { run } from "./run.js";
import { build, setUp } from "./setup.js";

const parts = process.argv.slice(2);
/** @param {(part: string) => boolean} matches */
const wanted = (matches) => parts.length === 0 || parts.some(matches);
setUp(["daemon", "window", "benchmarks"]);
if (wanted((part) => part !== "relay")) process.env.HORON_AGENT_BIN ??= build("horon-agent", "release");
if (wanted((part) => part.startsWith("router"))) process.env.HORONROUTER_BIN ??= build("horonrouter", "release");
if (wanted((part) => part === "relay")) process.env.HORON_RELAY_BIN ??= build("horon-relay", "release");
run([process.execPath, "--import", "tsx", "scripts/bench/main.ts", ...parts]);
