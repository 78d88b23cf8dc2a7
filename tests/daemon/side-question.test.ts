// A side question uses the conversation, and leaves nothing in it but its cost.

import { join } from "node:path";
import type { AskSideQuestion } from "@horon/sdk";
import { filesHolding } from "../harness/files.ts";
import { homeHooks } from "../harness/hooks.ts";
import {
  APIS,
  type Conversation,
  call,
  describe,
  expect,
  Gate,
  MODEL,
  PromptCache,
  refuse,
  reply,
  say,
} from "../harness/index.ts";
import { complete, test, turn } from "../harness/turns.ts";

const ask = ({ client, id }: Conversation, question: string, rest?: Partial<AskSideQuestion>) =>
  client.call("session.ask", { session: id, question, ...rest });

describe.for(APIS)("%s", (api) => {
  test.beforeEach(({ horon }) => horon.configure({ api }));

  test("it is answered from the cached prefix while a call is open, and the turn goes on without it", async ({
    horon,
    endpoint,
  }) => {
    const cache = new PromptCache();
    endpoint.cache = cache;
    horon.write("a.txt", "many words in a line\n".repeat(500));
    endpoint.script(
      reply({ reasoning: "Look first.", calls: [["read", { path: "a.txt" }]] }),
      reply({ reasoning: "Now write.", calls: [["write", { path: "b.txt", content: "b" }]] }),
      reply({ reasoning: "They wonder.", text: "It is a zebra." }),
      say("With stripes."),
      say("Done."),
    );
    const session = await horon.session({ mode: "ask", effort: "high" });
    await session.prompt("Copy the file");
    const { approval } = await session.events.next("approval_requested");

    expect(await ask(session, "Which animal?")).toEqual({ text: "It is a zebra.", truncated: false });
    const [, own, side] = endpoint.turns;
    expect(side?.results).toEqual([own?.results[0], expect.stringContaining("no result yet")]);
    expect(side?.texts("user").at(-1)).toContain("Which animal?");
    const settings = (raw: Buffer | undefined) => {
      const { messages, input, max_tokens, max_output_tokens, ...rest } = JSON.parse(String(raw));
      return rest;
    };
    expect(settings(side?.raw)).toEqual(settings(own?.raw));
    const earlier = [{ question: "Which animal?", answer: "It is a zebra." }];
    expect((await ask(session, "How so?", { earlier })).text).toBe("With stripes.");
    expect(endpoint.turns[3]?.texts("assistant").at(-1)).toBe("It is a zebra.");

    await session.client.call("approval.answer", { session: session.id, approval: approval.id, decision: "allow" });
    expect((await session.events.next("turn_ended")).status).toBe("completed");
    expect(horon.read("b.txt")).toBe("b");
    expect(String(endpoint.turns[4]?.raw)).not.toMatch(/animal|zebra|stripes|no result yet/);
    const before = cache.counted[1]?.input ?? Infinity;
    for (const { cached } of cache.counted.slice(2)) expect(cached).toBeGreaterThan(before * 0.95);
  });

  test("a tool that the model calls is not run", async ({ horon, endpoint }) => {
    const writing = () => call("write", { path: "made.txt", content: "x" });
    endpoint.script(say("Hello."), writing, say("No need."), writing, writing);
    const session = await horon.session({ mode: "full" });
    await complete(session);
    expect((await ask(session, "Write it")).text).toBe("No need.");
    expect(endpoint.turns[2]?.results).toEqual([expect.stringContaining("No tool can be used")]);
    await expect(ask(session, "Write it")).rejects.toThrow("Send it as a message instead");
    expect(horon.exists("made.txt")).toBe(false);
  });
});

test("it is masked, in the ledger and paid for, and nowhere in the session", async ({ horon, endpoint }) => {
  horon.configure({ profile: `prices = { ${MODEL} = { input = 1, output = 2 } }` });
  horon.write(".env", "DB_PASSWORD=x7Kq92mfTz41\n");
  const usage = { prompt_tokens: 1_000_000, completion_tokens: 500_000 };
  endpoint.script(say("Hello."), reply({ text: "A zebra.", usage, finish: "length" }));
  const session = await horon.session();
  const { client, id } = session;
  await client.call("session.update", { session: id, tags: { title: "Greeting" } });
  await complete(session);
  const before = (await client.call("session.get", { session: id })).usage.cost_usd ?? Number.NaN;

  const earlier = [{ question: "Is x7Kq92mfTz41 safe?", answer: "x7Kq92mfTz41 is known." }];
  expect(await ask(session, "Which animal is x7Kq92mfTz41?", { earlier })).toEqual({
    text: "A zebra.",
    truncated: true,
  });
  expect(String(endpoint.turns[1]?.raw)).not.toContain("x7Kq92mfTz41");
  const { entries } = await client.call("egress.list", { session: id });
  expect(entries.at(-1)).toMatchObject({ purpose: "side_question", secrets: ["DB_PASSWORD"] });
  expect(await session.events.next("spent")).toMatchObject({ purpose: "side_question" });
  expect((await client.call("session.get", { session: id })).usage.cost_usd).toBeCloseTo(before + 2);

  const fork = await client.call("session.fork", { session: id });
  for (const session of [id, fork.id]) {
    for (const format of ["json", "markdown", "atif"] as const) {
      expect((await client.call("session.export", { session, format })).text).not.toMatch(/animal|zebra/);
    }
  }
  expect((await client.call("egress.list", { session: fork.id })).entries).toEqual([]);
  for (const query of ["animal", "zebra"]) expect((await client.call("session.search", { query })).hits).toEqual([]);
  expect(filesHolding(horon.home, "zebra")).toEqual([]);
});

test("cancelling ends its request and no other, also if the cancellation comes first", async ({ horon, endpoint }) => {
  const [own, side] = [new Gate(), new Gate()];
  endpoint.script(say("Half", own.wait, " and the rest."), say("Well", side.wait));
  const session = await horon.session();
  const cancel = (id: string) => session.client.call("session.cancel_ask", { session: session.id, id });
  await session.prompt("go");
  await own.reached;
  const asked = ask(session, "Why?", { id: "first" });
  await side.reached;
  await cancel("first");
  expect((await asked).text).toBeNull();
  await (await endpoint.turn(1)).ended;

  await cancel("second");
  expect((await ask(session, "Why?", { id: "second" })).text).toBeNull();
  own.open();
  expect((await session.events.next("assistant_message")).text).toBe("Half and the rest.");
  expect(endpoint.turns).toHaveLength(2);
});

test("its answer can be read as it comes, and begins anew with a second request", async ({ horon, endpoint }) => {
  const gate = new Gate();
  const wantsTool = reply({ text: "Let me look.", calls: [["read", { path: "a.txt" }]] });
  endpoint.script(say("Hello."), wantsTool, say("It is ", "a", gate.wait, " zebra."));
  const session = await horon.session();
  await complete(session);
  const peek = async (id: string) => (await session.client.call("session.peek_ask", { session: session.id, id })).text;
  const asked = ask(session, "Which animal?", { id: "mine" });
  await expect.poll(() => peek("mine")).toBe("It is a");
  expect(await peek("another")).toBe("");
  gate.open();
  expect([(await asked).text, await peek("mine")]).toEqual(["It is a zebra.", ""]);
});

test("the hooks that guard prompts judge it too, and it carries no prompt that they have not passed", async ({
  horon,
  endpoint,
}) => {
  const guard = `case $(cat) in *slowly*) touch "$HOME/judging"; until [ -e "$HOME/go" ]; do sleep 0.05; done; exit 2;; *Falcon*) echo "No code names." >&2; exit 2;; esac`;
  homeHooks(horon, ["UserPromptSubmit", guard]);
  endpoint.script(say("Hello."), say("Fine."));
  const session = await horon.session();
  await complete(session);
  await expect(ask(session, "What is Falcon?")).rejects.toThrow("kept the question from the model. No code names.");
  expect(session.events.all("hook_ran")).toHaveLength(1);

  const judged = turn(session, "Say Osprey slowly");
  await expect.poll(() => horon.exists(join(String(horon.env.HOME), "judging"))).toBe(true);
  expect((await ask(session, "How are you?")).text).toBe("Fine.");
  expect(String(endpoint.turns[1]?.raw)).not.toContain("Osprey");
  horon.write(join(String(horon.env.HOME), "go"), "");
  expect((await judged).error?.code).toBe("hook");

  const gate = new Gate();
  endpoint.script(say(gate.wait, "Heron."), say("A bird."));
  await session.prompt("Say Heron");
  await gate.reached;
  await ask(session, "What is that?");
  expect(String(endpoint.turns[3]?.raw)).toContain("Say Heron");
  gate.open();
  await session.events.next("turn_ended");
});

test("a question that cannot be answered gives the cause and the next step", async ({ horon, endpoint }) => {
  const session = await horon.session();
  await expect(ask(session, "Why?")).rejects.toThrow("Send a message first");
  endpoint.script(say("Hello."), refuse(400, "This model's maximum context length is 8192 tokens."), say(""), say(""));
  await complete(session);
  await expect(ask(session, " \n")).rejects.toThrow("The question is empty");
  await expect(ask(session, "x".repeat(2 ** 23 + 1))).rejects.toMatchObject({ code: "too_large" });
  await expect(ask(session, "Why?")).rejects.toThrow("Compact it");
  await expect(ask(session, "Why?")).rejects.toThrow("The model gave no answer");
});
