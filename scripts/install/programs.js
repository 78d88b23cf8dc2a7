// Where the programs to install or to package come from.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { executable, fail } from "../run.js";
import { build } from "../setup.js";

/**
 * Builds a release of a program, unless `--from` names a folder that has it.
 * @param {import("./layout.js").Program} program
 * @param {string | undefined} from
 */
export function obtain(program, from) {
  if (from === undefined) return build(program, "release");
  const file = resolve(process.env.INIT_CWD ?? "", from, executable(program));
  return existsSync(file)
    ? file
    : fail(`${file} is missing. --from names a folder of programs that are already built.`);
}
