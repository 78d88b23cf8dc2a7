// The router's memory while many streams are open and grow to a hundred times their length.

import { EventEmitter, once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { APIS, type Api, type Installation } from "../../../tests/harness/parts.ts";
import { print, QUICK, residentMegabytes } from "../measure.ts";
import { Load, nextNumber } from "./load.ts";
import { Reader } from "./replies.ts";
import { BURSTS, CHUNKS, label, SCRIPTS } from "./script.ts";
import { type Server, startEndpoint, startRouter } from "./servers.ts";

const STREAMS = QUICK ? 20 : 1_000;
/** It only ends a hang, as that of a proxy that holds text back. */
const PATIENCE_MS = 120_000;

/** The characters of a stream's text after so many bursts. */
function lengthAfter(bursts: number): number {
  return SCRIPTS.paced.text.slice(0, bursts * CHUNKS).join("").length;
}

/** Reads a stream to its end, and checks it. */
async function follow(load: Load, reader: Reader, progress: EventEmitter): Promise<void> {
  const number = nextNumber();
  const response = await load.open(number);
  response.setEncoding("utf8");
  if (response.statusCode !== 200)
    throw new Error(`The router refused a stream: ${(await response.toArray()).join("")}`);
  for await (const piece of response) {
    reader.piece(piece);
    progress.emit("piece");
  }
  reader.check({ kind: "paced", opening: label(number), priced: true });
}

async function measure(api: Api, router: Server, endpoint: Server): Promise<void> {
  const weigh = () => residentMegabytes(router.pid);
  const idle = weigh();
  const load = new Load(router, { api, kind: "paced", stream: true });
  const progress = new EventEmitter();
  const readers = Array.from({ length: STREAMS }, () => new Reader());
  const ended = Promise.all(readers.map((reader) => follow(load, reader, progress)));
  const arrival = async (bursts: number) => {
    const length = lengthAfter(bursts);
    const signal = AbortSignal.timeout(PATIENCE_MS);
    for (const reader of readers) while (reader.text.length < length) await once(progress, "piece", { signal });
  };

  // As with a model's pace, a burst follows only once every client has read the one before.
  const weights = [];
  for (let bursts = 1; bursts <= BURSTS; bursts++) {
    await Promise.race([arrival(bursts), ended]);
    if ([1, BURSTS / 10, BURSTS].includes(bursts)) weights.push(weigh());
    await fetch(new URL("/burst", endpoint.url), { method: "POST" });
  }
  await ended;
  load.finish();

  const [short = 0, middle = 0, long = 0] = weights;
  const passed = (STREAMS * (lengthAfter(BURSTS) - lengthAfter(1))) / 1e6;
  print(`${STREAMS} streams from a ${api} account`, `from ${idle.toFixed(1)} MB`);
  print(`  After ${CHUNKS} chunks each`, `${short.toFixed(1)} MB`);
  print(`  After ${(CHUNKS * BURSTS) / 10}`, `${middle.toFixed(1)} MB`);
  print(`  After ${CHUNKS * BURSTS}`, `${long.toFixed(1)} MB, for ${passed.toFixed(0)} MB more of text`);
  print("  As they have all ended", `${weigh().toFixed(1)} MB`);
  await setTimeout(2_000);
  print("  Two seconds later", `${weigh().toFixed(1)} MB`);
}

export async function routerStreams(horon: Installation): Promise<void> {
  const endpoint = await startEndpoint(horon);
  for (const api of APIS) {
    // A router of its own, as memory that earlier streams gave back would hide growth.
    const router = await startRouter(horon, endpoint);
    await measure(api, router, endpoint);
    await router.program.end();
  }
}
