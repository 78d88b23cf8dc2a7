// What the benchmarks of the daemon share: weighing it, running one tool, and making stored sessions in bulk.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type Call, call, type Endpoint, type Installation, play, say } from "../../tests/harness/parts.ts";
import { megabytes } from "./measure.ts";
import { childrenOf } from "./processes.ts";

export interface Weight {
  megabytes: number;
  files: number;
  threads: number;
  children: number;
}

/** The daemon's process id, as the list that the measures take. */
export async function daemonPids(horon: Installation): Promise<[number]> {
  const pid = await horon.daemonPid();
  if (!pid) throw new Error("No daemon is running.");
  return [pid];
}

export async function weigh(horon: Installation): Promise<Weight> {
  const [pid] = await daemonPids(horon);
  return {
    megabytes: Number(megabytes([pid]).toFixed(1)),
    files: readdirSync(`/proc/${pid}/fd`).length,
    threads: readdirSync(`/proc/${pid}/task`).length,
    children: childrenOf(pid).length,
  };
}

export function show({ megabytes, files, threads, children }: Weight): string {
  return `${megabytes} MB, ${files} files, ${threads} threads, ${children} children`;
}

/** How long the tool took by the daemon's own clock, and what it gave. */
export async function runTool(
  horon: Installation,
  endpoint: Endpoint,
  ...tool: Call
): Promise<{ ms: number; output: string }> {
  const { client, events, prompt } = await horon.session({ mode: "workspace" });
  endpoint.script(call(...tool), say("Done"));
  await prompt("go");
  const { status, output, duration_ms } = await events.next("tool_finished");
  await events.next("turn_ended");
  client.close();
  if (status !== "ok") throw new Error(output);
  return { ms: duration_ms, output };
}

export function logFile(horon: Installation, session: string): string {
  return join(horon.home, "sessions", session, "events.jsonl");
}

/** Plays one real turn, and gives a way to store sessions that repeat it until they have so many records. */
export async function sessionMaker(
  horon: Installation,
  endpoint: Endpoint,
): Promise<(id: string, records: number) => void> {
  horon.write("a.txt", "a line of a file, forty bytes in length\n".repeat(50));
  await play({ horon, endpoint }, [["read", { path: "a.txt" }]]);
  await horon.cli(["stop"]);
  const [first = ""] = readdirSync(join(horon.home, "sessions"));
  const real = horon.read(logFile(horon, first));
  return (id, records) => void horon.write(logFile(horon, id), repeatTurn(real, records).log);
}

/** Lengthens a log of one turn by that turn again and again, until it has so many records. `reword` may change each copied line. */
export function repeatTurn(
  log: string,
  records: number,
  reword = (line: string, _repeat: number): string => line,
): { log: string; repeats: number } {
  const lines = log.trimEnd().split("\n");
  const kindOf = (line: string): string => JSON.parse(line).kind;
  const start = lines.findIndex((line) => kindOf(line) === "turn_started");
  const turn = lines.slice(start).filter((line) => !["snapshot", "tagged"].includes(kindOf(line)));
  let repeats = 0;
  for (; lines.length < records; repeats++) {
    for (const line of turn) {
      const own = reword(line, repeats).replace(/"call_\w+/g, `$&_${repeats}`);
      lines.push(own.replace(/^\{"seq":\d+/, `{"seq":${lines.length + 1}`));
    }
  }
  return { log: `${lines.join("\n")}\n`, repeats };
}
