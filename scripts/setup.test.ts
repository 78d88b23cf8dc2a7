// Which versions of Node the set-up accepts.

import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { root } from "./run.js";

/** Gives the complaint. With an empty path a version that passes fails at Rust, so nothing is ever installed. */
function setUpOn(version: string, purpose: string): string {
  const source = `
    Object.defineProperty(process.versions, "node", { value: "${version}" });
    import("./scripts/setup.js").then(({ setUp }) => setUp(["${purpose}"]));`;
  return spawnSync(process.execPath, ["-e", source], { cwd: root, env: { PATH: "" }, encoding: "utf8" }).stderr;
}

test.for([
  ["20.18.3", "daemon", "Horon needs Node 20.19"],
  ["20.19.0", "window", "Horon needs Rust"],
  ["21.7.3", "window", "22.12 or later"],
  ["22.11.0", "services", "22.12 or later"],
  ["22.11.0", "daemon", "Horon needs Rust"],
  ["22.12.0", "window", "Horon needs Rust"],
  ["24.0.0", "window", "Horon needs Rust"],
] as const)("Node %s for the %s: %s", ([version, purpose, complaint]) => {
  expect(setUpOn(version, purpose)).toContain(complaint);
});
