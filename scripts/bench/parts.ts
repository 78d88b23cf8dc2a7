// Runs the parts of a benchmark that are named as arguments, or all, once it has installed and built what they need.

import { availableParallelism, cpus, loadavg } from "node:os";
import { Endpoint, Installation } from "../../tests/harness/parts.ts";
import { fail } from "../run.js";
import { build, installNamed } from "../setup.js";

/** Each variable names a release build. A program whose variable is set is not built. */
const VARIABLES = {
  "horon-agent": "HORON_AGENT_BIN",
  horonrouter: "HORONROUTER_BIN",
  "horon-relay": "HORON_RELAY_BIN",
} as const;

export interface Part {
  run(): Promise<void>;
  /** The program of Horon's that it measures. */
  program?: keyof typeof VARIABLES;
  /** What it needs of the system, by the names in `scripts/packages.js`. */
  needs?: string[];
  onlyIfNamed?: boolean;
}

type Measure = (horon: Installation, endpoint: Endpoint) => Promise<void>;

/** A part that measures the daemon in an installation of its own. */
export function withDaemon(measure: Measure, needs: string[] = []): Part {
  return { run: () => inInstallation(measure), program: "horon-agent", needs };
}

export async function inInstallation(measure: Measure): Promise<void> {
  const endpoint = await Endpoint.start();
  endpoint.strict = false;
  const horon = new Installation(endpoint);
  try {
    await measure(horon, endpoint);
  } finally {
    await horon.dispose();
    await endpoint.close();
  }
}

export async function runParts(parts: Record<string, Part>): Promise<void> {
  const all = Object.keys(parts);
  const named = process.argv.slice(2);
  const names = named.length > 0 ? named : all.filter((name) => !parts[name]?.onlyIfNamed);
  const chosen = names.map((name) => ({
    name,
    ...(parts[name] ?? fail(`There is no part ${name}. Choose from ${all.join(", ")}.`)),
  }));
  installNamed(chosen.flatMap(({ needs = [] }) => needs));
  for (const { program } of chosen) {
    if (program) process.env[VARIABLES[program]] ||= build(program, "release");
  }
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}`);
  for (const { name, run } of chosen) {
    console.log(`\n${name} (load average ${loadavg()[0]?.toFixed(1)})`);
    await run();
  }
}
