// Kills the daemon at random moments of running turns. `HORON_CRASHES` sets how often, `HORON_SEED` the moments.

import { setTimeout as sleep } from "node:timers/promises";
import type { Event } from "@horon/sdk";
import { type Conversation, expect, type Recorded, reply, say, test, until } from "../harness/index.ts";

const CRASHES = Number(process.env.HORON_CRASHES ?? 20);
/** New sessions are begun after this many crashes, so that a long run is not a test of long sessions. */
const CRASHES_PER_SESSION = 20;

function seeded(seed: number) {
  let state = seed;
  return (below: number) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}

function expectEveryCallAnswered({ body }: Recorded) {
  const answered = body.messages.flatMap((message) => message.tool_call_id ?? []);
  expect(answered).toEqual(body.messages.flatMap((message) => message.tool_calls?.map(({ id }) => id) ?? []));
}

const timeout = CRASHES * 15_000;

test("no crash loses a prompt or a result, or runs a call twice", { timeout }, async ({ horon, endpoint }) => {
  const random = seeded(Number(process.env.HORON_SEED ?? 1));
  horon.configure({ profile: "context_window = 2000000" });
  let marks = 0;
  const working = () => {
    const mark = ++marks;
    if (mark % 7 === 0) return say("Done");
    const file = { path: `files/${mark}`, content: `content of ${mark}` };
    return reply({
      text: ["Step ", `${mark}`],
      calls: [
        ["bash", { command: `echo ${mark} >> ran; echo ${mark}` }],
        ["write", file],
      ],
    });
  };

  async function check({ id, client, events, prompt }: Conversation, acknowledged: string[]) {
    await prompt("the last prompt");
    await events.next("user_message", (message) => message.text === "the last prompt");
    await until("the queue to empty", async () => {
      const { info, queue } = await client.call("session.get", { session: id });
      return info.last_turn === "completed" && queue.length === 0;
    });
    const stored: Event[] = JSON.parse(
      (await client.call("session.export", { session: id, format: "json" })).text,
    ).events;
    const heard = events.events.filter((event) => event.seq);
    expect(stored.slice(0, heard.length)).toEqual(heard);
    const said = stored.flatMap((event) => (event.type === "user_message" ? event.text : []));
    expect(said.toSorted()).toEqual([...acknowledged, "the last prompt"].toSorted());
    const calls = stored.flatMap((event) =>
      event.type === "assistant_message" ? event.calls.map((call) => call.id) : [],
    );
    const results = stored.filter((event) => event.type === "tool_finished");
    expect(results.map((result) => result.call)).toEqual(calls);
    const ran = horon.read("ran").trim().split("\n");
    expect(new Set(ran).size).toBe(ran.length);
    for (const { status, name, output, view } of results.filter((result) => result.status !== "interrupted")) {
      expect(status).toBe("ok");
      if (name === "bash") expect(ran).toContain(/\d+/.exec(output)?.[0]);
      if (view?.type === "edit") expect(horon.read(view.diff.path)).toMatch(/^content of \d+$/);
    }
    client.close();
    return stored.filter((event) => event.type === "turn_ended" && event.status === "interrupted").length;
  }

  horon.write("ran", "");
  let interrupted = 0;
  for (let done = 0; done < CRASHES; ) {
    endpoint.fallback = working;
    const sessions = [await horon.session({ mode: "full" }), await horon.session({ mode: "full" })];
    const acknowledged: string[] = [];
    for (const end = Math.min(CRASHES, done + CRASHES_PER_SESSION); done < end; done++) {
      const text = `prompt ${done}`;
      const ranBefore = horon.read("ran");
      // A prompt that the crash cuts off is sent again by the client, and must count once.
      const prompted = Promise.all(sessions.map((session) => session.prompt(text)));
      if (random(4) > 0) await prompted;
      // However slow the machine, half of the crashes come after a turn has reached its commands.
      if (done % 2 === 1) await until("a command to run", () => horon.read("ran") !== ranBefore);
      await sleep(random(60));
      await until("a daemon", () => horon.daemonPid());
      await horon.killDaemon();
      await prompted;
      acknowledged.push(text);
    }
    endpoint.fallback = say("Done");
    for (const session of sessions) interrupted += await check(session, acknowledged);
    endpoint.turns.splice(0).forEach(expectEveryCallAnswered);
  }
  expect(interrupted, "the crashes must have hit running turns").toBeGreaterThan(CRASHES / 4);
});
