// Disk use, `grep`, and a flood of output.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type Call, call, type Endpoint, type Installation, play, say } from "../../tests/harness/parts.ts";
import { timed } from "./daemon.ts";
import { compare, du, megabytes, print } from "./measure.ts";

export async function disk(horon: Installation, endpoint: Endpoint): Promise<void> {
  horon.configure({ profile: "context_window = 2000000" });
  for (const steps of [40, 400]) {
    const read = (n: number): Call => [
      "read",
      { path: horon.write(`f${n}`, `file ${n} has this line of forty letters\n`.repeat(50)) },
    ];
    await play(
      { horon, endpoint },
      Array.from({ length: steps }, (_, n) => read(n)),
    );
    const [{ id }] = JSON.parse((await horon.cli(["sessions", "list", "--json"])).stdout);
    const bytes = du("-sb", join(horon.home, "sessions", id));
    const conversation = endpoint.turns.at(-1)?.raw.length ?? 0;
    const sent = endpoint.turns.splice(0).reduce((total, { raw }) => total + raw.length, 0);
    const ratio = (bytes / conversation).toFixed(2);
    print(
      `${steps} steps, log and ledger`,
      `${(bytes / 1e3).toFixed(0)} kB, ${ratio}× the conversation; ${(sent / 1e6).toFixed(0)} MB were sent`,
    );
  }
}

/** How long the tool took by the daemon's own clock, and what it gave. */
export async function runTool(horon: Installation, endpoint: Endpoint, ...tool: Call) {
  const { client, events, prompt } = await horon.session({ mode: "workspace" });
  endpoint.script(call(...tool), say("Done"));
  await prompt("go");
  const { status, output, duration_ms } = await events.next("tool_finished");
  await events.next("turn_ended");
  client.close();
  if (status !== "ok") throw new Error(output);
  return { ms: duration_ms, output };
}

export async function grep(horon: Installation, endpoint: Endpoint): Promise<void> {
  const text = Array.from({ length: 200 }, (_, n) => `fn function_${n}(value: u32) -> u32 { value * ${n} }\n`).join("");
  let files = 0;
  for (const count of [5_000, 50_000]) {
    for (; files < count; files++)
      horon.write(`d${files % 500}/f${files}.rs`, files % 1000 ? text : `${text}needle_${files}\n`);
    const ours = [];
    for (let run = 0; run < 7; run++)
      ours.push((await runTool(horon, endpoint, "grep", { pattern: String.raw`needle_\d+` })).ms);
    const theirs = await timed(7, () => horon.spawn("rg", ["-n", String.raw`needle_\d+`, "."]).finished);
    compare(`${count} files of 10 kB, against rg`, "ms", ours, theirs, 1.5);
  }
}

export async function flood(horon: Installation, endpoint: Endpoint): Promise<void> {
  horon.write(".env", `DB_PASSWORD=${randomUUID()}\n`);
  const line = "2026-01-02 12:00:00 INFO request to https://example.com/items?id=42 took 13 ms";
  await runTool(horon, endpoint, "bash", { command: "true" });
  const pids = [(await horon.daemonPid()) ?? 0];
  print("Memory before", `${megabytes(pids).toFixed(1)} MB`);
  for (const size of [100, 1000]) {
    let peak = 0;
    const watch = setInterval(() => {
      peak = Math.max(peak, megabytes(pids));
    }, 50);
    const { ms } = await runTool(horon, endpoint, "bash", {
      command: `yes '${line}' | head -c ${size}000000`,
      timeout: 600,
    });
    clearInterval(watch);
    print(
      `${size} MB of output, cleaned and masked`,
      `at most ${peak.toFixed(1)} MB of memory; ${((size * 1000) / ms).toFixed(0)} MB/s`,
    );
  }
}
