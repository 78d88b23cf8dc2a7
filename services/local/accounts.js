// Runs the built worker on this computer, in workerd with D1, for `npm run services` and for the tests. The worker is
// the one that is deployed: only its settings differ, and its mail API is a server here that writes into a folder.

import { randomBytes } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Log, LogLevel, Miniflare } from "miniflare";
import { startMailFolder } from "./mail.js";

const services = fileURLToPath(new URL("..", import.meta.url));
const config = JSON.parse(readFileSync(join(services, "auth/wrangler.json"), "utf8"));

/**
 * @typedef {object} Options
 * @property {string} data The folder for the database, the secret and the mail.
 * @property {number} port
 * @property {string} [relay]
 * @property {string} [app] A folder to serve at /app/, in place of the phone's page as it was built.
 * @property {Record<string, string>} [settings] More of the worker's variables, or other values for them.
 * @property {(line: string) => void} log
 * @property {(file: string) => void} [onMail]
 */

/** @param {Options} options */
export async function startAccounts({ data, port, relay = "", app, settings, log, onMail }) {
  const script = join(services, "auth/dist/worker.js");
  if (!existsSync(script)) throw new Error("The account service is not built. Run `npm run build:services`.");
  // Browsers allow passkeys without TLS only under this name.
  const url = `http://localhost:${port}`;
  const directory = gatherAssets(join(data, "assets"), app);
  const mail = await startMailFolder(join(data, "mail"), onMail);
  const worker = new Miniflare({
    host: "127.0.0.1",
    port,
    // Otherwise Miniflare asks Cloudflare where this computer is.
    cf: false,
    log: new Log(LogLevel.NONE),
    handleStructuredLogs: (/** @type {{ message: string }} */ { message }) => void log(message),
    d1Persist: join(data, "d1"),
    unsafeTriggerHandlers: true,
    workers: [
      {
        name: config.name,
        modules: [{ type: "ESModule", path: script }],
        modulesRoot: services,
        compatibilityDate: config.compatibility_date,
        compatibilityFlags: config.compatibility_flags,
        d1Databases: ["DB"],
        serviceBindings: { ASSETS: "assets" },
        bindings: {
          PUBLIC_URL: url,
          AUTH_SECRET: keptSecret(join(data, "secret")),
          MAIL_URL: mail.url,
          MAIL_TOKEN: mail.token,
          MAIL_FROM: "Horon <horon@localhost>",
          RELAY_URL: relay,
          ...settings,
        },
      },
      // Miniflare cannot run the schedule of a worker that has assets, so they are put behind the same binding apart.
      { name: "assets", modules: true, script: "export default {}", assets: { directory } },
    ],
  });
  const close = () => worker.dispose().finally(mail.close);
  try {
    const db = await worker.getD1Database("DB");
    await migrate(db);
    return { url, db, mail: mail.folder, upkeep: () => runSchedule(url), close };
  } catch (error) {
    // Disposing of a worker that never started fails with the same error.
    await close().catch(() => {});
    throw error;
  }
}

/**
 * Does what Cloudflare does at each tick of the worker's schedule.
 * @param {string} url
 */
async function runSchedule(url) {
  const response = await fetch(`${url}/cdn-cgi/handler/scheduled`);
  if (!response.ok) throw new Error(`The worker's upkeep failed: ${await response.text()}`);
}

/**
 * It serves a copy, so that a new build does not take files from under it.
 * @param {string} folder
 * @param {string} [app]
 */
function gatherAssets(folder, app) {
  rmSync(folder, { recursive: true, force: true });
  cpSync(join(services, "auth", config.assets.directory), folder, { recursive: true });
  if (app) {
    rmSync(join(folder, "app"), { recursive: true, force: true });
    cpSync(app, join(folder, "app"), { recursive: true });
  }
  return folder;
}

/** @param {string} file */
function keptSecret(file) {
  if (!existsSync(file)) writeFileSync(file, randomBytes(32).toString("base64url"), { mode: 0o600 });
  return readFileSync(file, "utf8");
}

/**
 * Applies the migrations that are new, and records them in the table in which Wrangler does.
 * @param {import("@cloudflare/workers-types").D1Database} db
 */
async function migrate(db) {
  await db.exec("create table if not exists d1_migrations (id integer primary key, name text unique)");
  const applied = (await db.prepare("select name from d1_migrations").raw()).flat();
  const folder = join(services, "auth/migrations");
  for (const name of readdirSync(folder).sort()) {
    if (applied.includes(name)) continue;
    const record = db.prepare("insert into d1_migrations (name) values (?)").bind(name);
    await db.batch([db.prepare(readFileSync(join(folder, name), "utf8").trim()), record]);
  }
}
