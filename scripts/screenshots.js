// `npm run screenshots`: sets up and builds, then photographs each main screen. Arguments pick variants: `dark-900`.

import { run } from "./run.js";
import { build, setUp } from "./setup.js";

setUp(["daemon", "window", "tests"]);
build("horon-agent");
build("horon-desktop");
run([process.execPath, "--import", "tsx", "scripts/demo/screenshots.ts", ...process.argv.slice(2)]);
