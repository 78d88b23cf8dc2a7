// Runs the account service and the relay together on loopback, until this process ends.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseEnv } from "node:util";
import { startAccounts } from "../../services/local/accounts.js";
import { freePort } from "../../services/local/ports.js";
import { fail } from "../run.js";

const UPKEEP_MS = 60_000;

/**
 * @param {string} data
 * @param {string} relayProgram
 */
export async function serve(data, relayProgram) {
  mkdirSync(data, { recursive: true, mode: 0o700 });
  const ports = await claimPorts(data);
  exitWhenEnded();

  const relay = `http://127.0.0.1:${ports.relay}`;
  const settings = join(data, "settings.env");
  const accounts = await startAccounts({
    data,
    relay,
    port: ports.site,
    settings: existsSync(settings)
      ? /** @type {Record<string, string>} */ (parseEnv(readFileSync(settings, "utf8")))
      : {},
    log: console.error,
    onMail: (file) => console.log(`New mail: ${file}`),
  });
  const check = await fetch(`${accounts.url}/.well-known/oauth-authorization-server`);
  if (!check.ok) fail(`${(await check.json()).error_description} The settings are in ${settings}.`);
  const addresses = ["--issuer", accounts.url, "--listen", new URL(relay).host];
  // Its default is for a server, and more than a desktop's limit on open files allows.
  await startRelay(relayProgram, [...addresses, "--database", join(data, "relay.db"), "--max-connections", "500"]);
  setInterval(() => accounts.upkeep().catch(console.error), UPKEEP_MS);

  console.log(`\nSite   ${accounts.url}\nRelay  ${relay}\nMail   ${accounts.mail}\n`);
  console.log(`Create an account on the site, then sign this computer in. Ctrl-C ends the services.\n`);
  console.log(`horon login ${accounts.url}`);
}

/** Each child ends on this process's `exit` event, which a signal alone would skip. */
function exitWhenEnded() {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit());
  // npm passes a signal on only to the shell between it and this process.
  const shell = process.ppid;
  if (process.env.npm_lifecycle_event === "services") setInterval(() => isRunning(shell) || process.exit(), 250);
}

/**
 * The ports of the last run if they are free, because a sign-in and a pairing belong to one address.
 * @param {string} data
 * @returns {Promise<{ site: number, relay: number }>}
 */
async function claimPorts(data) {
  const file = join(data, "ports.json");
  const last = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  const ports = { site: await freePort(last.site), relay: await freePort(last.relay) };
  if (last.site && ports.site !== last.site) {
    if (isRunning(last.pid)) {
      fail(`The services already run on ${data}, at http://localhost:${last.site}. End them, or name another --data.`);
    }
    console.error(`Port ${last.site} is taken, so the site moves. Computers have to sign in again.`);
  }
  writeFileSync(file, JSON.stringify({ ...ports, pid: process.pid }));
  return ports;
}

/** @param {number} pid */
function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * @param {string} program
 * @param {string[]} args
 */
async function startRelay(program, args) {
  const relay = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => relay.kill());
  relay.on("error", ({ message }) => fail(`The relay did not start: ${message}. Run this without --no-build.`));
  relay.on("exit", (code, signal) => fail(`The relay has ended (${signal ?? code}), and so do the other services.`));
  // It prints its address once it is ready.
  await once(createInterface(relay.stdout), "line");
}
