// Long sessions on small windows.

import { type Conversation, call, expect, type Recorded, refuse, reply, say, test } from "../harness/index.ts";

const TASK = "Port the parser to Rust, and never touch the vendor folder.";
const OVERFLOW = refuse(400, "Your input exceeds the context window of this model.");

/** What the scripted model counts, which is more than Horon guesses. */
function tokens(request: Recorded): number {
  return Math.ceil(request.raw.length / 3);
}

function summaries(side: Recorded[]): Recorded[] {
  return side.filter((request) => request.raw.includes("<record>"));
}

async function talk(session: Conversation, turns: number): Promise<void> {
  for (let number = 0; number < turns; number++) {
    await session.prompt(number === 0 ? TASK : `Step ${number}.`);
    await session.events.next("turn_ended");
  }
}

test("after ten summaries that say nothing, a 32k session still knows its task", async ({ horon, endpoint }) => {
  horon.configure({ profile: "context_window = 32000" });
  endpoint.sideReply = say("OK");
  endpoint.script(
    call("plan", { steps: [{ text: "translate the lexer", status: "active" }] }),
    call("write", { path: "lexer.rs", content: "fn main() {}\n" }),
  );
  endpoint.fallback = (request) => {
    const usage = { prompt_tokens: tokens(request), completion_tokens: 3_000 };
    if (summaries(endpoint.side).length >= 10) return say("done");
    return reply({
      text: "Thinking aloud. ".repeat(600),
      calls: [["glob", { pattern: `*${endpoint.turns.length}` }]],
      usage,
    });
  };
  const session = await horon.session({ mode: "full" });
  await session.prompt(TASK);
  expect((await session.events.next("turn_ended")).status).toBe("completed");

  const compactions = session.events.all("compacted");
  expect(compactions).toHaveLength(10);
  for (const { context, tokens_before } of compactions) expect(context.tokens).toBeLessThan(tokens_before / 2);
  expect(Math.max(...[...endpoint.turns, ...endpoint.side].map(tokens))).toBeLessThan(32_000);
  const last = endpoint.turns.at(-1);
  for (const kept of [TASK, "translate the lexer", "lexer.rs"]) expect(last?.texts("user")[0]).toContain(kept);
  expect(last?.texts("system")).toEqual(endpoint.turns[0]?.texts("system"));

  session.client.close();
  await horon.killDaemon();
  await horon.cli(["run", "--session", session.id, "And now?"]);
  expect(endpoint.turns.at(-1)?.body.messages.slice(0, -2)).toEqual(last?.body.messages);
});

test("old results go without a summary, and their files leave the ledger", async ({ horon, endpoint }) => {
  horon.configure({ profile: "context_window = 32000" });
  const names = Array.from({ length: 10 }, (_, number) => `file${number}.txt`);
  for (const name of names) horon.write(name, `${name} holds this line of words\n`.repeat(300));
  endpoint.script(...names.map((path) => call("read", { path })), say("done"));
  const session = await horon.session();
  await talk(session, 1);
  expect(session.events.all("compacted")).toMatchObject([{ summary: null }]);
  expect(summaries(endpoint.side)).toEqual([]);

  const { entries } = await session.client.call("egress.list", { session: session.id });
  const listed = entries.findLast((entry) => entry.purpose === "turn")?.files.map((file) => file.split(/[\\/]/).at(-1));
  const carried = names.filter((name) => endpoint.turns.at(-1)?.raw.includes(`${name} holds`));
  expect(listed).toEqual(carried);
  expect(carried).not.toContain("file0.txt");
});

test("a refusal that names a window lowers it for later sessions", async ({ horon, endpoint }) => {
  const tooLong = refuse(400, "This model's maximum context length is 16000 tokens.");
  endpoint.fallback = (request) => (tokens(request) > 16_000 ? tooLong : say("word ".repeat(2_000)));
  const session = await horon.session();
  await talk(session, 7);
  expect(session.events.all("turn_ended").map((end) => end.status)).toEqual(Array(7).fill("completed"));
  expect(session.events.all("warning")).toMatchObject([{ text: expect.stringContaining("16000") }]);

  const later = await horon.session();
  await talk(later, 1);
  expect(later.events.all("assistant_message")[0]?.context?.window).toBe(16_000);
});

test("a summary that overflows is asked for three times, with less each time", async ({ horon, endpoint }) => {
  endpoint.fallback = say("word ".repeat(2_000));
  const session = await horon.session();
  await talk(session, 8);
  endpoint.sideReply = OVERFLOW;
  endpoint.script(OVERFLOW);
  await session.prompt("Go on.");
  expect((await session.events.next("turn_ended")).status).toBe("completed");
  const [first = 0, second = 0, third = 0, ...more] = summaries(endpoint.side).map(tokens);
  expect([first > second, second > third, more]).toEqual([true, true, []]);
  expect(endpoint.turns.at(-1)?.texts("user").join()).toContain(TASK);
});

test("an outage during the summary ends the turn and costs no history", async ({ horon, endpoint }) => {
  endpoint.fallback = say("word ".repeat(2_000));
  const session = await horon.session();
  await talk(session, 8);
  endpoint.sideReply = refuse(500, "Internal error");
  endpoint.script(OVERFLOW);
  await session.prompt("Go on.");
  expect((await session.events.next("turn_ended")).error?.code).toBe("provider");
  expect(session.events.all("compacted")).toEqual([]);
});

test("an endpoint that always overflows ends the turn", async ({ horon, endpoint }) => {
  endpoint.fallback = say("word ".repeat(2_000));
  const session = await horon.session();
  await talk(session, 4);
  endpoint.fallback = OVERFLOW;
  await session.prompt("Go on.");
  expect((await session.events.next("turn_ended")).error?.code).toBe("context_overflow");
  expect(endpoint.turns.length).toBeLessThanOrEqual(8);
});

test("a compaction on request uses the summary, and the log keeps everything", async ({ horon, endpoint }) => {
  endpoint.fallback = say("word ".repeat(2_000));
  const session = await horon.session();
  await talk(session, 3);
  endpoint.sideReply = say("The lexer is done.");
  await session.client.call("session.compact", { session: session.id });
  expect((await session.events.next("compacted")).summary).toBe("The lexer is done.");
  await session.events.next("turn_ended");
  await talk(session, 1);
  expect(endpoint.turns.at(-1)?.texts("user")[0]).toMatch(/Step 1\..*Step 2\..*The lexer is done\./s);
  const { events } = await session.client.call("session.history", { session: session.id });
  expect(events.filter((event) => event.type === "assistant_message")).toHaveLength(4);
});
