// `npm test`: sets up, builds and runs every test. Arguments go to Vitest, and leave out the Rust tests.

import { installPython } from "./python.js";
import { installRclone } from "./rclone.js";
import { runAll, say } from "./run.js";
import { build, setUp } from "./setup.js";

const args = process.argv.slice(2);
const linux = process.platform === "linux";

setUp(["daemon", "window", "tests", "python"]);
installPython();
await installRclone();
build("horon-agent");
build("horon-desktop");
if (!linux) say("Leaving out the tests of the real window: their driver, WebKitWebDriver, exists only on Linux.");

const rust = [
  ["cargo", "test", "--no-fail-fast", "--workspace", "--exclude", "horon-desktop"],
  ["cargo", "test", "--no-fail-fast", "--package", "horon-desktop", "--bins"],
];
runAll([...(args.length > 0 ? [] : rust), ["npx", "vitest", "run", ...(linux ? [] : ["--project=!window"]), ...args]]);
