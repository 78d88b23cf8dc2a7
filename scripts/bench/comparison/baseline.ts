// Many one-shots of Horon alone. `HORON_BENCH_BASELINE` names another build to take turns with.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { builtBinary } from "../../../tests/harness/parts.ts";
import { installedCopy } from "../agents/agents.ts";
import { printRow } from "../measure.ts";
import { oneShots } from "./one-shot.ts";
import { roundsOr } from "./table.ts";

export async function oneShot(): Promise<void> {
  const baseline = process.env.HORON_BENCH_BASELINE;
  const builds = [{ name: "Horon", program: builtBinary("horon-agent", "HORON_AGENT_BIN") }];
  if (baseline) builds.push({ name: "baseline", program: resolve(baseline) });
  const agents = builds.map(({ name, program }) => installedCopy(name, program));
  await oneShots(agents, roundsOr(200));
  const sizes = builds.map(({ program }) => String(statSync(program).size));
  printRow("  the program, bytes", sizes);
}
