// `npm run demo`: sets up and builds, then opens the app on a scripted model.

import { fail, run } from "./run.js";
import { build, hasDisplay, setUp } from "./setup.js";

if (!hasDisplay()) fail("The demo opens a window, and there is no display. `npm start` shows the command line.");
setUp(["daemon", "window"]);
build("horon-agent");
build("horon-desktop");
run([process.execPath, "--import", "tsx", "scripts/demo/play.ts"]);
