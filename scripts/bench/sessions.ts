// What sessions and clients cost while they idle, stream, and come and go.

import { setTimeout as sleep } from "node:timers/promises";
import { findLocations } from "@horon/sdk/node";
import { call, type Endpoint, Follower, Gate, type Installation, Line, say } from "../../tests/harness/parts.ts";
import { show, weigh } from "./daemon.ts";
import { cpuMs, print } from "./measure.ts";

/** The daemon gives memory back within ten seconds of its last use. */
const SETTLE_MS = 12_000;
/** The daemon tidies its folders a minute after its start, and then not for hours. */
const TIDIED_MS = 70_000;

async function takeTurns(horon: Installation, endpoint: Endpoint, count: number): Promise<void> {
  for (let done = 0; done < count; done++) {
    const { client, events, prompt } = await horon.session({ mode: "full" });
    await prompt("go");
    await events.next("turn_ended");
    client.close();
    endpoint.turns.length = 0;
  }
}

export async function idle(horon: Installation, endpoint: Endpoint): Promise<void> {
  // Each session leaves an entry in the edit journal.
  let files = 0;
  endpoint.fallback = ({ results }) =>
    results.length > 0 ? say("Done") : call("write", { path: `f${files++}`, content: "x" });
  await takeTurns(horon, endpoint, 10);
  const tidied = sleep(TIDIED_MS);
  await sleep(SETTLE_MS);
  const before = await weigh(horon);
  print("At the start", show(before));
  for (const [more, all] of [
    [100, 100],
    [900, 1000],
  ] as const) {
    await takeTurns(horon, endpoint, more);
    await sleep(SETTLE_MS);
    const after = await weigh(horon);
    const each = ((after.megabytes - before.megabytes) * 1000) / all;
    print(`With ${all} more idle sessions`, `${show(after)} (${each.toFixed(1)} kB each)`);
  }
  const pids = [(await horon.daemonPid()) ?? 0];
  await tidied;
  const used = cpuMs(pids);
  await sleep(10_000);
  print("CPU in 10 idle seconds", `${cpuMs(pids) - used} ms`);
}

export async function cycles(horon: Installation, endpoint: Endpoint): Promise<void> {
  endpoint.fallback = ({ results }) => (results.length > 0 ? say("Done") : call("bash", { command: "echo hello" }));
  for (const [label, count] of Object.entries({ "10 cycles": 10, "100 more": 100, "900 more": 900 })) {
    await takeTurns(horon, endpoint, count);
    await sleep(SETTLE_MS);
    print(`After ${label}`, show(await weigh(horon)));
  }
}

export async function streaming(horon: Installation, endpoint: Endpoint): Promise<void> {
  const chunks = Array.from({ length: 500 }, (_, n) => `word${n} `);
  for (const count of [20, 200]) {
    const gate = new Gate();
    const paced = chunks.flatMap((chunk, n) => (n % 10 === 0 ? [() => sleep(20), chunk] : [chunk]));
    endpoint.fallback = say(gate.wait, ...paced);
    const [first, ...others] = [await horon.client(), await horon.client(), await horon.client()];
    const deaf = await Line.open(findLocations(horon.env).apiSocket);
    deaf.send("hello", { protocol: 1, client: "deaf" });
    const followers = [];
    for (let made = 0; made < count; made++) {
      const { id } = await first.call("session.create", { cwd: horon.project, title: "Titled" });
      deaf.send("session.subscribe", { session: id });
      for (const client of [first, ...others]) followers.push(await Follower.start(client, id));
      await first.call("session.prompt", { session: id, id: "1", text: "go" });
    }
    await endpoint.turn(count - 1);
    const start = performance.now();
    gate.open();
    await Promise.all(followers.map((follower) => follower.next("turn_ended")));
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    const whole = (pieces: { text: string }[]) => pieces.map(({ text }) => text).join("") === chunks.join("");
    const stored = followers.filter((follower) => whole(follower.all("assistant_message"))).length;
    const streamed = followers.filter((follower) => whole(follower.all("text_delta"))).length;
    print(
      `${count} sessions, 3 readers and 1 that stopped`,
      `${stored} of ${followers.length} got the whole reply, ${streamed} every delta`,
    );
    print("  time and the daemon after it", `${seconds} s; ${show(await weigh(horon))}`);
    for (const client of [first, ...others]) client.close();
    deaf.socket.destroy();
    endpoint.turns.length = 0;
  }
}
