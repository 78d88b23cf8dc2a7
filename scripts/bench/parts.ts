// Runs the parts of a benchmark that are named as arguments, or all, each in an installation of its own.

import { availableParallelism, cpus, loadavg } from "node:os";
import { Endpoint } from "../../tests/harness/endpoint.ts";
import { Installation } from "../../tests/harness/installation.ts";
import { fail } from "../run.js";

type Part = (horon: Installation, endpoint: Endpoint) => Promise<void>;

/** Those in `apart` get no installation: they need no daemon, or make their own. */
export async function runParts(parts: Record<string, Part>, apart: Record<string, () => Promise<void>> = {}) {
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}`);
  const names = [...Object.keys(parts), ...Object.keys(apart)];
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : names) {
    if (!names.includes(name)) fail(`There is no part ${name}. Choose from ${names.join(", ")}.`);
    console.log(`\n${name} (load average ${loadavg()[0]?.toFixed(1)})`);
    const part = parts[name];
    await (part ? installed(part) : apart[name]?.());
  }
}

async function installed(part: Part): Promise<void> {
  const endpoint = await Endpoint.start();
  endpoint.strict = false;
  const horon = new Installation(endpoint);
  try {
    await part(horon, endpoint);
  } finally {
    await horon.dispose();
    await endpoint.close();
  }
}
