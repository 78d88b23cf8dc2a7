// Finds a port before its server starts, because the worker and the relay must each be told the other's address.

import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

// These lie below the ports that systems hand out by themselves, one of which could go to another program meanwhile.
const LOWEST = 20_000;
const HIGHEST = 32_000;
const TRIES = 50;

/** @type {Set<number>} */
const given = new Set();

/**
 * A free port of loopback: the wanted one if it is free.
 * @param {number} [wanted]
 * @returns {Promise<number>}
 */
export async function freePort(wanted) {
  const random = Array.from({ length: TRIES }, () => randomInt(LOWEST, HIGHEST));
  for (const port of wanted ? [wanted, ...random] : random) {
    if (given.has(port)) continue;
    given.add(port);
    if (await isFree(port)) return port;
  }
  throw new Error(`None of ${TRIES} ports of 127.0.0.1 could be opened. Check that this program may listen there.`);
}

/** @param {number} port */
async function isFree(port) {
  const server = createServer();
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch {
    return false;
  }
  await once(server.close(), "close");
  return true;
}
