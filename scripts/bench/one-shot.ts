// The time and the memory of one prompt from the command line. `HORON_BENCH_BASELINE` names a build to take turns with.

import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { builtBinary, say } from "../../tests/harness/parts.ts";
import { type Agent, HORON } from "./agents/agents.ts";
import { Home, inTurn } from "./agents/home.ts";
import { megabytes, percentile, printRow, QUICK } from "./measure.ts";

const ROUNDS = QUICK ? 10 : 200;
const REPLY = "Done";

interface Round {
  first: number;
  second: number;
  megabytes: number;
}

export async function oneShot(): Promise<void> {
  const baseline = process.env.HORON_BENCH_BASELINE;
  const builds = [copyOf("Horon", builtBinary("horon-agent", "HORON_AGENT_BIN"))];
  if (baseline) builds.push(copyOf("baseline", resolve(baseline)));
  await Home.lend(builds, async (homes) => {
    const rounds = new Map(homes.map((home) => [home, [] as Round[]]));
    // The first round is not counted, as it furnishes the home.
    for (let round = 0; round <= ROUNDS; round++) {
      for (const home of inTurn(homes, round)) {
        const figures = await measure(home);
        if (round > 0) rounds.get(home)?.push(figures);
      }
    }
    const show = (what: string, figure: keyof Round) => {
      const series = [...rounds.values()].map((all) => all.map((round) => round[figure]));
      const [ours = [], theirs] = series;
      printRow(
        what,
        series.map((values) => percentile(values, 50).toFixed(2)),
        theirs && ratio(ours, theirs),
      );
    };
    printRow(
      "",
      builds.map(({ name }) => name),
    );
    show("One-shot, nothing running, ms", "first");
    show("One-shot, second in a row, ms", "second");
    show("Memory when the request arrives, MB", "megabytes");
    printRow(
      "The program, bytes",
      homes.map(({ command }) => String(statSync(String(command[0])).size)),
    );
  });
}

/** How a file was written decides in what pieces it is paged in, so each build is written anew in the same way. */
function copyOf(name: string, program: string): Agent {
  const setUp: Agent["setUp"] = (home, endpoint) => {
    HORON.setUp(home, endpoint);
    const copy = join(home.root, "horon-agent");
    writeFileSync(copy, readFileSync(program), { mode: 0o755 });
    home.env.HORON_AGENT_BIN = copy;
    return [copy];
  };
  return { ...HORON, name, setUp };
}

/** Reading the memory takes time, so it has a run of its own. */
async function measure(home: Home): Promise<Round> {
  home.endpoint.fallback = say(REPLY);
  const first = await run(home);
  const second = await run(home);
  await home.endAll();
  let weight = Number.NaN;
  home.endpoint.fallback = () => {
    const pids = home.pids();
    if (pids.length >= 2) weight = megabytes(pids);
    return say(REPLY);
  };
  await run(home);
  await home.endAll();
  if (Number.isNaN(weight)) throw new Error("The client and the daemon were not both found when the request arrived.");
  return { first, second, megabytes: weight };
}

/** Milliseconds until it exits. A shell waits to become it, as Node takes long to start a process. */
async function run({ installation, command }: Home): Promise<number> {
  const script = 'echo ready >&2; read -r _; exec "$@" </dev/null';
  const program = installation.spawn("sh", ["-c", script, "sh", ...command, "run", "go"], { input: null });
  await program.printed(/ready/, "stderr");
  const exited = once(program.child, "exit");
  const start = performance.now();
  program.child.stdin.write("\n");
  await exited;
  const took = performance.now() - start;
  const { code, stdout, stderr } = await program.finished;
  if (code !== 0 || stdout !== `${REPLY}\n`) throw new Error(`The one-shot ended with ${code}: ${stdout}${stderr}`);
  return took;
}

/** The median of the rounds' ratios, with its 95% confidence interval by the sign test. */
function ratio(ours: number[], theirs: number[]): string {
  const ratios = ours.map((value, round) => value / Number(theirs[round]));
  const margin = 98 / Math.sqrt(ratios.length);
  const [low, median, high] = [50 - margin, 50, 50 + margin].map((percent) => percentile(ratios, percent).toFixed(3));
  return `${median}× (${low} to ${high})`;
}
