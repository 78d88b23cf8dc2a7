// Runs programs for the project's scripts, saying what is run.

import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** @param {string} text */
export function say(text) {
  console.error(process.stderr.isTTY ? `\x1b[1m==> ${text}\x1b[0m` : `==> ${text}`);
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

/**
 * The script's flags. Anything else ends it with `usage`.
 * @template {NonNullable<import("node:util").ParseArgsConfig["options"]>} Options
 * @param {Options} options
 * @param {string} usage
 */
export function flags(options, usage) {
  try {
    return parseArgs({ options }).values;
  } catch (error) {
    return fail(`${/** @type {Error} */ (error).message}\nUsage: ${usage}`);
  }
}

/**
 * @param {string[]} command
 * @param {import("node:child_process").SpawnSyncOptions} options
 */
function spawn([program = "", ...args], options) {
  // On Windows npm and npx are batch files, which only a shell starts.
  const shell = process.platform === "win32" && /^np[mx]$/.test(program);
  return spawnSync(program, args, { cwd: root, shell, ...options });
}

/**
 * Runs a command in the repository's root, in plain view, and tells whether it succeeded.
 * @param {string[]} command
 * @returns {boolean}
 */
export function attempt(command) {
  say(command.join(" "));
  const { status, error } = spawn(command, { stdio: "inherit" });
  if (error) console.error(error.message);
  return status === 0;
}

/**
 * Like `attempt`, but a failure ends the script.
 * @param {string[]} command
 */
export function run(command) {
  if (!attempt(command)) fail(`\`${command.join(" ")}\` failed.`);
}

/**
 * Runs every command, whatever becomes of the others, and then fails if any did.
 * @param {string[][]} commands
 */
export function runAll(commands) {
  const failed = commands.filter((command) => !attempt(command));
  if (failed.length > 0) fail(["these failed:", ...failed.map((command) => command.join(" "))].join("\n  "));
}

/**
 * What a command prints, or nothing if it fails.
 * @param {string[]} command
 * @returns {string | undefined}
 */
export function output(command) {
  const { status, stdout } = spawn(command, { stdio: ["ignore", "pipe", "ignore"], maxBuffer: 256 << 20 });
  return status === 0 ? stdout.toString() : undefined;
}

/**
 * @param {string} program
 * @returns {boolean}
 */
export function onPath(program) {
  return allOnPath(program).length > 0;
}

/**
 * Every file that the path has for a program. The first is the one that runs.
 * @param {string} program
 * @returns {string[]}
 */
export function allOnPath(program) {
  const files = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, executable(program)));
  return files.filter((file) => {
    try {
      accessSync(file, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/**
 * @param {string} program
 * @returns {string}
 */
export function executable(program) {
  return process.platform === "win32" ? `${program}.exe` : program;
}
