// A long turn that reads one file of 2 kB in each step, so that each request is larger than the one before.

import type { Agent } from "../agents/agents.ts";
import { Home } from "../agents/home.ts";
import { median, QUICK } from "../measure.ts";
import { furnish } from "./one-shot.ts";
import { Table } from "./table.ts";
import { type Turn, takeTurn } from "./turn.ts";

const FILES = QUICK ? 4 : 200;
/** How many steps count as the first, and as the last. */
const SAMPLE = QUICK ? 2 : 20;
const LINES = 50;

const files = Array.from({ length: FILES }, (_, file) => {
  const lines = Array.from({ length: LINES }, (_, line) => `This is line ${line} of file ${file} `.padEnd(39, "."));
  return { path: `notes/${file}.txt`, content: `${lines.join("\n")}\n`, lastLine: lines.at(-1) };
});

export async function reading(agents: Agent[], rounds: number): Promise<void> {
  const table = new Table<Turn>(agents);
  await Home.lend(agents, async (homes) => {
    for (const home of homes) {
      for (const { path, content } of files) home.installation.write(path, content);
      home.installation.commitProject();
      await furnish(home);
    }
    for (let round = 0; round < rounds; round++) await table.addRound(homes, measure);
  });
  table.heading(`Reading ${FILES} files`);
  table.row(`a step among the first ${SAMPLE}, ms`, ({ stepsMs }) => median(stepsMs.slice(0, SAMPLE)));
  table.row(`a step among the last ${SAMPLE}, ms`, ({ stepsMs }) => median(stepsMs.slice(-SAMPLE)));
  table.row("the whole turn, ms", ({ ms }) => ms);
  table.row("memory at its end, MB", ({ megabytes }) => megabytes);
  table.row("the last request, kB", ({ lastRequestBytes }) => lastRequestBytes / 1000);
}

async function measure(home: Home<Agent>): Promise<Turn> {
  const actions = files.map(({ path, lastLine }) => ({ call: home.agent.calls.read(path), expected: lastLine }));
  const turn = await takeTurn(home, actions, { weigh: true });
  await home.endAll();
  return turn;
}
