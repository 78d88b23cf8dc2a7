// Fails if the workspace's crates depend on what they must not, or the daemon's imports go upward or in a circle.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fail, output, root } from "../run.js";
import { breaches } from "./graph.js";
import { misplaced } from "./layers.js";

const command = ["cargo", "metadata", "--format-version=1", "--all-features"];
const metadata = JSON.parse(output(command) ?? fail(`\`${command.join(" ")}\` failed: run it to see why.`));
const folder = join(root, "daemon", "src");
const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".rs"));
const sources = files.map((file) => [file.replaceAll("\\", "/"), readFileSync(join(folder, file), "utf8")]);
const found = [...breaches(metadata), ...misplaced(Object.fromEntries(sources))];
if (found.length > 0) fail(found.join("\n"));
