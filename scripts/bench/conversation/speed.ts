// How soon each agent's editor is there, and how soon it shows a key.

import { setTimeout as sleep } from "node:timers/promises";
import { MODEL } from "../../../tests/harness/parts.ts";
import { type Home, inTurn } from "../agents/home.ts";
import { figure, median, percentile, printRow, QUICK } from "../measure.ts";
import { type Interactive, OURS, PEERS } from "./editors.ts";
import { Terminal } from "./terminal.ts";

const LAUNCHES = QUICK ? 1 : 15;
const TYPINGS = QUICK ? 1 : 5;
/** Letters alone, as a space shows nothing. */
const TYPED = "thequickbrownfoxjumpsoverthelazydogagain";
/** For what an agent still does after its first paint. */
const SETTLE_MS = QUICK ? 1_000 : 3_000;
/** The same between launches. */
const REST_MS = 1_000;

/** Milliseconds from Enter at the shell. */
interface Launch {
  editor: number;
  key: number;
  model: number;
}

/** Starts the agent, and types a key the moment that its editor shows. */
export async function start(home: Home<Interactive>): Promise<{ terminal: Terminal; times: Launch }> {
  const terminal = await Terminal.open(home);
  const typed = TYPED.charAt(0);
  const sightings = Promise.all([
    terminal.comes(home.agent.editor("")).finally(() => terminal.type(typed)),
    terminal.comes(home.agent.editor(typed)),
    terminal.comes(new RegExp(`\\b${MODEL}\\b`, "i")),
  ]);
  terminal.type("\r");
  const [editor, key, model] = await sightings;
  const enter = editor.key;
  return { terminal, times: { editor: editor.at - enter, key: key.at - enter, model: model.at - enter } };
}

export async function launch(homes: Home<Interactive>[]): Promise<void> {
  const launches = new Map(homes.map((home) => [home, { cold: [] as Launch[], warm: [] as Launch[] }]));
  // The first round is not counted: it lets each agent furnish its home, and brings its files into the disk cache.
  for (let round = 0; round <= LAUNCHES; round++) {
    for (const home of inTurn(homes, round)) {
      for (const state of ["cold", "warm"] as const) {
        const { terminal, times } = await start(home);
        if (round > 0) launches.get(home)?.[state].push(times);
        await sleep(round > 0 ? REST_MS : SETTLE_MS);
        await terminal.close();
      }
      await home.endAll();
    }
  }
  for (const [state, label] of [
    ["cold", "nothing running"],
    ["warm", "its daemon running"],
  ] as const) {
    const medians = (moment: keyof Launch) => (home: Home<Interactive>) =>
      median(launches.get(home)?.[state].map((times) => times[moment]) ?? []);
    printRace(`First paint, ${label}, ms`, homes, medians("editor"));
    printRace("  until a key is echoed", homes, medians("key"));
    printRace("  until the model's name shows", homes, medians("model"));
  }
}

export async function echo(homes: Home<Interactive>[]): Promise<void> {
  const echoes = new Map(homes.map((home) => [home, [] as number[]]));
  for (let round = 0; round < TYPINGS; round++) {
    for (const home of inTurn(homes, round)) {
      const { terminal } = await start(home);
      await sleep(SETTLE_MS);
      for (let length = 2; length <= TYPED.length; length++) {
        // As a quick typist does: too slowly to be taken for a paste, and out of step with any timer for frames.
        await sleep(70 + Math.random() * 50);
        const shown = terminal.comes(home.agent.editor(TYPED.slice(0, length)));
        terminal.type(TYPED.charAt(length - 1));
        const { at, key } = await shown;
        echoes.get(home)?.push(at - key);
      }
      await terminal.close();
      await home.endAll();
    }
  }
  printRace("The echo of a key, median, ms", homes, (home) => median(echoes.get(home) ?? []));
  printRace("  95th percentile", homes, (home) => percentile(echoes.get(home) ?? [], 95));
}

/** Prints each agent's time, and Horon's against that of the fastest peer. */
function printRace(what: string, homes: Home<Interactive>[], time: (home: Home<Interactive>) => number): void {
  const ours = Math.min(...homes.filter(({ agent }) => agent === OURS).map(time));
  const fastest = Math.min(...homes.filter(({ agent }) => PEERS.includes(agent)).map(time));
  printRow(what, homes.map(time).map(figure), `${(ours / fastest).toFixed(2)}× the fastest peer`);
}
