// Installs and builds the account service and its site. It imports no package, as it runs before they are installed.

import { cpSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "../run.js";

/**
 * The services have packages of their own, and the site is built with the window's.
 * @param {string[]} folders
 */
export function installServices(folders = [".", "services"]) {
  for (const folder of folders) {
    const installed = join(root, folder, "node_modules/.package-lock.json");
    const flags = ["--prefix", folder, "--include=dev", "--no-audit", "--no-fund"];
    if (!existsSync(installed)) run(["npm", "ci", ...flags]);
    else if (statSync(installed).mtimeMs < statSync(join(root, folder, "package-lock.json")).mtimeMs) {
      run(["npm", "install", "--no-save", ...flags]);
    }
  }
}

/** Leaves the pages in services/site/dist, with the phone's under app/, and the worker in services/auth/dist. */
export function buildServices() {
  installServices();
  run(["npm", "run", "--silent", "build:phone", "--workspace", "web", "--", "--logLevel=warn"]);
  run(["npx", "vite", "build", "services/site", "--logLevel=warn"]);
  cpSync(join(root, "web/dist-phone"), join(root, "services/site/dist/app"), { recursive: true });
  // With its banner, Wrangler would also ask the registry for a newer version of itself.
  Object.assign(process.env, { WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true" });
  run(["npm", "run", "--silent", "--prefix", "services", "wrangler", "--", "deploy", "--dry-run", "--outdir=dist"]);
}
