// Launch time, idle memory and idle CPU, in turns with the empty window.

import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Installation } from "../../tests/harness/installation.ts";
import { AppWindow, desktopBinary } from "../../tests/harness/window.ts";
import { COMPOSER } from "../../tests/window/steps.ts";
import { daemonPids } from "../bench/daemon.ts";
import { compare, cpuMs, family, megabytes, percentile, print } from "../bench/measure.ts";

const ROUNDS = 7;
const SETTLING_MS = 4_000;
const IDLE_MS = 20_000;

const FIRST_PAINT = `const [paint] = performance.getEntriesByName("first-contentful-paint");
  return paint && performance.timeOrigin + paint.startTime`;

export async function launch(horon: Installation): Promise<void> {
  const stamp = join(horon.root, "started");
  // The driver starts the app, so the time of that is noted on the way.
  const binary = horon.write(join(horon.root, "timed"), `#!/bin/sh\ndate +%s%3N > ${stamp}\nexec "$@"\n`);
  chmodSync(binary, 0o755);
  await horon.session();
  // Horon chooses this where there is no GPU. The empty window gets the same gain.
  horon.env.WEBKIT_DISABLE_DMABUF_RENDERER = "1";

  const series = (program: string, ready: string) => ({ program, ready, ms: [0], memory: [0], cpu: 0 });
  const ours = series(desktopBinary(), `${COMPOSER}:focus`);
  const empty = series(join(dirname(desktopBinary()), "examples/empty-window"), "p");
  // Round 0 warms the disk's and the fonts' caches, and is left out.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const each of [empty, ours]) {
      const app = await AppWindow.open(horon, { binary, args: [each.program] });
      each.ms[round] = (await app.until<number>(FIRST_PAINT)) - Number(horon.read(stamp));
      await app.find(each.ready);
      await sleep(SETTLING_MS);
      const pids = family(await app.pid());
      each.memory[round] = megabytes(pids);
      if (round === ROUNDS) {
        await sleep(IDLE_MS);
        const before = cpuMs(pids);
        await sleep(IDLE_MS);
        each.cpu = (100 * (cpuMs(pids) - before)) / IDLE_MS;
      }
      await app.kill();
    }
  }
  compare("Launch to the composer's first paint", "ms", ours.ms.slice(1), empty.ms.slice(1));
  print("  slowest launch", `${percentile(ours.ms.slice(1), 100).toFixed(0)} ms`);
  compare("Idle memory", "MB", ours.memory.slice(1), empty.memory.slice(1));
  print("  the daemon, besides", `${megabytes(await daemonPids(horon)).toFixed(0)} MB`);
  print("Idle CPU, of one core", `${ours.cpu.toFixed(2)}% against ${empty.cpu.toFixed(2)}%`);
}
