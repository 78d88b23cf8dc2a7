// `npm run bench`: installs Node's packages, and runs the benchmarks. Each part installs and builds the rest of what it needs.

import { run } from "./run.js";
import { installNodePackages, setUp } from "./setup.js";

setUp(["daemon"]);
installNodePackages(".");
run([process.execPath, "--import", "tsx", "scripts/bench/main.ts", ...process.argv.slice(2)]);
