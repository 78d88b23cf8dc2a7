// How soon `horon resume` shows the end of a long session, and of a short one.

import { type Home, inTurn } from "../agents/home.ts";
import { logFile, sessionMaker } from "../daemon.ts";
import { compare, print, QUICK } from "../measure.ts";
import type { Interactive } from "./editors.ts";
import { Terminal } from "./terminal.ts";

const ROUNDS = QUICK ? 1 : 21;
const LAST_MESSAGE = "This is the last message.";

export async function resume(home: Home<Interactive>): Promise<void> {
  const { installation: horon, endpoint } = home;
  const make = await sessionMaker(horon, endpoint);
  const store = (id: string, events: number) => {
    make(id, events);
    // Every turn ends with the same word, so the last one is given others.
    const log = logFile(horon, id);
    const text = horon.read(log);
    const last = text.lastIndexOf('"text":"Done"');
    horon.write(log, text.slice(0, last) + text.slice(last).replace("Done", LAST_MESSAGE));
    return { id, cold: [] as number[], warm: [] as number[] };
  };
  const timeToShow = async (id: string) => {
    const terminal = await Terminal.open(home, ["resume", id]);
    const shown = terminal.comes(new RegExp(LAST_MESSAGE));
    terminal.type("\r");
    const { at, key } = await shown;
    await terminal.close();
    return at - key;
  };
  const short = store("short", 100);
  const long = store("long", 100_000);
  const unseen = await timeToShow(long.id);
  await timeToShow(short.id);
  for (let round = 0; round < ROUNDS; round++) {
    for (const session of inTurn([short, long], round)) {
      await home.endAll();
      session.cold.push(await timeToShow(session.id));
      session.warm.push(await timeToShow(session.id));
    }
  }
  console.log();
  compare("Resuming 100,000 events, against 100", "ms", long.cold, short.cold);
  compare("  with the daemon running", "ms", long.warm, short.warm);
  print("  the first time, of a log that was copied", `${unseen.toFixed(0)} ms`);
}
