// Fails if the workspace's crates depend on what they must not.

import { breaches } from "./graph.js";
import { fail, output } from "./run.js";

const command = ["cargo", "metadata", "--format-version=1", "--all-features"];
const found = breaches(JSON.parse(output(command) ?? fail(`\`${command.join(" ")}\` failed: run it to see why.`)));
if (found.length > 0) fail(found.join("\n"));
