// `npm run layout`: records which functions ordinary use runs, and writes them to daemon/layout.ld.

import { fail, run } from "./run.js";
import { installNamed, installNodePackages, setUp } from "./setup.js";

if (process.platform !== "linux" || process.arch !== "x64") fail("The layout is recorded on x86-64 Linux.");
setUp(["daemon"]);
installNamed(["openssl", "tmux"]);
installNodePackages(".");
run([process.execPath, "--import", "tsx", "scripts/layout/main.ts"]);
