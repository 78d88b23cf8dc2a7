// `npm run check`: formats, lints, types, the crates' boundaries and the generated files.

import { runAll } from "./run.js";
import { installRustLinters, setUp } from "./setup.js";

setUp(["daemon", "window"]);
installRustLinters();
runAll([
  ["cargo", "fmt", "--all", "--check"],
  ["npx", "biome", "ci", "--error-on-warnings"],
  ["npx", "tsc"],
  ["npx", "tsc", "--project", "web"],
  ["node", "scripts/check-graph.js"],
  ["node", "scripts/generate.js", "--check"],
  ["cargo", "clippy", "--locked", "--workspace", "--all-targets", "--", "--deny", "warnings"],
]);
