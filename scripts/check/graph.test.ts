import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { breaches } from "./graph.js";

/** What the check finds in a real workspace of empty crates. `outside` crates stand in for a registry's. */
function check(members: Record<string, string>, outside: Record<string, string> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "horon-graph-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, tables] of Object.entries({ ...members, ...outside })) {
    mkdirSync(join(folder, name, "src"), { recursive: true });
    writeFileSync(join(folder, name, "src/lib.rs"), "");
    writeFileSync(join(folder, name, "Cargo.toml"), `package = { name = "${name}", version = "1.0.0" }\n${tables}`);
  }
  const workspace = [
    `[workspace]\nmembers = ${JSON.stringify(Object.keys(members))}\nexclude = ${JSON.stringify(Object.keys(outside))}`,
    "[patch.crates-io]",
    ...Object.keys(outside).map((name) => `${name}.path = "${name}"`),
  ];
  writeFileSync(join(folder, "Cargo.toml"), workspace.join("\n"));
  const args = ["metadata", "--format-version=1", "--all-features", "--offline"];
  return breaches(JSON.parse(execFileSync("cargo", args, { cwd: folder, encoding: "utf8", stdio: "pipe" })));
}

test("allowed edges, and a GUI crate in the shell, pass", () => {
  const shell = 'dependencies = { agent-sdk.path = "../agent-sdk", tauri = "1" }';
  const cli = 'dependencies.agent-sdk.path = "../agent-sdk"';
  expect(check({ "horon-desktop": shell, cli, "agent-sdk": "" }, { tauri: "" })).toEqual([]);
});

test.for(["dependencies", "dev-dependencies", "target.'cfg(windows)'.dependencies"])(
  "the shell may not name the daemon in %s, even renamed",
  (table) => {
    const shell = `${table}.core = { package = "horon-agent", path = "../horon-agent" }`;
    expect(check({ "horon-desktop": shell, "horon-agent": "" })).toEqual([
      "horon-desktop must not depend on horon-agent.",
    ]);
  },
);

test("a GUI crate deep in the daemon's tree is found, with the way to it", () => {
  const outside = { clipboard: 'dependencies.gtk-sys = "1"', "gtk-sys": "" };
  expect(check({ "horon-agent": 'dependencies.clipboard = "1"' }, outside)).toEqual([
    "A GUI crate is in the daemon: horon-agent → clipboard → gtk-sys.",
  ]);
});

test("a new crate must be given its boundaries", () => {
  expect(check({ extra: "" })).toEqual(["extra has no row in scripts/check/graph.js."]);
});
