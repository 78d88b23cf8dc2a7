// `npm run check:platforms`: runs clippy over the whole workspace for Windows and macOS, from Linux. Nothing is linked
// or run. `windows` or `macos` as the first argument picks one, and the other arguments go to Cargo.

import { join } from "node:path";
import { prepareToolchain } from "./platforms/toolchain.js";
import { fail, root, runAll } from "./run.js";
import { installRustLinters, setUp } from "./setup.js";

const TARGETS = { windows: "x86_64-pc-windows-msvc", macos: "aarch64-apple-darwin" };

if (process.platform !== "linux") fail("This check runs on Linux. `npm run check` covers the system that you are on.");
const args = process.argv.slice(2);
const picked = Object.entries(TARGETS).find(([system]) => system === args[0])?.[1];
const targets = picked ? [picked] : Object.values(TARGETS);

setUp(["daemon", "platforms"]);
installRustLinters();
const { flags } = prepareToolchain(targets);
const noCc = join(root, "scripts/platforms/no-cc.sh");
Object.assign(process.env, { TARGET_CC: noCc, TARGET_CXX: noCc, TARGET_AR: noCc });
// `cargo clippy` might pick rustup's before the one on the path.
const clippy = ["cargo-clippy", "clippy", "--locked", "--workspace", "--all-targets", "--keep-going", ...flags];
runAll(
  targets.map((target) => [...clippy, "--target", target, ...args.slice(picked ? 1 : 0), "--", "--deny", "warnings"]),
);
