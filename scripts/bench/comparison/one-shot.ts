// The time and the memory of one prompt from the command line, which the model answers with one word.

import type { Agent } from "../agents/agents.ts";
import { Home } from "../agents/home.ts";
import { Table } from "./table.ts";
import { type Turn, takeTurn } from "./turn.ts";

interface Round {
  first: Turn;
  second: Turn;
  /** Reading the memory takes time, so it has a run of its own. */
  weighed: Turn;
}

export async function oneShots(agents: Agent[], rounds: number): Promise<void> {
  const table = new Table<Round>(agents);
  await Home.lend(agents, async (homes) => {
    for (const home of homes) await furnish(home);
    for (let round = 0; round < rounds; round++) await table.addRound(homes, measure);
  });
  table.heading("A one-shot");
  table.row("nothing running, ms", ({ first }) => first.ms);
  table.row("second in a row, ms", ({ second }) => second.ms);
  table.row("memory when the request arrives, MB", ({ weighed }) => weighed.megabytes);
  table.row("the request, bytes", ({ first }) => first.firstRequestBytes);
}

/** A run that is not counted, in which the agent sets up its home and its files come into the disk cache. */
export async function furnish(home: Home<Agent>): Promise<void> {
  await takeTurn(home, []);
  await home.endAll();
}

async function measure(home: Home<Agent>): Promise<Round> {
  const first = await takeTurn(home, []);
  const second = await takeTurn(home, []);
  await home.endAll();
  const weighed = await takeTurn(home, [], { weigh: true });
  await home.endAll();
  return { first, second, weighed };
}
