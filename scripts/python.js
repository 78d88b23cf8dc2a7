// The virtual environments under `target/`, with their pinned tools: one checks and tests the Python SDK, one holds the
// package managers that the tests run in the sandbox, and one the proxy that the router's benchmark compares with.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fail, output, root, run } from "./run.js";

const windows = process.platform === "win32";
const PROGRAM = windows ? "Scripts/python.exe" : "bin/python";

export const python = join(root, "target/python", PROGRAM);

export function installPython() {
  install("target/python", "sdk/python/requirements-dev.txt");
}

export function installPythonToolchains() {
  install("target/python-toolchains", "tests/fixtures/toolchains/requirements.txt");
}

/**
 * Gives the program's path. It takes about 800 MB, so only the benchmark asks for it.
 * @returns {string}
 */
export function installLiteLlm() {
  install("target/python-litellm", "scripts/bench/router/requirements.txt");
  return join(root, "target/python-litellm/bin/litellm");
}

/**
 * @param {string} folder
 * @param {string} requirements
 */
function install(folder, requirements) {
  const wanted = readFileSync(join(root, requirements), "utf8");
  const own = join(root, folder, PROGRAM);
  const installed = join(root, folder, "installed.txt");
  if (existsSync(own) && existsSync(installed) && readFileSync(installed, "utf8") === wanted) return;
  const system = windows ? "python" : "python3";
  if (output([system, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]) === undefined) {
    fail(`This needs Python 3.11 or later as \`${system}\`.`);
  }
  run([system, "-m", "venv", "--clear", join(root, folder)]);
  run([own, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement", requirements]);
  writeFileSync(installed, wanted);
}
