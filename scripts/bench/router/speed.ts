// What the router adds to a request, how many it serves and what it weighs, each beside LiteLLM.

import { setTimeout as sleep } from "node:timers/promises";
import type { Installation } from "../../../tests/harness/parts.ts";
import { cpuMs, median, megabytes, percentile, print, QUICK, sum, timed } from "../measure.ts";
import { Load } from "./load.ts";
import type { Case } from "./requests.ts";
import { AUDIT } from "./script.ts";
import { type Server, startEndpoint, startLiteLlm, startRouter } from "./servers.ts";

const ROUNDS = QUICK ? 1 : 5;
/** The requests of a round that are timed one at a time, after some that are not. */
const TIMED = QUICK ? 20 : 200;
const WARM_UP = QUICK ? 3 : 30;
const FLOOD_MS = QUICK ? 300 : 2_000;
const CONNECTIONS = 32;

const CASES = (["chat", "messages"] as const).flatMap((api): Case[] => [
  { api, kind: "text", stream: false },
  { api, kind: "text", stream: true },
  { api, kind: "step", stream: true },
]);

/** All that the rounds have found for one server. */
class Series {
  readonly latencies: number[] = [];
  readonly rates: number[] = [];
  readonly #load: Load;
  readonly #endpoint: Server;
  #flooded = 0;
  readonly #cpuMs = { server: 0, endpoint: 0, generator: 0 };

  constructor(load: Load, endpoint: Server) {
    this.#load = load;
    this.#endpoint = endpoint;
  }

  /** Has the endpoint audit a request, and lets the generator's and the endpoint's code be compiled before it is timed. */
  async prepare(): Promise<void> {
    await this.#load.send(AUDIT);
    await this.#load.flood(CONNECTIONS, FLOOD_MS);
    this.#load.finish();
    await untilIdle(this.#load.server);
  }

  async round(): Promise<void> {
    const load = this.#load;
    await timed(WARM_UP, () => load.send());
    this.latencies.push(...(await timed(TIMED, () => load.send())));
    load.finish();
    await untilIdle(load.server);

    const pids = { server: load.server.pid, endpoint: this.#endpoint.pid, generator: process.pid };
    const count = (sign: number) => {
      for (const who of ["server", "endpoint", "generator"] as const) this.#cpuMs[who] += sign * cpuMs([pids[who]]);
    };
    count(-1);
    const { requests, perSecond } = await load.flood(CONNECTIONS, FLOOD_MS);
    await untilIdle(load.server);
    count(1);
    this.#flooded += requests;
    this.rates.push(perSecond);
    load.finish();
  }

  /** Microseconds of CPU time for a request in a flood. */
  cpu(...who: ("server" | "endpoint" | "generator")[]): number {
    return (sum(who.map((each) => this.#cpuMs[each])) * 1_000) / this.#flooded;
  }
}

/** LiteLLM goes on working after its replies, which must not fall into another server's time. */
async function untilIdle({ pid }: Server): Promise<void> {
  for (let before = Number.NaN; before !== cpuMs([pid]); await sleep(100)) before = cpuMs([pid]);
}

/** `lead` is how many times better the router is. */
function report(what: string, figures: string, lead: number): void {
  // Noise can make the router seem quicker than no proxy at all.
  print(`  ${what}`, `${figures} (${lead > 0 ? `${lead.toFixed(1)}×` : "within the noise"})`);
}

function reportCase(direct: Series, ours: Series, theirs: Series): void {
  for (const [name, percent] of [
    ["median", 50],
    ["99th percentile", 99],
  ] as const) {
    const base = percentile(direct.latencies, percent);
    const added = ({ latencies }: Series) => percentile(latencies, percent) - base;
    const figures = `${added(ours).toFixed(2)} ms against ${added(theirs).toFixed(2)}, over ${base.toFixed(2)} direct`;
    report(`Added latency, ${name}`, figures, added(theirs) / added(ours));
  }
  const rate = ({ rates }: Series) => median(rates);
  const rates = `${rate(ours).toFixed(0)} against ${rate(theirs).toFixed(0)}, and ${rate(direct).toFixed(0)} direct`;
  report("Requests a second", rates, rate(ours) / rate(theirs));
  print("  CPU time for one of them", `${ours.cpu("server").toFixed(0)} µs against ${theirs.cpu("server").toFixed(0)}`);
  const rig = ours.cpu("endpoint", "generator");
  const limits = rig > ours.cpu("server") || rate(ours) > rate(direct) / 2;
  print(
    "  The generator's and the endpoint's",
    `${rig.toFixed(0)} µs: ${limits ? "they limit" : "the router limits"} the router's rate`,
  );
}

function reportMemory(when: string, ours: Server, theirs: Server): void {
  const router = megabytes([ours.pid]);
  const liteLlm = megabytes([theirs.pid]);
  report(when, `${router.toFixed(1)} MB against ${liteLlm.toFixed(0)}`, liteLlm / router);
}

export async function router(horon: Installation): Promise<void> {
  const endpoint = await startEndpoint(horon);
  const ours = await startRouter(horon, endpoint);
  const theirs = await startLiteLlm(horon, endpoint);
  print("Memory", "");
  reportMemory("Before any request", ours, theirs);
  for (const wanted of CASES) {
    const series = (server: Server) => new Series(new Load(server, wanted), endpoint);
    const all = [series(endpoint), series(ours), series(theirs)] as const;
    for (const each of all) await each.prepare();
    // The servers take turns, so that a change in the machine's load falls on all of them.
    for (let round = 0; round < ROUNDS; round++) for (const each of all) await each.round();
    const size = `${(new Load(ours, wanted).bytes / 1_000).toFixed(1)} kB`;
    print(`A ${wanted.api} account, ${wanted.stream ? "streamed" : "not streamed"}, ${size}`, "");
    reportCase(...all);
    reportMemory("Memory afterwards", ours, theirs);
  }
}
