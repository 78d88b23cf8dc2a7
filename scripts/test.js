// `npm test`: sets up, builds and runs every test. Arguments go to Vitest, and leave out the Rust tests and MCP's
// conformance suite.

import { installPython, installPythonToolchains } from "./python.js";
import { installRclone } from "./rclone.js";
import { onPath, runAll, say } from "./run.js";
import { buildServices } from "./services/build.js";
import { build, installOtherAgents, setUp } from "./setup.js";

const args = process.argv.slice(2);
const linux = process.platform === "linux";
const windows = process.platform === "win32";

if (linux) {
  setUp(["daemon", "window", "services", "tests", "python"]);
  installPython();
  installPythonToolchains();
  await installRclone();
  installOtherAgents();
  buildServices();
} else setUp(["daemon", "window"]);
build("horon-agent");
build("horonrouter");
build("horon-relay");
build("horon-desktop");

const unixOnly = windows ? ["--exclude", "horon-agent", "--exclude", "base"] : [];
const rust = [
  ["cargo", "test", "--no-fail-fast", "--workspace", "--exclude", "horon-desktop", ...unixOnly],
  ["cargo", "test", "--no-fail-fast", "--package", "horon-desktop", "--bins"],
];
const conformance = [process.execPath, "scripts/conformance.js", "--required"];
const portable = ["sdk/typescript/src/", "web/src/", "tests/daemon/portable.test.ts"];
if (!linux && args.length === 0) {
  say("Leaving out the tests of the real window: their driver, WebKitWebDriver, exists only on Linux.");
  say(
    "Leaving out the other tests across processes but for portable.test.ts: the rest assume Linux's sandbox, signals and programs.",
  );
  if (windows) say("Leaving out the unit tests of horon-agent and base: they assume Unix paths and shell syntax.");
}
if (linux && !onPath("apt-get")) say("Leaving out the test of the .deb: this system does not use Debian's packages.");
runAll(
  args.length > 0
    ? [["npx", "vitest", "run", ...args]]
    : [...rust, ["npx", "vitest", "run", ...(linux ? [] : portable)], ...(linux ? [conformance] : [])],
);
