// What a turn can do, in each of the three formats.

import { APIS, call, describe, expect, Gate, json, named, refuse, reply, say, sse, until } from "../harness/index.ts";
import { complete, PNG, test, turn } from "../harness/turns.ts";

const GIF = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=";

describe.for(APIS)("%s", (api) => {
  test.beforeEach(({ horon }) => horon.configure({ api }));

  test("reasoning and text are shown while they arrive", async ({ horon, endpoint }) => {
    const [thinking, writing] = [new Gate(), new Gate()];
    endpoint.script(reply({ reasoning: ["Hm, ", thinking.wait, "yes."], text: ["Café ", writing.wait, "✓"] }));
    const session = await horon.session({ effort: "high" });
    await session.prompt("go");
    expect((await session.events.next("reasoning_delta")).text).toBe("Hm, ");
    thinking.open();
    expect((await session.events.next("text_delta")).text).toBe("Café ");
    writing.open();
    expect(await session.events.next("assistant_message")).toMatchObject({ reasoning: "Hm, yes.", text: "Café ✓" });
    expect(endpoint.turns).toMatchObject([{ api, body: { stream: true } }]);
    expect(endpoint.turns[0]?.entries.map(({ role }) => role)).toEqual(["system", "user"]);
  });

  test("parallel calls are answered in order, also the empty, failed and malformed", async ({ horon, endpoint }) => {
    horon.write("a.txt", "alder");
    const calls = reply({
      text: "\n\n",
      calls: [
        ["read", { path: "a.txt" }],
        ["bash", { command: "true" }],
        ["read", { path: "absent.txt" }],
        ["read", "[1, 2]"],
        ["glob", ""],
        ["bash", { command: "echo birch" }],
      ],
    });
    endpoint.script(calls, say("Done."));
    await complete(await horon.session({ mode: "full" }));
    const results = endpoint.turns[1]?.results ?? [];
    expect(results).toHaveLength(6);
    expect([results[0], results[2], results[5]].join()).toMatch(/alder.*,.*absent\.txt.*,.*birch/s);
  });

  test("a message that steers comes after the results", async ({ horon, endpoint }) => {
    const gate = new Gate();
    endpoint.script(reply({ text: ["Looking", gate.wait], calls: [["glob", { pattern: "*" }]] }), say("Done."));
    const session = await horon.session();
    await session.prompt("go");
    await gate.reached;
    await session.prompt("Only tests.", { delivery: "steer" });
    gate.open();
    await session.events.next("turn_ended");
    expect(endpoint.turns[1]?.entries.slice(-2)).toMatchObject([{ role: "tool" }, { text: "Only tests." }]);
  });

  test("a turn that is stopped while the model reasons or a call waits goes on", async ({ horon, endpoint }) => {
    const thinking = reply({ reasoning: ["Hm", new Gate().wait] });
    endpoint.script(
      thinking,
      reply({ reasoning: "Write.", calls: [["write", { path: "a", content: "a" }]] }),
      say("On."),
    );
    const session = await horon.session({ mode: "ask", effort: "high" });
    for (const moment of ["reasoning_delta", "approval_requested"] as const) {
      await session.prompt("go");
      await session.events.next(moment);
      await session.client.call("session.cancel", { session: session.id });
      expect((await session.events.next("turn_ended")).status).toBe("cancelled");
    }
    await complete(session);
    expect(endpoint.turns[2]?.results).toHaveLength(1);
  });

  test("images go from a prompt and from a tool", async ({ horon, endpoint }) => {
    horon.write("logo.gif", Buffer.from(GIF, "base64"));
    const read = ["read", { path: "logo.gif" }] as const;
    endpoint.script(reply({ calls: [[...read], ["glob", { pattern: "*" }]] }), say("Two dots."));
    await complete(await horon.session(), "look", { images: [{ data: PNG }] });
    const images = endpoint.turns[1]?.entries.flatMap((entry) => entry.images);
    expect(images).toEqual([`data:image/png;base64,${PNG}`, `data:image/gif;base64,${GIF}`]);
  });

  test("an image needs no words, and one that is refused gives way to a note", async ({ horon, endpoint }) => {
    const words = {
      chat: "You uploaded an unsupported image. Please make sure your image is valid.",
      responses: "The image data you provided does not represent a valid image. Please check your input and try again.",
      messages: "messages.0.content.0.image.source.base64: image exceeds 5 MB maximum: 5300000 bytes > 5242880 bytes",
    };
    endpoint.script(reply({ reasoning: "A dot.", text: "Seen." }));
    endpoint.fallback = ({ raw }) => (raw.includes(PNG) ? refuse(400, words[api]) : say("ok"));
    const session = await horon.session({ effort: "high" });
    await complete(session, "", { images: [{ data: PNG }] });
    await complete(session);
    expect(endpoint.turns.at(-1)?.texts("user")[0]).toContain("image");
  });

  test("a reply with nothing in it, or only reasoning, spoils no later request", async ({ horon, endpoint }) => {
    endpoint.script(call("glob", { pattern: "*" }), reply({}), reply({ reasoning: "Nothing to add." }), say(" \n"));
    endpoint.fallback = reply({ reasoning: "Hm.", text: "ok" });
    const session = await horon.session({ effort: "high" });
    await complete(session);
    await complete(session);
    expect(session.events.all("assistant_message").map(({ text }) => text)).toEqual(["", "ok", "ok"]);
  });

  test("a reply that the output limit cut is continued, and a cut call is never run", async ({ horon, endpoint }) => {
    const unfinished = '{"path": "a.txt", "content": "The first';
    endpoint.script(
      reply({ reasoning: "Thinking used it all up", finish: "length" }),
      reply({ reasoning: "Write.", calls: [["write", unfinished]], finish: "length" }),
      say("Done."),
      reply({ text: "The first half", finish: "length" }),
      say(" and the second."),
    );
    const session = await horon.session({ mode: "full", effort: "high" });
    await complete(session);
    await complete(session);
    expect(session.events.all("assistant_message").slice(-4)).toMatchObject([
      { cut: true },
      { text: "Done.", cut: false },
      { text: "The first half", cut: true },
      { text: " and the second.", cut: false },
    ]);
    expect([session.events.all("tool_started"), horon.exists("a.txt")]).toEqual([[], false]);
    expect(endpoint.turns[4]?.texts("assistant").at(-1)).toBe("The first half");
  });

  test("a model's refusal is shown, is not asked for again, and leaves the session usable", async ({
    horon,
    endpoint,
  }) => {
    endpoint.script(reply({ refusal: "That is outside what I do." }), say("Gladly."));
    const session = await horon.session();
    await turn(session);
    expect(JSON.stringify(session.events.events)).toContain("That is outside what I do.");
    expect(endpoint.turns).toHaveLength(1);
    await complete(session, "Something else, then.");
    expect(session.events.all("assistant_message").at(-1)?.text).toBe("Gladly.");
  });

  test("a call that a filter broke off is not run", async ({ horon, endpoint }) => {
    endpoint.script(reply({ calls: [["write", '{"path": "a.txt", "content": "The fi']], finish: "content_filter" }));
    endpoint.fallback = say("On.");
    const session = await horon.session({ mode: "full" });
    await turn(session);
    await complete(session);
    expect([session.events.all("tool_started"), horon.exists("a.txt")]).toEqual([[], false]);
  });

  test("usage counts all input, the cached part included", async ({ horon, endpoint }) => {
    const prompt_tokens_details = { cached_tokens: 1_500, cache_write_tokens: 300 };
    const usage = { prompt_tokens: 2_000, completion_tokens: 7, prompt_tokens_details };
    endpoint.script(
      reply({ calls: [["glob", { pattern: "*" }]], usage }),
      reply({ text: "ok", usage }),
      say("Unsaid."),
    );
    const session = await horon.session();
    expect((await complete(session)).usage).toMatchObject({
      input_tokens: 4_000,
      cached_tokens: 3_000,
      output_tokens: 14,
    });
    expect(session.events.all("assistant_message")[1]?.context?.tokens).toBe(2_007);
    expect((await complete(session)).usage.input_tokens).toBeGreaterThan(2_000);
  });

  test("a title, a summary and the set-up test use the format", async ({ horon, endpoint }) => {
    endpoint.fallback = say("word ".repeat(2_000));
    endpoint.sideReply = reply({ reasoning: "Be brief.", text: "The Lexer Is Done" });
    const session = await horon.session();
    const { client, id } = session;
    for (const text of ["one", "two", "three"]) await complete(session, text);
    await until(
      "the title",
      async () => (await client.call("session.get", { session: id })).info.title === "The Lexer Is Done",
    );
    await client.call("session.compact", { session: id });
    expect((await session.events.next("compacted")).summary).toBe("The Lexer Is Done");
    await client.call("provider.test", {});
    expect(endpoint.side.map((request) => request.api)).toEqual([api, api]);
    expect(endpoint.turns.map((request) => request.api)).toEqual([api, api, api, api]);
  });

  test("the ledger gives back each request exactly, and grows by what is new", async ({ horon, endpoint }) => {
    horon.configure({ api, profile: "context_window = 1000000" });
    const session = await horon.session({ effort: "high" });
    const sizes = [];
    for (let round = 0; round < 3; round++) {
      for (let step = 0; step < 15; step++) {
        const path = horon.write(`${round}-${step}.txt`, `naïve "${round}" ✓ ${step}\n`.repeat(100));
        endpoint.script(reply({ reasoning: `Step ${step}.`, text: "Next.", calls: [["read", { path }]] }));
      }
      endpoint.script(say("Done."));
      await complete(session, `Round ${round}.`, { images: [{ data: PNG }] });
      sizes.push(horon.read(`${horon.home}/sessions/${session.id}/ledger.jsonl`).length);
    }
    const [first = 0, second = 0, third = 0] = sizes;
    expect(third - second).toBeLessThan((second - first) * 1.1);

    session.client.close();
    await horon.killDaemon();
    const client = await horon.client();
    const { entries } = await client.call("egress.list", { session: session.id });
    const turns = entries.filter(({ purpose }) => purpose === "turn");
    expect(turns).toHaveLength(48);
    for (const [index, { id }] of turns.entries()) {
      const { body } = await client.call("egress.get", { session: session.id, id });
      expect(body).toBe(endpoint.turns[index]?.raw.toString());
    }
    expect(turns.at(-1)?.files).toHaveLength(45);
  });
});

const TOO_LONG = "Your input exceeds the context window of this model. Please adjust your input and try again.";
const overflow = { code: "context_length_exceeded", message: TOO_LONG };

test.for([
  ["chat", "a 400", json({ error: overflow }, 400)],
  ["chat", "an event", { parts: [sse({ error: overflow })] }],
  ["responses", "a 400", json({ error: overflow }, 400)],
  ["responses", "an event", { parts: [named({ type: "response.failed", response: { error: overflow } })] }],
  ["messages", "a 400", refuse(400, "prompt is too long: 203118 tokens > 200000 maximum")],
  ["messages", "a sum", refuse(400, "input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000")],
  ["messages", "a 413", refuse(413, "Request exceeds the maximum size")],
] as const)("in %s, overflow as %s leads to a summary", async ([api, , refusal], { horon, endpoint }) => {
  horon.configure({ api });
  endpoint.fallback = reply({ reasoning: "Hm.", text: "word ".repeat(2_000) });
  const session = await horon.session({ effort: "high" });
  for (let count = 0; count < 6; count++) await complete(session, `Step ${count}.`);
  endpoint.sideReply = say("Five steps are done.");
  endpoint.script(refusal, call("glob", { pattern: "*" }));
  await complete(session);
  expect(session.events.all("compacted")).toMatchObject([{ summary: "Five steps are done." }]);
  expect(endpoint.turns.at(-1)?.texts("user")[0]).toMatch(/Step 0\..*Five steps are done\./s);
});
