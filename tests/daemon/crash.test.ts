// Kills the daemon at random moments of running turns. `HORON_CRASHES` sets how often, `HORON_SEED` the moments.

import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Event } from "@horon/sdk";
import {
  type Call,
  type Conversation,
  expect,
  type Installation,
  type Recorded,
  reply,
  say,
  test,
  until,
} from "../harness/index.ts";
import { startServers } from "../harness/mcp.ts";
import { processes } from "../harness/processes.ts";

const CRASHES = Number(process.env.HORON_CRASHES ?? 20);
/** New sessions are begun after this many crashes, so that a long run is not a test of long sessions. */
const CRASHES_PER_SESSION = 20;
const SERVER = fileURLToPath(new URL("crash-server.js", import.meta.url));
const LAST_PROMPT = "the last prompt";

function seeded(seed: number): (below: number) => number {
  let state = seed;
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}

/** The calls of one turn. Each leaves a trace that would show if it ran twice. */
function work(mark: number): Call[] {
  const path = `files/${mark}`;
  return [
    ["write", { path, content: `draft ${mark}` }],
    ["edit", { path, old_string: "draft", new_string: "edited draft" }],
    ["bash", { command: `echo job ${mark} >> ran; sleep 600`, background: true }],
    ["mcp__notes__add", { line: `note ${mark}` }],
    ["bash", { command: `echo command ${mark} >> ran` }],
  ];
}

const CALLS_PER_TURN = work(0).length;

async function untilCallsStart({ events }: Conversation, count: number): Promise<void> {
  const seen = events.all("tool_started").at(-1)?.seq ?? 0;
  for (let started = 0; started < count; started++) await events.next("tool_started", ({ seq }) => Number(seq) > seen);
}

/** Lets the queue run out, and gives all that the session has stored. */
async function finish({ id, client, events, prompt }: Conversation): Promise<Event[]> {
  await prompt(LAST_PROMPT);
  await events.next("user_message", ({ text }) => text === LAST_PROMPT);
  await until("the queue to empty", async () => {
    const { info, queue } = await client.call("session.get", { session: id });
    return info.last_turn === "completed" && queue.length === 0;
  });
  const { text } = await client.call("session.export", { session: id, format: "json" });
  client.close();
  return JSON.parse(text).events;
}

function expectNothingLost({ events }: Conversation, stored: Event[], acknowledged: string[]): void {
  const heard = events.events.filter((event) => event.seq);
  expect(stored.slice(0, heard.length)).toEqual(heard);
  const said = stored.flatMap((event) => (event.type === "user_message" ? event.text : []));
  expect(said.toSorted()).toEqual([...acknowledged, LAST_PROMPT].toSorted());
}

function expectEachCallRanOnce(horon: Installation, stored: Event[]): void {
  const calls = stored.flatMap((event) => (event.type === "assistant_message" ? event.calls : []));
  const results = stored.filter((event) => event.type === "tool_finished");
  expect(results.map(({ call }) => call)).toEqual(calls.map(({ id }) => id));
  const ran = horon.read("ran").trim().split("\n");
  expect(new Set(ran).size).toBe(ran.length);
  for (const [index, { status, name, output }] of results.entries()) {
    if (status === "interrupted") continue;
    expect(status, output).toBe("ok");
    const { path, command, background, line } = (calls[index]?.arguments ?? {}) as Record<string, string>;
    if (name === "write") expect(horon.read(String(path))).toContain("draft");
    else if (name === "edit") expect(horon.read(String(path))).toContain("edited");
    else if (name !== "bash") expect(ran).toContain(line);
    // A job that has been started may have been ended before it wrote.
    else if (!background) expect(ran).toContain(/command \d+/.exec(String(command))?.[0]);
  }
}

function expectEveryCallAnswered({ body }: Recorded): void {
  const answered = body.messages.flatMap((message) => message.tool_call_id ?? []);
  expect(answered).toEqual(body.messages.flatMap((message) => message.tool_calls?.map(({ id }) => id) ?? []));
}

function expectWholeLogs(horon: Installation, session: string): void {
  const records = (name: string): { seq?: number }[] => {
    const lines = horon.read(join(horon.home, "sessions", session, name)).split("\n");
    expect(lines.pop()).toBe("");
    return lines.map((line) => JSON.parse(line));
  };
  const numbers = records("events.jsonl").map(({ seq }) => seq);
  expect(numbers).toEqual(numbers.map((_, index) => index + 1));
  expect(records("ledger.jsonl")).not.toEqual([]);
}

function pathsBelow(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).toSorted();
}

/** `before` lists the project as it was before the first turn. */
async function expectNothingLeft(horon: Installation, before: string[]): Promise<void> {
  await expect.poll(() => processes(horon)).toEqual([]);
  expect(readFileSync("/proc/self/mountinfo", "utf8")).not.toContain(horon.root);
  const isWritten = (path: string): boolean => /^files\/\d+$/.test(path);
  const project = pathsBelow(horon.project);
  expect(project.filter((path) => !isWritten(path))).toEqual(before);
  for (const path of project.filter(isWritten)) expect(horon.read(path)).toMatch(/^(edited )?draft \d+$/);
  const isTemporary = (path: string): boolean => /(^|\/)\.tmp|\.tmp$|^(litter|marked)\//.test(path);
  expect(pathsBelow(horon.home).filter(isTemporary)).toEqual([]);
  expect(pathsBelow(String(horon.env.TMPDIR))).toEqual([]);
  const sockets = readdirSync(horon.root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isSocket());
  expect(sockets).toEqual([]);
}

const timeout = CRASHES * 15_000;

test("no crash loses anything, runs a call twice or leaves litter", { timeout }, async ({ horon, endpoint }) => {
  const random = seeded(Number(process.env.HORON_SEED ?? 1));
  horon.env.TMPDIR = join(horon.root, "tmp");
  mkdirSync(horon.env.TMPDIR);
  horon.write("files/first", "");
  const ran = horon.write("ran", "");
  horon.commitProject();
  const before = pathsBelow(horon.project);
  const server = `[mcp.notes]\ncommand = "node"\nargs = ${JSON.stringify([SERVER, ran])}`;
  const tables = `${server}\n[permissions]\nallow = ["tool(mcp__notes__add)"]`;
  await startServers(horon, tables);
  horon.configure({ profile: "context_window = 2000000", tables });

  let marks = 0;
  const toolsReached = new Set<string>();
  let interrupted = 0;
  for (let done = 0; done < CRASHES; ) {
    endpoint.fallback = ({ entries }) =>
      entries.at(-1)?.role === "tool" ? say("Done") : reply({ text: ["Step ", `${++marks}`], calls: work(marks) });
    const sandboxed = await horon.session({ mode: "workspace" });
    const free = await horon.session({ mode: "full" });
    const sessions = [sandboxed, free];
    const acknowledged: string[] = [];
    for (const end = Math.min(CRASHES, done + CRASHES_PER_SESSION); done < end; done++) {
      // The second waits in the queue. A prompt that the crash cuts off is sent again by the client, and must count once.
      const texts = [`prompt ${done}`, `queued prompt ${done}`];
      const prompted = Promise.all(sessions.flatMap((session) => texts.map((text) => session.prompt(text))));
      // Counting calls spreads the crashes over two turns, however slow the machine. One in four comes before any call.
      const calls = random(4) === 0 ? 0 : 1 + random(texts.length * CALLS_PER_TURN);
      await untilCallsStart(random(2) === 0 ? sandboxed : free, calls);
      await sleep(random(30));
      await until("a daemon", () => horon.daemonPid());
      await horon.killDaemon();
      await prompted;
      acknowledged.push(...texts);
    }

    endpoint.fallback = say("Done");
    for (const session of sessions) {
      const stored = await finish(session);
      expectNothingLost(session, stored, acknowledged);
      expectEachCallRanOnce(horon, stored);
      interrupted += stored.filter((event) => event.type === "turn_ended" && event.status === "interrupted").length;
      for (const event of stored)
        if (event.type === "tool_finished" && event.status === "ok") toolsReached.add(event.name);
    }
    endpoint.turns.splice(0).forEach(expectEveryCallAnswered);
    expect(await horon.cli(["stop"])).toMatchObject({ code: 0 });
    await expectNothingLeft(horon, before);
    for (const { id } of sessions) expectWholeLogs(horon, id);
  }
  expect(interrupted, "the crashes must have hit running turns").toBeGreaterThan(CRASHES / 4);
  expect(toolsReached, "every tool must have been reached").toEqual(new Set(work(0).map(([name]) => name)));
});
