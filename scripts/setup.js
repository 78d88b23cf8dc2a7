// Brings a computer that has only Rust and Node to where it can build Horon. It runs before `node_modules` exists, so
// it imports no package. It installs only what is missing, and shows each command before it runs.

import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { locate, PACKAGES } from "./packages.js";
import { attempt, executable, fail, onPath, output, root, run, say } from "./run.js";

/** @typedef {import("./packages.js").Purpose} Purpose */

/** @type {Record<import("./packages.js").Installer, { program: string, refresh?: string[], install: string[] }>} */
const INSTALLERS = {
  apt: {
    program: "apt-get",
    refresh: ["apt-get", "update"],
    install: ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "--yes", "--no-install-recommends"],
  },
  dnf: { program: "dnf", install: ["dnf", "install", "--assumeyes"] },
  pacman: { program: "pacman", install: ["pacman", "--sync", "--needed", "--noconfirm"] },
  brew: { program: "brew", install: ["brew", "install"] },
};

/** @param {Purpose[]} purposes */
export function setUp(purposes) {
  // The account's site is built with the window's packages.
  const buildsPages = purposes.includes("window") || purposes.includes("services");
  checkNode(buildsPages);
  if (!onPath("cargo")) fail("Horon needs Rust, and `cargo` is not on the path. See https://rustup.rs.");
  if (process.platform === "darwin" && !output(["xcode-select", "--print-path"])) {
    attempt(["xcode-select", "--install"]);
    fail("Horon needs Apple's command line tools. Run this again once they are installed.");
  }
  // Windows brings WebView2, and Rust's installer the compiler.
  if (process.platform !== "win32") installSystemPackages(PACKAGES.filter((row) => purposes.includes(row.for)));
  if (buildsPages) installNodePackages(".");
  if (purposes.includes("services")) installNodePackages("services");
}

/**
 * Vite does not support the versions from 21 to 22.11. There npm leaves out its native part without a word.
 * @param {boolean} buildsPages
 */
function checkNode(buildsPages) {
  const version = process.versions.node;
  const [major = 0, minor = 0] = version.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19)) fail(`Horon needs Node 20.19 or later; this is ${version}.`);
  if (buildsPages && (major === 21 || (major === 22 && minor < 12))) {
    fail(`Horon's pages cannot be built with Node ${version}. Install Node 22.12 or later.`);
  }
}

/**
 * Installs single system packages, whatever their purpose.
 * @param {string[]} names Programs, or modules of Python.
 */
export function installNamed(names) {
  const rowOf = (/** @type {string} */ name) =>
    PACKAGES.find((row) => (row.program ?? row.module) === name) ?? fail(`scripts/packages.js has no row for ${name}.`);
  installSystemPackages([...new Set(names)].map(rowOf));
}

/** The real Codex and opencode, whose sessions the tests import, and the types of Claude Code's hooks. */
export function installOtherAgents() {
  installNodePackages("tests/agents");
  installNodePackages("tests/hook-types");
}

/** @param {import("./packages.js").Package} row */
function isMissing({ program, library, module }) {
  if (program) return !locate(program);
  return output(library ? ["pkg-config", "--exists", library] : ["python3", "-c", `import ${module}`]) === undefined;
}

/** @param {import("./packages.js").Package[]} rows */
function installSystemPackages(rows) {
  const macos = process.platform === "darwin";
  const missing = rows.filter((row) => row.brew || !macos).filter(isMissing);
  if (missing.length === 0) return;
  const needs = missing.map((row) => row.program ?? row.library ?? `Python's ${row.module}`).join(", ");
  /** @type {import("./packages.js").Installer[]} */
  const candidates = macos ? ["brew"] : ["apt", "dnf", "pacman"];
  const installer = candidates.find((name) => onPath(INSTALLERS[name].program));
  if (!installer) fail(`Install these, then run this again: ${needs}.`);
  const { refresh, install } = INSTALLERS[installer];
  const command = [...install, ...new Set(missing.flatMap((row) => row[installer]?.split(" ") ?? []))];
  const sudo = macos || process.getuid?.() === 0 ? [] : ["sudo"];
  if (sudo.length > 0 && !onPath("sudo")) fail(`Run this as root, then try again: ${command.join(" ")}`);
  say(`Installing what this computer lacks: ${needs}`);
  // One broken source fails the refresh, while the packages may well come from another.
  if (refresh) attempt([...sudo, ...refresh]);
  run([...sudo, ...command]);
}

/** @param {string} folder One with a lock file of its own. */
export function installNodePackages(folder) {
  const installed = join(root, folder, "node_modules/.package-lock.json");
  const flags = ["--prefix", folder, "--include=dev", "--no-audit", "--no-fund"];
  if (!existsSync(installed)) run(["npm", "ci", ...flags]);
  else if (statSync(installed).mtimeMs < statSync(join(root, folder, "package-lock.json")).mtimeMs) {
    run(["npm", "install", "--no-save", ...flags]);
  }
}

export function installRustLinters() {
  const missing = Object.entries({ rustfmt: "fmt", clippy: "clippy" })
    .filter(([, subcommand]) => !output(["cargo", subcommand, "--version"]))
    .map(([component]) => component);
  if (missing.length > 0) run(["rustup", "component", "add", ...missing]);
}

/**
 * Builds one of Horon's programs, and gives its path. Each is built alone, so that the others' dependencies turn on no
 * feature in the daemon's.
 * @param {import("./install/layout.js").Program | "horon-relay"} program
 * @param {"debug" | "release"} profile
 * @returns {string}
 */
export function build(program, profile = "debug") {
  if (program === "horon-desktop") run(BUILD_PAGE);
  run(cargoBuild(program, profile));
  return join(targetFolder(), profile, executable(program));
}

/** The command that builds the window's page. */
export const BUILD_PAGE = ["npm", "run", "--silent", "build", "--workspace", "web"];

/**
 * @param {string} program
 * @param {"debug" | "release"} profile
 * @returns {string[]}
 */
export function cargoBuild(program, profile) {
  return ["cargo", "build", "--package", program, ...(profile === "release" ? ["--release"] : [])];
}

/**
 * Cargo's config can move it. The tests and benchmarks that are started from here learn it from the variable.
 * @returns {string}
 */
export function targetFolder() {
  const ask = () => {
    const metadata = output(["cargo", "metadata", "--no-deps", "--format-version=1"]);
    return JSON.parse(metadata ?? fail("`cargo metadata --no-deps` failed: run it to see why.")).target_directory;
  };
  process.env.CARGO_TARGET_DIR = resolve(root, process.env.CARGO_TARGET_DIR ?? ask());
  return process.env.CARGO_TARGET_DIR;
}

/** @returns {boolean} */
export function hasDisplay() {
  return ["darwin", "win32"].includes(process.platform) || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}
