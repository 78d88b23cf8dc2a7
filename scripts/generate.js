// Derives docs/api.schema.json, docs/api-reference.md and the SDKs' types from the `harness-api` crate. With
// `--check` it writes nothing, and fails if a committed file differs from what would be written.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { apiReference } from "./generate/api-reference.js";
import { pythonMethods, pythonTypes } from "./generate/python-types.js";
import { typescriptTypes } from "./generate/typescript-types.js";
import { root } from "./run.js";

const schema = execFileSync("cargo", ["run", "--quiet", "-p", "harness-api", "--example", "schema"], {
  cwd: root,
  encoding: "utf8",
  stdio: ["ignore", "pipe", "inherit"],
});

const files = {
  "docs/api.schema.json": schema,
  "docs/api-reference.md": apiReference(JSON.parse(schema)),
  "sdk/typescript/src/generated.ts": await typescriptTypes(JSON.parse(schema)),
  "sdk/python/src/horon/types.py": pythonTypes(JSON.parse(schema)),
  "sdk/python/src/horon/_methods.py": pythonMethods(JSON.parse(schema)),
};

for (const [name, text] of Object.entries(files)) {
  const path = join(root, name);
  if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
  if (process.argv.includes("--check")) {
    console.error(`${name} does not match harness-api: run \`npm run generate\` and commit the result.`);
    process.exitCode = 1;
  } else {
    writeFileSync(path, text);
    console.log(`Wrote ${name}`);
  }
}
