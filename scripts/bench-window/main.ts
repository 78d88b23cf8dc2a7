// Runs the parts named as arguments, or all, each in an installation of its own.

import { availableParallelism, cpus, loadavg } from "node:os";
import { Endpoint } from "../../tests/harness/endpoint.ts";
import { Installation } from "../../tests/harness/installation.ts";
import { fail } from "../run.js";
import { history } from "./history.ts";
import { launch } from "./launch.ts";
import { streaming } from "./streaming.ts";

const PARTS = new Map(Object.entries({ launch, history, streaming }));

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : PARTS.keys()) {
  const part = PARTS.get(name) ?? fail(`There is no part ${name}. Choose from ${[...PARTS.keys()].join(", ")}.`);
  console.log(`\n${name} (load average ${loadavg()[0]?.toFixed(1)})`);
  const endpoint = await Endpoint.start();
  const horon = new Installation(endpoint);
  try {
    await part(horon, endpoint);
  } finally {
    await horon.dispose();
    await endpoint.close();
  }
}
