// `npm run check`: formats, lints, types, the crates' boundaries and the generated files.

import { installPython, python } from "./python.js";
import { runAll } from "./run.js";
import { installRustLinters, setUp } from "./setup.js";

setUp(["daemon", "window", "services", "python"]);
installPython();
installRustLinters();
runAll([
  ["cargo", "fmt", "--all", "--check"],
  ["npx", "biome", "ci", "--error-on-warnings"],
  ["npx", "tsc"],
  ["npx", "tsc", "--project", "web"],
  ["npx", "tsc", "--project", "web/phone"],
  ["npx", "tsc", "--project", "services/auth"],
  ["npx", "tsc", "--project", "services/site"],
  [python, "-m", "ruff", "format", "--check"],
  [python, "-m", "ruff", "check"],
  [python, "-m", "mypy", "--strict", "--cache-dir=target/mypy", "sdk/python/src", "tests/sdk/python", "scripts/bench"],
  // Harbor is large and needs a newer Python, so the adapter is checked without its types.
  [
    python,
    "-m",
    "mypy",
    "--disallow-untyped-defs",
    "--ignore-missing-imports",
    "--cache-dir=target/mypy",
    "sdk/harbor",
  ],
  ["node", "scripts/check/boundaries.js"],
  ["node", "scripts/generate.js", "--check"],
  ["cargo", "clippy", "--quiet", "--locked", "--workspace", "--all-targets", "--", "--deny", "warnings"],
]);
