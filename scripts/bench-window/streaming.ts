// Typing while a long reply with code streams in.

import { setTimeout as sleep } from "node:timers/promises";
import type { Endpoint } from "../../tests/harness/endpoint.ts";
import type { Installation } from "../../tests/harness/installation.ts";
import { Gate, type Piece, say } from "../../tests/harness/replies.ts";
import { COMPOSER, openOn, send, titled } from "../../tests/window/steps.ts";
import { compare, cpuMs, family, median, percentile, print } from "../bench/measure.ts";

const ROUNDS = 3;
const BYTES = 60_000;
const CHUNK_BYTES = 8;
const CHUNK_MS = 2;
const KEY_MS = 80;

const section = (n: number) => `## Step ${n}

The function \`share${n}\` divides **the whole amount** among the people, and hands out what is left a cent at a time.

- It refuses a bill with nobody to pay it.
- No two shares differ by more than a cent.

\`\`\`ts
export function share${n}(cents: number, people: number): number[] {
  if (people < 1) throw new RangeError("A bill needs at least one person.");
  const share = Math.floor(cents / people);
  // The first few pay one cent more.
  return Array.from({ length: people }, (_, index) => share + (index < cents % people ? 1 : 0));
}
\`\`\`

`;

const RECORD = `window.gaps = [];
  let last;
  const note = (now) => {
    if (last) gaps.push(now - last);
    last = now;
    window.recording = requestAnimationFrame(note);
  };
  requestAnimationFrame(note)`;

export async function streaming(horon: Installation, endpoint: Endpoint): Promise<void> {
  const text = Array.from({ length: 200 }, (_, n) => section(n))
    .join("")
    .slice(0, BYTES);
  const chunks = text.match(new RegExp(`.{1,${CHUNK_BYTES}}`, "gs")) ?? [];
  const frames: number[] = [];
  const first: number[] = [];
  const last: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const session = await titled(horon, `Round ${round}`);
    const app = await openOn(horon, session);
    const pids = family(await app.pid());
    const begin = new Gate();
    const end = new Gate();
    const cpu: number[] = [];
    let start = 0;
    // Each chunk has its time, so a late one does not slow the rest.
    const paced = chunks.flatMap((chunk, index): Piece[] => [
      async () => {
        start ||= performance.now();
        if (index % (chunks.length / 10) === 0) cpu.push(cpuMs(pids));
        const early = start + index * CHUNK_MS - performance.now();
        if (early > 0) await sleep(early);
      },
      chunk,
    ]);
    endpoint.script(say(begin.wait, ...paced, end.wait));
    await send(app, "Explain at length");
    await app.script(RECORD);
    const keys = "typing ".repeat((chunks.length * CHUNK_MS) / KEY_MS / 7);
    begin.open();
    // xdotool waits only half of its delay for each key.
    const typing = app.xdotool("type", "--delay", `${2 * KEY_MS}`, keys);
    await end.reached;
    cpu.push(cpuMs(pids));
    frames.push(...(await app.script<number[]>("cancelAnimationFrame(recording); return gaps")));
    end.open();
    await typing;
    await app.until("return document.querySelector(arguments[0]).value === arguments[1]", COMPOSER, keys);
    const costs = cpu.slice(1).map((total, tenth) => total - (cpu[tenth] ?? 0));
    print(`CPU for each tenth, round ${round + 1}`, `${costs.join(" ")} ms`);
    first.push(...costs.slice(0, 1));
    last.push(...costs.slice(-1));
    await app.kill();
  }
  print(
    "Frame time, 95th percentile",
    `${percentile(frames, 95).toFixed(0)} ms; median ${median(frames).toFixed(0)} ms`,
  );
  compare("CPU for the last tenth, against the first", "ms", last, first);
}
