// What a step of a long turn costs in each request format.

import {
  APIS,
  type Api,
  type Endpoint,
  Follower,
  type Installation,
  type Streamed,
  say,
} from "../../tests/harness/parts.ts";
import { FORMATS } from "../../tests/harness/recorded.ts";
import { daemonPids } from "./daemon.ts";
import { compare, cpuMs } from "./measure.ts";

const STEPS = 300;
const ROUNDS = 7;

interface StepCost {
  wall: number;
  cpu: number;
}

const words = (count: number) => Array.from({ length: count }, (_, n) => `word${n} `);

/** In milliseconds. Each step streams reasoning and text, and reads a file of 2 kB. */
async function stepCost(horon: Installation, endpoint: Endpoint, api: Api): Promise<StepCost> {
  horon.configure({ api, profile: "context_window = 10000000" });
  for (let step = 1; step < STEPS; step++) {
    const script: Streamed = { reasoning: words(20), text: words(20), calls: [["read", { path: `${step}.txt` }]] };
    // Written beforehand, so that the endpoint's own work is not timed.
    endpoint.script(FORMATS[api].write(script, { secret: "" }));
  }
  endpoint.script(say("Done"));
  const client = await horon.client();
  const { id } = await client.call("session.create", {
    cwd: horon.project,
    title: "Steps",
    settings: { effort: "high" },
  });
  const events = await Follower.start(client, id);
  const pids = await daemonPids(horon);
  const usedBefore = cpuMs(pids);
  const start = performance.now();
  await client.call("session.prompt", { session: id, id: "1", text: "go" });
  const { status, error } = await events.next("turn_ended");
  const cost = { wall: (performance.now() - start) / STEPS, cpu: (cpuMs(pids) - usedBefore) / STEPS };
  client.close();
  const sent = endpoint.turns.splice(0).filter((request) => request.api === api).length;
  if (status !== "completed" || sent !== STEPS) {
    throw new Error(`The turn in ${api} ended as ${status} after ${sent} requests: ${error?.message}`);
  }
  return cost;
}

export async function formats(horon: Installation, endpoint: Endpoint): Promise<void> {
  for (let step = 1; step < STEPS; step++)
    horon.write(`${step}.txt`, "a line of a file, forty bytes in length\n".repeat(50));
  const costs: Record<Api, StepCost[]> = { chat: [], responses: [], messages: [] };
  for (const api of APIS) await stepCost(horon, endpoint, api);
  // The formats take turns, so that a change in the machine's load falls on all of them.
  for (let round = 0; round < ROUNDS; round++) {
    for (const api of APIS) costs[api].push(await stepCost(horon, endpoint, api));
  }
  for (const [label, field] of [
    ["time", "wall"],
    ["daemon CPU", "cpu"],
  ] as const) {
    const series = (api: Api) => costs[api].map((cost) => cost[field]);
    for (const api of ["responses", "messages"] as const) {
      compare(`A step in ${api} and in chat: ${label}`, "ms", series(api), series("chat"));
    }
  }
}
