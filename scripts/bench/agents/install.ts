// Installs the agents that Horon is compared with into `target/peers`, from their npm packages.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fail, root, run } from "../../run.js";

const FOLDER = join(root, "target/peers");

/** They take about 1 GB, so only the benchmark asks for them. No script of theirs is run. */
export function installPeers(): void {
  if (process.platform !== "linux" || process.arch !== "x64")
    fail("The other agents are compared on x86-64 Linux only.");
  const tested = JSON.parse(readFileSync(join(root, "tests/agents/package.json"), "utf8"));
  const dependencies = {
    "@1jehuang/jcode-linux-x64": "1.1.0",
    "@mariozechner/pi-coding-agent": "0.73.1",
    "@openai/codex": tested.dependencies["@openai/codex"],
    "opencode-linux-x64": tested.optionalDependencies["opencode-linux-x64-baseline"],
  };
  const wanted = JSON.stringify({ private: true, dependencies });
  const installed = join(FOLDER, "installed.txt");
  if (existsSync(installed) && readFileSync(installed, "utf8") === wanted) return;
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, "package.json"), wanted);
  run(["npm", "install", "--prefix", FOLDER, "--ignore-scripts", "--no-audit", "--no-fund"]);
  writeFileSync(installed, wanted);
}

export function peerFile(path: string): string {
  return join(FOLDER, "node_modules", path);
}
