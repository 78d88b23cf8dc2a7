// One prompt from an agent's command line, answered by a script. It is timed while it runs, and checked afterwards.

import { once } from "node:events";
import type { Call, Reply, Step, Streamed } from "../../../tests/harness/parts.ts";
import { FORMATS } from "../../../tests/harness/recorded.ts";
import type { Agent } from "../agents/agents.ts";
import type { Home } from "../agents/home.ts";

const ANSWER = "Done";
/** It only ends a hang. */
const LIMIT_MS = 600_000;
/** About what a step adds to the conversation. */
const TOKENS_A_STEP = 600;

/** A call that the model makes. */
export interface Action {
  call: Call;
  /** Text that the call's result must hold when it reaches the model. */
  expected?: string;
}

export interface Turn {
  /** From the agent's start to its exit, less the time that it took to read the memory. */
  ms: number;
  /** For each action, from the sending of the reply that holds it to the last byte of the next request. */
  stepsMs: number[];
  /** What the model was told of each action. */
  results: string[];
  /** Of all the agent's processes as the last request arrives, if it was asked for. */
  megabytes: number;
  firstRequestBytes: number;
  lastRequestBytes: number;
}

export async function takeTurn(home: Home<Agent>, actions: Action[], { weigh = false } = {}): Promise<Turn> {
  const { agent, endpoint } = home;
  const scripts: Streamed[] = [...actions.map(({ call }) => ({ calls: [call] })), { text: ANSWER }];
  const sentAt: number[] = [];
  let weight = Number.NaN;
  let weighingMs = 0;
  const steps = scripts.map((script, index): Step => {
    const reply = writeAhead(agent, script, index);
    return () => {
      const now = performance.now();
      sentAt.push(now);
      if (weigh && index === actions.length) {
        weight = home.megabytes();
        weighingMs = performance.now() - now;
      }
      return reply;
    };
  });
  endpoint.script(...steps);
  const ms = await timeToExit(home);

  const requests = endpoint.turns.splice(0);
  if (requests.length !== steps.length) {
    throw new Error(`${agent.name} sent ${requests.length} requests in place of ${steps.length}.`);
  }
  const results = actions.map(({ call, expected = "" }, index) => {
    const result = requests[index + 1]?.results.at(-1);
    if (result?.includes(expected)) return result;
    throw new Error(`${agent.name}'s result of ${JSON.stringify(call)} lacks "${expected}":\n${result}`);
  });
  return {
    ms: ms - weighingMs,
    stepsMs: actions.map((_, index) => Number(requests[index + 1]?.arrived) - Number(sentAt[index])),
    results,
    megabytes: weight,
    firstRequestBytes: Number(requests[0]?.raw.length),
    lastRequestBytes: Number(requests.at(-1)?.raw.length),
  };
}

/** The whole reply in one piece, so that the endpoint has only to send it. */
function writeAhead({ api }: Agent, script: Streamed, step: number): Reply {
  const usage = { prompt_tokens: TOKENS_A_STEP * (step + 1), completion_tokens: 20 };
  const { parts } = FORMATS[api].write({ ...script, usage }, { secret: "" });
  return { parts: [Buffer.from(parts.join(""))] };
}

/** In milliseconds. A shell waits to become the agent, as Node takes long to start a process. */
async function timeToExit({ agent, installation, command }: Home<Agent>): Promise<number> {
  const script = 'echo ready >&2; read -r _; exec "$@" </dev/null';
  const program = installation.spawn("sh", ["-c", script, "sh", ...command, agent.oneShot, "go"], { input: null });
  await program.printed(/ready/, "stderr");
  const limit = setTimeout(() => program.kill(), LIMIT_MS);
  const exited = once(program.child, "exit");
  const start = performance.now();
  program.child.stdin.write("\n");
  await exited;
  const took = performance.now() - start;
  clearTimeout(limit);
  const { code, stdout, stderr } = await program.finished;
  if (code !== 0 || !stdout.split("\n").includes(ANSWER)) {
    throw new Error(`${agent.name} ended with ${code}:\n${stdout.slice(-2_000)}\n${stderr.slice(-2_000)}`);
  }
  return took;
}
