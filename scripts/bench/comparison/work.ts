// A turn of work in a large repository: again and again it reads a file, edits it, and runs a script that checks the edit.

import { deepStrictEqual, strictEqual } from "node:assert";
import { readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../../tests/harness/parts.ts";
import type { Agent, Edit } from "../agents/agents.ts";
import { Home } from "../agents/home.ts";
import { median, QUICK, sum } from "../measure.ts";
import { allProcesses } from "../processes.ts";
import { fillRepository, source, sourceLine, sourcePath } from "../repository.ts";
import { furnish } from "./one-shot.ts";
import { Table } from "./table.ts";
import { type Action, type Turn, takeTurn } from "./turn.ts";

const FILES = QUICK ? 100 : 10_000;
const EDITS = QUICK ? 2 : 50;
const STEPS = ["a read", "an edit", "a command"];
const EDITED_LINE = 10;
/** No agent can take it for a command that only reads. It also prints its mount namespace, which shows a sandbox. */
const CHECK = `readlink /proc/self/ns/mnt
grep edited "$1" | tee -a check.log
`;

interface Round extends Turn {
  cpuMs: number;
  hadSandbox: boolean;
  keptUndo: boolean;
}

const edits = Array.from({ length: EDITS }, (_, index): Edit & { file: number } => {
  const file = index * (FILES / EDITS);
  const before = sourceLine(file, EDITED_LINE);
  return { file, path: sourcePath(file), before, after: before.replace("value", "edited") };
});

export async function work(agents: Agent[], rounds: number): Promise<void> {
  const table = new Table<Round>(agents);
  // Each round has new homes, so that what an agent does on first seeing a repository is counted.
  for (let round = 0; round < rounds; round++) await Home.lend(agents, (homes) => table.addRound(homes, measure));
  table.heading(`${EDITS} edits in ${FILES} files`);
  table.fact("commands ran in a sandbox", ({ hadSandbox }) => hadSandbox);
  table.fact("the changes could be undone", ({ keptUndo }) => keptUndo);
  table.row("the whole turn, s", ({ ms }) => ms / 1000);
  for (const [kind, name] of STEPS.entries()) {
    table.row(`${name}, ms`, ({ stepsMs }) => median(stepsMs.filter((_, step) => step % STEPS.length === kind)));
  }
  table.row("CPU time, s", ({ cpuMs }) => cpuMs / 1000);
  table.row("memory at its end, MB", ({ megabytes }) => megabytes);
}

async function measure(home: Home<Agent>): Promise<Round> {
  const { agent, installation } = home;
  await furnish(home);
  installation.write("check.sh", CHECK);
  fillRepository(installation, FILES);
  const actions = edits.flatMap((edit): Action[] => [
    { call: agent.calls.read(edit.path), expected: edit.before },
    { call: agent.calls.edit(edit) },
    { call: agent.calls.run(`sh check.sh ${edit.path}`), expected: edit.after },
  ]);

  const undoFilesBefore = undoFiles(home);
  const cpuBefore = await endedCpuMs();
  const turn = await takeTurn(home, actions, { weigh: true });
  await home.endAll();
  const cpuMs = (await endedCpuMs()) - cpuBefore;

  checkProject(home);
  const namespaces = turn.results.flatMap((result) => /mnt:\[\d+\]/.exec(result) ?? []);
  const hadSandbox = namespaces.length === EDITS && !namespaces.includes(readlinkSync("/proc/self/ns/mnt"));
  const keptUndo = undoFiles(home) > undoFilesBefore;
  const expected = { hadSandbox: agent.hasSandbox, keptUndo: agent.undoFolder !== undefined };
  deepStrictEqual({ hadSandbox, keptUndo }, expected, `${agent.name} did not work as it does by default.`);
  return { ...turn, cpuMs, hadSandbox, keptUndo };
}

function checkProject({ agent, installation }: Home<Agent>): void {
  for (const { file, path, before, after } of edits) {
    strictEqual(installation.read(path), source(file).replace(before, after), `${agent.name} left ${path} wrong.`);
  }
  const checked = edits.map(({ after }) => `${after}\n`).join("");
  strictEqual(installation.read("check.log"), checked, `${agent.name} did not run each command once.`);
}

function undoFiles({ agent, installation }: Home<Agent>): number {
  if (!agent.undoFolder) return 0;
  const folder = join(installation.user, agent.undoFolder);
  return installation.exists(folder) ? readdirSync(folder, { recursive: true }).length : 0;
}

/**
 * The CPU time of all processes that have ended in this namespace. Each has been waited for by this one, by the
 * namespace's first, or by a process that those have waited for. So daemons and commands are counted too.
 */
async function endedCpuMs(): Promise<number> {
  const left = await until("the agent's last processes to go", () => {
    const all = allProcesses();
    // tsx keeps a compiler running.
    return all.every(({ pid, name }) => pid === 1 || pid === process.pid || name === "esbuild") && all;
  });
  return sum(left.map(({ childrenCpuMs }) => childrenCpuMs));
}
