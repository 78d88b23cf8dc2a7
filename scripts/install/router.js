// What an installation has to know of a router that may be running.

import { output } from "../run.js";

/**
 * Whether a router runs for the user's home. It is false too if `program` is not installed.
 * @param {string} program
 * @returns {boolean}
 */
export function routerRuns(program) {
  return output([program, "status"]) !== undefined;
}
