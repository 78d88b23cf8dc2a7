// Opening a session of 100,000 events beside one of 100, and scrolling back through it.

import type { Endpoint } from "../../tests/harness/endpoint.ts";
import type { Installation } from "../../tests/harness/installation.ts";
import { AppWindow } from "../../tests/harness/window.ts";
import { takeTurn, titled } from "../../tests/window/steps.ts";
import { logFile, repeatTurn } from "../bench/daemon.ts";
import { compare, family, megabytes, print, withPeak } from "../bench/measure.ts";
import { PROMPT, stageStory } from "../demo/story.ts";

const ROUNDS = 7;
/** The first speed leaps over some rows and outruns the painting. At the second, every row is painted. */
const SCREENS_A_FRAME = [3, 0.75];
const STRETCH_MS = 20_000;
const SAMPLE_MS = 500;

/** From the click in the sidebar to the frame after the one that holds the session's last row. */
const OPEN = `const frame = () => new Promise(requestAnimationFrame);
  const shown = () => [...document.querySelectorAll(".ending")].some((it) => {
    const { top } = it.getBoundingClientRect();
    return top > innerHeight / 2 && top < innerHeight && getComputedStyle(it).visibility === "visible";
  });
  return (async () => {
    [...document.querySelectorAll(".sidebar-item")].find((it) => it.textContent.startsWith("New session")).click();
    await new Promise((resolve) => setTimeout(resolve, 500));
    const start = performance.now();
    document.querySelector(".session[title=" + arguments[0] + "]").click();
    do await frame(); while (!shown());
    await frame();
    return performance.now() - start;
  })()`;

/** Goes up some screens a frame for some time, and gives the number of the earliest turn that it saw. */
const SCROLL = `const [screens, milliseconds] = arguments;
  const it = document.querySelector(".transcript");
  const end = performance.now() + milliseconds;
  return (async () => {
    let turn;
    while (performance.now() < end && turn !== 0) {
      it.scrollTop -= screens * it.clientHeight;
      await new Promise(requestAnimationFrame);
      const message = it.querySelector(".user-message")?.textContent;
      // The session's first message has no number.
      if (message) turn = Number(/Turn (\\d+)/.exec(message)?.[1] ?? 0);
    }
    return turn;
  })()`;

export async function history(horon: Installation, endpoint: Endpoint): Promise<void> {
  stageStory(horon, endpoint);
  const sessions = [];
  for (const [title, events] of Object.entries({ Short: 100, Long: 100_000 })) {
    horon.git("checkout", "--", ".");
    const session = await titled(horon, title, { mode: "full" });
    await takeTurn(session, PROMPT);
    session.client.close();
    sessions.push({ id: session.id, events });
  }
  await horon.cli(["stop"]);
  const [, turns = 0] = sessions.map(({ id, events }) => lengthen(horon, id, events));

  for (const screens of SCREENS_A_FRAME) {
    const app = await AppWindow.open(horon);
    await app.find(".session");
    const times = { Short: [] as number[], Long: [] as number[] };
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [title, series] of Object.entries(times)) series.push(await app.script(OPEN, title));
    }
    if (screens === SCREENS_A_FRAME[0]) {
      compare("Opening 100,000 events, against 100", "ms", times.Long.slice(1), times.Short.slice(1));
      print(
        "  the first time after the daemon's start",
        `${times.Long[0]?.toFixed(0)} against ${times.Short[0]?.toFixed(0)} ms`,
      );
    }
    await scrollToStart(app, screens, turns);
    await app.kill();
  }
}

async function scrollToStart(app: AppWindow, screens: number, turns: number): Promise<void> {
  const pids = family(await app.pid());
  const before = megabytes(pids);
  const scroll = async (): Promise<void> => {
    for (let reached = turns; reached > 0; ) {
      const turn = await app.script<number | null>(SCROLL, screens, STRETCH_MS);
      if (turn === null || turn === reached) throw new Error(`The scroll is stuck at turn ${reached}.`);
      reached = turn;
    }
  };
  const { peak } = await withPeak(pids, scroll, SAMPLE_MS);
  compare(`Memory after ${screens} screens a frame`, "MB", [megabytes(pids)], [before]);
  compare("  at its peak", "MB", [peak], [before]);
}

/** Repeats the session's one turn, with a number in each prompt, until it has so many records. Gives the number of repeats. */
function lengthen(horon: Installation, session: string, records: number): number {
  const file = logFile(horon, session);
  const { log, repeats } = repeatTurn(horon.read(file), records, (line, turn) =>
    line.replace(PROMPT, `Turn ${turn}. $&`),
  );
  horon.write(file, log);
  return repeats;
}
