// The official chat client through the router, to an account in each format.

import { APIS, describe, expect, Gate, refuse, say } from "../harness/index.ts";
import {
  answer,
  answered,
  ask,
  complete,
  hear,
  openai,
  post,
  SCHEMA,
  serveBoth,
  serveOne,
  test,
  USAGE,
  user,
} from "./stage.ts";

const PIXEL =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
const TRANSLATED = ["responses", "messages"] as const;
const WAYS = APIS.flatMap((api) => [true, false].map((stream) => ({ api, stream })));

describe.for(WAYS)("to $api, with stream = $stream", ({ api, stream }) => {
  test("a turn with an image, reasoning and two calls is finished", async ({ router, endpoint }) => {
    await serveOne(router, endpoint, api);
    endpoint.script(
      answer({
        reasoning: "Look first.",
        text: "Let me see.",
        calls: [
          ["look", { path: 'a "ü" 🌳.txt' }],
          ["look", { path: "b.txt" }],
        ],
      }),
      answer("An alder ✓"),
    );
    const messages = [
      { role: "system" as const, content: "Be brief." },
      {
        role: "user" as const,
        content: [
          { type: "text" as const, text: "Which tree?" },
          { type: "image_url" as const, image_url: { url: PIXEL } },
        ],
      },
    ];
    const first = await complete(openai(router), { stream, messages, reasoning_effort: "high" });
    expect(first).toMatchObject({ finish: "tool_calls", reasoning: "Look first.", usage: USAGE });
    expect(first.message).toMatchObject({
      role: "assistant",
      content: "Let me see.",
      tool_calls: [
        { type: "function", function: { name: "look", arguments: JSON.stringify({ path: 'a "ü" 🌳.txt' }) } },
        { type: "function", function: { name: "look", arguments: '{"path":"b.txt"}' } },
      ],
    });
    const second = await complete(openai(router), {
      stream,
      messages: answered(messages, first.message),
      reasoning_effort: "high",
    });
    expect(second).toMatchObject({ finish: "stop", message: { content: "An alder ✓" } });

    const sent = await endpoint.turn(1);
    expect([sent.api, sent.body.model, sent.effort]).toEqual([api, "m", "high"]);
    expect(sent.entries).toEqual([
      { role: "system", text: "Be brief.", images: [] },
      { role: "user", text: "Which tree?", images: [PIXEL] },
      { role: "assistant", text: "Let me see.", images: [] },
      { role: "tool", text: "alder", images: [] },
      { role: "tool", text: "alder", images: [] },
    ]);
    expect(endpoint.refused).toEqual([]);
  });

  test("usage has the cached tokens and the cost, and each ending keeps its reason", async ({ router, endpoint }) => {
    await serveOne(router, endpoint, api, "prices = { m = { input = 10, cached = 1, output = 100 } }");
    const usage = { prompt_tokens: 1_000, completion_tokens: 50, prompt_tokens_details: { cached_tokens: 600 } };
    endpoint.script(
      answer({ text: "An al", finish: "length", usage }),
      answer({ text: "A", finish: "content_filter" }),
    );
    const cut = await complete(openai(router), { stream });
    expect(cut).toMatchObject({ finish: "length", usage: { ...usage, cost: expect.closeTo(0.0096, 8) } });
    expect((await complete(openai(router), { stream })).finish).toBe("content_filter");
  });
});

test.for(APIS)("text from %s arrives while the reply is still being written", async (api, { router, endpoint }) => {
  await serveOne(router, endpoint, api);
  const gate = new Gate();
  endpoint.script(say("First half", gate.wait, " and the rest"));
  const response = await post(router, { stream: true });
  expect(response.headers.get("content-type")).toMatch(/^text\/event-stream/);
  const rest = await hear(response, "First half");
  gate.open();
  expect(await rest()).toMatch(/ and the rest.*data: \[DONE\]\n\n$/s);
});

test.for(APIS)(
  "a stream from %s has no chunk without a choice, unless usage is asked for",
  async (api, { router, endpoint }) => {
    await serveOne(router, endpoint, api);
    endpoint.script(answer());
    const { text } = await ask(router, { stream: true });
    const choices = [...text.matchAll(/^data: (\{.*)$/gm)].map(([, chunk = ""]) => JSON.parse(chunk).choices.length);
    expect(new Set(choices)).toEqual(new Set([1]));
  },
);

const CHOICES = [
  { chat: "none", responses: "none", messages: { type: "none" } },
  { chat: "required", responses: "required", messages: { type: "any" } },
  {
    chat: { type: "function", function: { name: "look" } },
    responses: { type: "function", name: "look" },
    messages: { type: "tool", name: "look" },
  },
] as const;

test.for(APIS)("tool_choice reaches %s in its terms", async (api, { router, endpoint }) => {
  await serveOne(router, endpoint, api);
  endpoint.fallback = answer();
  for (const choice of CHOICES) await complete(openai(router), { tool_choice: choice.chat });
  expect(endpoint.turns.map(({ body }) => body.tool_choice)).toEqual(CHOICES.map((choice) => choice[api]));
});

test.for(APIS)("response_format and the other parameters reach %s in its terms", async (api, { router, endpoint }) => {
  await serveOne(router, endpoint, api);
  endpoint.script(answer('{"path":"a.txt"}'));
  const schema = { ...SCHEMA, additionalProperties: false };
  const format = { name: "place", strict: true, schema };
  const request = {
    response_format: { type: "json_schema", json_schema: format },
    max_completion_tokens: 700,
    temperature: 0.5,
    parallel_tool_calls: false,
  } as const;
  expect((await complete(openai(router), request)).message.content).toBe('{"path":"a.txt"}');
  const expected = {
    chat: request,
    responses: {
      text: { format: { type: "json_schema", ...format } },
      max_output_tokens: 700,
      temperature: 0.5,
      parallel_tool_calls: false,
      store: false,
    },
    messages: {
      output_config: { format: { type: "json_schema", schema } },
      max_tokens: 700,
      temperature: 0.5,
      tool_choice: { disable_parallel_tool_use: true },
    },
  };
  expect((await endpoint.turn(0)).body).toMatchObject(expected[api]);
});

const AUDIO = [{ role: "user", content: [{ type: "input_audio", input_audio: { data: "AAAA", format: "wav" } }] }];

test.for(TRANSLATED)(
  "what %s cannot express goes to the next account, or is refused by name",
  async (api, { router, endpoint, spare }) => {
    await serveBoth(router, endpoint, spare, api, "chat");
    spare.fallback = answer();
    for (const [request, name] of [
      [{ n: 2 }, /\bn\b/],
      [{ messages: AUDIO }, /input_audio/],
    ] as const) {
      const refused = await ask(router, request);
      expect([refused.status, JSON.parse(refused.text).error.message]).toEqual([400, expect.stringMatching(name)]);
      expect(await ask(router, { ...request, model: "coder" })).toMatchObject({ status: 200, tried: ["spare"] });
      expect(spare.turns.at(-1)?.body).toMatchObject(request);
    }
    expect(endpoint.turns).toEqual([]);
  },
);

test("a request to Messages gets cache marks", async ({ router, endpoint }) => {
  await serveOne(router, endpoint, "messages");
  endpoint.script(answer());
  await complete(openai(router), { messages: [{ role: "system", content: "Be brief." }, user("Which tree?")] });
  expect((await endpoint.turn(0)).raw.toString()).toContain('"cache_control"');
});

test.for([
  ["messages", "claude-opus-4-7", "thinking"],
  ["responses", "gpt-5.4", "reasoning"],
] as const)("x-horonrouter-reasoning has a model in %s reason", async ([api, model, field], { router, endpoint }) => {
  await serveOne(router, endpoint, api);
  endpoint.fallback = answer({ reasoning: "Look first.", text: "An alder." });
  await complete(openai(router), { model: `main:${model}` });
  const asking = openai(router, { defaultHeaders: { "x-horonrouter-reasoning": "on" } });
  expect((await complete(asking, { model: `main:${model}` })).reasoning).toBe("Look first.");
  expect(endpoint.turns.map(({ body }) => field in body)).toEqual([false, true]);
  expect(endpoint.refused).toEqual([]);
});

test("the router adapts to a refusal of what it added itself, and remembers that", async ({ router, endpoint }) => {
  await serveOne(router, endpoint, "messages");
  const words = "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for m";
  const step = answer();
  endpoint.fallback = (request) => (request.messagesBody.max_tokens > 8_192 ? refuse(400, words) : step(request));
  expect([(await ask(router)).status, (await ask(router)).status]).toEqual([200, 200]);
  expect(endpoint.turns.map(({ body }) => body.max_tokens)).toEqual([32_000, 8_192, 8_192]);
});

test.for(APIS)(
  "an image that %s refuses is not left out behind the client's back",
  async (api, { router, endpoint }) => {
    await serveOne(router, endpoint, api);
    const words = "This model does not support image input.";
    endpoint.script(refuse(400, words), answer());
    const messages = [{ role: "user", content: [{ type: "image_url", image_url: { url: PIXEL } }] }];
    expect(await ask(router, { messages })).toMatchObject({ status: 400, text: expect.stringContaining(words) });
    expect(endpoint.turns).toHaveLength(1);
  },
);
