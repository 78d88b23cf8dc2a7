// What `doctor` has to say of this computer, asked right after an install.

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** @typedef {{ name: string, status: string, detail: string, steps?: string[] }} Check */

/**
 * What is wrong with the sandbox and with git, each with its remedy. The daemon that tries them has a home of its own and
 * is stopped again, so an install starts nothing and writes no data.
 * @param {string} agent
 * @returns {string[]}
 */
export function warnings(agent) {
  const home = mkdtempSync(join(tmpdir(), "horon-"));
  const env = { ...process.env, HORON_AGENT_HOME: home, HORON_AGENT_RUNTIME_DIR: home, HORON_AGENT_BIN: agent };
  const ask = (/** @type {string[]} */ ...args) => spawnSync(agent, args, { env, encoding: "utf8", timeout: 60_000 });
  try {
    /** @type {Check[]} */
    const checks = JSON.parse(ask("doctor", "--json").stdout);
    return checks
      .filter(({ name, status }) => ["daemon", "sandbox", "git"].includes(name) && status !== "ok")
      .map(describe);
  } catch {
    return ["The sandbox could not be tried. Run `horon-agent doctor`."];
  } finally {
    ask("stop");
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** @param {Check} check */
function describe({ name, detail, steps = [] }) {
  const remedy = steps.length > 0 ? [`To make the ${name} work, run:`, ...steps.map((step) => `  ${step}`)] : [];
  return [`Warning (${name}): ${detail}`, ...remedy].join("\n");
}
