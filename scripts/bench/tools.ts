// Disk use, `grep`, an edit that nearly matches, and a flood of output.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { playCalls } from "../../tests/harness/calls.ts";
import { type Call, call, type Endpoint, type Installation, play, say } from "../../tests/harness/parts.ts";
import { daemonPids, runTool } from "./daemon.ts";
import { compare, du, megabytes, print, timed, withPeak } from "./measure.ts";

const LOG_LINES = "yes '2026-01-02 12:00:00 INFO request to https://example.com/items?id=42 took 13 ms'";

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
    compare(`${count} files of 10 kB, against rg`, "ms", ours, theirs);
  }
}

/** An edit whose text is a tenth of a repetitive file, and differs from it only in its last line. */
export async function nearMiss(horon: Installation, endpoint: Endpoint): Promise<void> {
  horon.configure({ profile: "context_window = 100000000" });
  const row = "    0, 0, 0, 0,\n";
  const times: number[][] = [];
  for (const lines of [3_000, 30_000]) {
    const path = horon.write(`table${lines}.c`, row.repeat(lines));
    const edit = { path, old_string: `${row.repeat(lines / 10)}    1,\n`, new_string: "" };
    const runs = [];
    for (let run = 0; run < 5; run++) {
      const { client, events, prompt } = await horon.session({ mode: "workspace" });
      endpoint.script(call("read", { path, limit: 1 }), call("edit", edit), say("Done"));
      await prompt("go");
      // The search happens before the call counts as running, so its own duration does not show it.
      await events.next("assistant_message", ({ calls }) => calls[0]?.name === "edit");
      const asked = performance.now();
      const { output } = await events.next("tool_finished", ({ name }) => name === "edit");
      runs.push(performance.now() - asked);
      await events.next("turn_ended");
      client.close();
      if (!output.includes("nearest lines")) throw new Error(output);
    }
    times.push(runs);
  }
  compare("30,000 lines against 3,000", "ms", times[1] ?? [], times[0] ?? []);
}

export async function flood(horon: Installation, endpoint: Endpoint): Promise<void> {
  horon.write(".env", `DB_PASSWORD=${randomUUID()}\n`);
  await runTool(horon, endpoint, "bash", { command: "true" });
  const pids = await daemonPids(horon);
  print("Memory before", `${megabytes(pids).toFixed(1)} MB`);
  for (const size of [100, 1000]) {
    const command = `${LOG_LINES} | head -c ${size}000000`;
    const { result, peak } = await withPeak(pids, () => runTool(horon, endpoint, "bash", { command, timeout: 600 }));
    print(
      `${size} MB of output, cleaned and masked`,
      `at most ${peak.toFixed(1)} MB of memory; ${((size * 1000) / result.ms).toFixed(0)} MB/s`,
    );
  }
}

/** A program that floods its terminal: with lines, with one endless line, and with an escape sequence that never ends. */
export async function terminal(horon: Installation, endpoint: Endpoint): Promise<void> {
  horon.write(".env", `DB_PASSWORD=${randomUUID()}\n`);
  const session = await horon.session({ mode: "workspace" });
  let id = 0;
  const pour = async (command: string) => {
    const started: Call = ["bash", { command: `printf 'Go: '; read go; ${command}`, terminal: true }];
    const ended: Call = ["job", { id: ++id, input: "\n", until: "never", wait: 600 }];
    const { results } = await playCalls(session, endpoint, [started, ended]);
    if (!results[1]?.output.includes("exit code 0")) throw new Error(results[1]?.output);
    return results[1].duration_ms;
  };
  await pour("true");
  const pids = await daemonPids(horon);
  print("Memory before", `${megabytes(pids).toFixed(1)} MB`);
  const floods = {
    lines: LOG_LINES,
    "one line": String.raw`tr '\0' x </dev/zero`,
    "one escape sequence": String.raw`printf '\033]0;'; tr '\0' x </dev/zero`,
  };
  for (const [name, command] of Object.entries(floods)) {
    for (const size of [2, 20]) {
      const { result: ms, peak } = await withPeak(pids, () => pour(`${command} | head -c ${size}000000`));
      print(
        `${size} MB of ${name}`,
        `at most ${peak.toFixed(1)} MB of memory; ${((size * 1000) / ms).toFixed(1)} MB/s`,
      );
    }
  }
}
