// Where the programs to install or to package come from.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { executable, fail, say } from "../run.js";
import { build } from "../setup.js";

/** @typedef {import("./layout.js").Program} Program */

/**
 * Builds a release of a program, unless `--from` names a folder that has it.
 * @param {Program} program
 * @param {string | undefined} from
 */
export function obtain(program, from) {
  if (from === undefined) return build(program, "release");
  const file = inFolder(program, from);
  return existsSync(file)
    ? file
    : fail(`${file} is missing. --from names a folder of programs that are already built.`);
}

/**
 * Horon works without the router, so a folder need not have it. The path is then empty.
 * @param {string | undefined} from
 * @returns {string}
 */
export function obtainRouter(from) {
  if (from === undefined || existsSync(inFolder("horonrouter", from))) return obtain("horonrouter", from);
  say(`${inFolder("horonrouter", from)} is missing, so the router is left out.`);
  return "";
}

/**
 * @param {Program} program
 * @param {string} from
 * @returns {string}
 */
function inFolder(program, from) {
  return resolve(process.env.INIT_CWD ?? "", from, executable(program));
}
