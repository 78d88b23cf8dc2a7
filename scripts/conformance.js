// `npm run conformance`: runs the client scenarios of MCP's own conformance suite against the built daemon. Arguments
// name the scenarios to run. `--required` keeps to those of the current revision, and `--all` adds those that are known to fail.

import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { fail, output, root, run, say } from "./run.js";
import { build, setUp } from "./setup.js";

const REVISION = "2026-07-28";
/** The suite needs a newer Node than Horon does. */
const PACKAGES = ["@modelcontextprotocol/conformance@0.2.0-alpha.12", `node-linux-${process.arch}@22.24.0`];
/**
 * What the revision does not require and Horon does not do, by the start of the scenarios' names.
 * @type {Record<string, string>}
 */
const UNSUPPORTED = {
  "auth/client-credentials-": "the extension for signing in without a person",
  "auth/enterprise-managed-authorization": "the extension for an employer's identity provider",
  "auth/wif-jwt-bearer": "the extension for workload identities",
  "auth/dpop": "the extension for tokens that are bound to a key",
  "sep-2640-": "the extension for skills from a server",
  "json-schema-2020-12-preservation": "schemas reach the model in a plain form",
};

if (process.platform !== "linux") fail("The scenarios need a keychain of their own, which only Linux can start.");
setUp(["daemon", "window", "tests"]);
process.env.HORON_AGENT_BIN ??= build("horon-agent");
const folder = join(root, "target/tools/conformance");
const suite = join(folder, "node_modules/@modelcontextprotocol/conformance");
const node = join(folder, `node_modules/node-linux-${process.arch}/bin/node`);
const program = join(suite, "dist/index.js");
install();

const requirements = readFileSync(join(suite, `requirements/${REVISION}.yaml`), "utf8");
const required = namesIn(/^client:\n((?: +- .*\n)+)/m.exec(requirements)?.[1]);
const all = namesIn(output([node, program, "list", "--client"]));
if (required.length === 0 || required.some((name) => !all.includes(name))) fail("The suite's lists cannot be read.");
const words = process.argv.slice(2);
const named = words.filter((word) => !["--all", "--required"].includes(word));
const usual = words.includes("--required") ? required : all.filter((name) => words.includes("--all") || !excuse(name));
const chosen = named.length > 0 ? named : usual;

/** @type {string[]} */
const failed = [];
const waiting = [...chosen];
await Promise.all(
  Array.from({ length: availableParallelism() + 1 }, async () => {
    for (let name = waiting.shift(); name; name = waiting.shift()) {
      const { passed, report } = await play(name);
      const reason = passed ? undefined : excuse(name);
      if (!passed) failed.push(name);
      console.log(`${passed ? "pass" : "FAIL"}  ${name}${reason ? ` (not required: ${reason})` : ""}`);
      if (named.length > 0 || (!passed && !reason)) console.log(report);
    }
  }),
);
/** @param {string[]} names */
const score = (names) => `${names.filter((name) => !failed.includes(name)).length} of ${names.length}`;
const others = chosen.filter((name) => !required.includes(name));
say(`Required by ${REVISION}: ${score(chosen.filter((name) => required.includes(name)))}. Others: ${score(others)}.`);
if (chosen.length < all.length) say(`Not run: ${all.length - chosen.length}. \`--all\` runs every scenario.`);
const unexpected = failed.filter((name) => !excuse(name));
if (unexpected.length > 0) fail(`Failed: ${unexpected.join(", ")}`);

function install() {
  const installed = join(folder, "installed.txt");
  if (existsSync(installed) && readFileSync(installed, "utf8") === PACKAGES.join("\n")) return;
  run(["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", ...PACKAGES]);
  writeFileSync(installed, PACKAGES.join("\n"));
}

/** @param {string | undefined} list */
function namesIn(list = "") {
  return [...list.matchAll(/^ +- (\S+)/gm)].map(([, name = ""]) => name);
}

/** @param {string} name */
function excuse(name) {
  return required.includes(name)
    ? undefined
    : Object.entries(UNSUPPORTED).find(([start]) => name.startsWith(start))?.[1];
}

/**
 * The suite counts a warning as a failure, and here a scenario that checked nothing is one too.
 * @param {string} name
 * @returns {Promise<{ passed: boolean, report: string }>}
 */
function play(name) {
  const revision = required.includes(name) ? ["--spec-version", REVISION] : [];
  const client = "node --import tsx scripts/conformance/client.ts";
  const args = [program, "client", "--scenario", name, "--command", client, "--timeout", "120000", ...revision];
  return new Promise((resolve) => {
    execFile(node, ["--import", "./scripts/conformance/loopback.js", ...args], { cwd: root }, (error, stdout, stderr) =>
      resolve({ passed: !error && /^Passed: [1-9]/m.test(stderr), report: stderr + stdout }),
    );
  });
}
