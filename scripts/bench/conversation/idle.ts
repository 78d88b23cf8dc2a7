// What each agent costs while it waits for a message, with all its processes.

import { setTimeout as sleep } from "node:timers/promises";
import { say } from "../../../tests/harness/parts.ts";
import type { Home } from "../agents/home.ts";
import { activityBetween, printRow, QUICK, threadActivity } from "../measure.ts";
import type { Interactive } from "./editors.ts";
import { start } from "./speed.ts";
import type { Terminal } from "./terminal.ts";

/** For animations to end and spare threads to go. */
const SETTLE_MS = QUICK ? 2_000 : 30_000;
const WATCH_MS = QUICK ? 2_000 : 20_000;
const REPLY = "That is all there is to say.";

/** The agents wait side by side, as each one's CPU time is its own. */
export async function idle(homes: Home<Interactive>[]): Promise<void> {
  const terminals = new Map<Home<Interactive>, Terminal>();
  for (const home of homes) terminals.set(home, (await start(home)).terminal);
  await watch("before a turn", terminals);
  for (const [home, terminal] of terminals) {
    home.endpoint.fallback = say(REPLY);
    const replied = terminal.comes(new RegExp(REPLY));
    terminal.type("\r");
    await replied;
  }
  await watch("after a turn", terminals);
  for (const [home, terminal] of terminals) {
    await terminal.close();
    await home.endAll();
  }
}

async function watch(when: string, terminals: Map<Home<Interactive>, Terminal>): Promise<void> {
  await sleep(SETTLE_MS);
  const watched = [...terminals].map(async ([home, terminal]) => {
    const before = threadActivity(home.pids());
    await sleep(WATCH_MS);
    const pids = home.pids();
    const activity = activityBetween(before, threadActivity(pids));
    if (!terminal.isOpen || !home.agent.editor("").test(terminal.screen) || pids.length === 0) {
      throw new Error(`${home.agent.name} is no longer waiting. The terminal shows:\n${terminal.screen}`);
    }
    return { ...activity, megabytes: home.megabytes(), processes: pids.length };
  });
  const all = await Promise.all(watched);
  printRow(
    `CPU in ${WATCH_MS / 1000} idle seconds ${when}, ms`,
    all.map(({ cpuMs }) => cpuMs.toFixed(1)),
  );
  printRow(
    "  wake-ups",
    all.map(({ wakeUps }) => String(wakeUps)),
  );
  printRow(
    "  memory, MB",
    all.map(({ megabytes }) => megabytes.toFixed(1)),
  );
  printRow(
    "  processes",
    all.map(({ processes }) => String(processes)),
  );
}
