// The Python that checks and tests the Python SDK: a virtual environment under `target/`, with the pinned tools.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fail, output, root, run } from "./run.js";

const REQUIREMENTS = "sdk/python/requirements-dev.txt";
const windows = process.platform === "win32";
const folder = join(root, "target/python");

export const python = join(folder, windows ? "Scripts/python.exe" : "bin/python");

export function installPython() {
  const wanted = readFileSync(join(root, REQUIREMENTS), "utf8");
  const installed = join(folder, "installed.txt");
  if (existsSync(python) && existsSync(installed) && readFileSync(installed, "utf8") === wanted) return;
  const system = windows ? "python" : "python3";
  if (output([system, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]) === undefined) {
    fail(`The Python SDK needs Python 3.11 or later as \`${system}\`.`);
  }
  run([system, "-m", "venv", "--clear", folder]);
  run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement", REQUIREMENTS]);
  writeFileSync(installed, wanted);
}
