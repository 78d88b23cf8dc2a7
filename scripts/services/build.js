// Builds the account service and its site. It imports no package, as it is loaded before they are installed.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "../run.js";

/** Leaves the pages in services/site/dist, with the phone's under app/, and the worker in services/auth/dist. */
export function buildServices() {
  run(["npm", "run", "--silent", "build:phone", "--workspace", "web", "--", "--logLevel=warn"]);
  run(["npx", "vite", "build", "services/site", "--logLevel=warn"]);
  cpSync(join(root, "web/dist-phone"), join(root, "services/site/dist/app"), { recursive: true });
  // With its banner, Wrangler would also ask the registry for a newer version of itself.
  Object.assign(process.env, { WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true" });
  run(["npm", "run", "--silent", "--prefix", "services", "wrangler", "--", "deploy", "--dry-run", "--outdir=dist"]);
}
