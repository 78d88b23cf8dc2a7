// `npm run screenshots`: sets up and builds, then photographs each main screen. Arguments pick variants: `dark-900`,
// `terminal`.

import { run } from "./run.js";
import { build, setUp } from "./setup.js";

const variants = process.argv.slice(2);
setUp(["daemon", "window", "tests"]);
build("horon-agent");
if (variants.join() !== "terminal") build("horon-desktop");
run([process.execPath, "--import", "tsx", "scripts/demo/screenshots.ts", ...variants]);
