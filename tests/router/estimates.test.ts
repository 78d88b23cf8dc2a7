// What a budget does where the request or the provider leaves something unsaid.

import { type Api, type Endpoint, expect, Gate, named, refuse, reply, sse, until } from "../harness/index.ts";
import type { Router } from "../harness/router.ts";
import { answer, ask, attempts, hear, native, post, spent, test, user } from "./stage.ts";

/** A token of output costs a tenth of a cent. */
const PRICES = "prices = { m = { input = 0, output = 1000 } }";

function serve(router: Router, endpoint: Endpoint, dollars: number, lines = PRICES, api: Api = "chat") {
  router.configure([router.account("main", endpoint, api, lines)], { editor: `daily_budget_usd = ${dollars}` });
  return router.serve();
}

const limits = (endpoint: Endpoint) => endpoint.turns.map(({ body }) => body.max_tokens);

test("a whole reply that its client does not wait for counts at all that was reserved", async ({
  router,
  endpoint,
}) => {
  await serve(router, endpoint, 3);
  endpoint.script({ parts: [new Gate().wait] });
  const leaving = new AbortController();
  const asked = post(router, { max_tokens: 2_000 }, { signal: leaving.signal });
  await endpoint.turn(0);
  leaving.abort();
  await expect(asked).rejects.toThrow();
  await until("the attempt's end", async () => (await attempts(router))[0]?.outcome === "cancelled");
  expect(await spent(router)).toBeCloseTo(2, 6);
});

test.for([
  ["its whole window is paid for", 50, `${PRICES}\ncontext_window = 32768`],
  ["it is free", 0, "prices = { m = { input = 0, output = 0 } }"],
] as const)("no output limit is added for a model if %s", async ([, dollars, lines], { router, endpoint }) => {
  await serve(router, endpoint, dollars, lines);
  endpoint.script(answer());
  expect((await ask(router)).status).toBe(200);
  expect(limits(endpoint)).toEqual([undefined]);
});

test("an added limit leaves room for the input, and half of the budget for others", async ({ router, endpoint }) => {
  await serve(router, endpoint, 50, `${PRICES}\ncontext_window = 64000`);
  endpoint.fallback = answer({ text: "An alder.", usage: { prompt_tokens: 1, completion_tokens: 1 } });
  await ask(router);
  await ask(router, { messages: [user("word".repeat(40_000))] });
  expect(limits(endpoint)[0]).toBe(25_000);
  expect(limits(endpoint)[1]).toBeLessThan(64_000 - 40_000);
});

test("an added limit that is refused is lowered, but the client's own is not", async ({ router, endpoint }) => {
  await serve(router, endpoint, 100);
  endpoint.fallback = (request) =>
    Number(request.body.max_tokens) > 8_192 ? refuse(400, "The range of max_tokens is [1, 8192].") : answer()(request);
  const answers = [await ask(router), await ask(router), await ask(router, { max_tokens: 9_000 })];
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 400]);
  expect(limits(endpoint)).toEqual([32_000, 8_192, 8_192, 9_000]);
});

test("a provider's own tools are reserved for, and a call that only names a file is not", async ({
  router,
  endpoint,
}) => {
  await serve(
    router,
    endpoint,
    0.4,
    "prices = { m = { input = 5, output = 5 } }\ncontext_window = 1000000",
    "messages",
  );
  endpoint.script(answer());
  const messages = [
    user("Which tree?"),
    {
      role: "assistant",
      content: [{ type: "tool_use", id: "a", name: "look", input: { type: "file", file_id: "1" } }],
    },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "a", content: "alder" }] },
  ];
  expect((await ask(router, ...native("messages", { messages }))).status).toBe(200);
  const tools = [{ type: "web_search_20250305", name: "web_search" }];
  expect((await ask(router, ...native("messages", { tools }))).status).toBe(402);
});

test.for([
  ["a damaged event", 'data: {"type": \n\n', {}, [9, 5_000]],
  [
    "half of a surrogate pair",
    'data: {"type":"content_block_delta","delta":{"type":"text_delta","text":"\\ud83d"}}\n\n',
    {},
    [9, 5_000],
  ],
  [
    "a compaction",
    "",
    { input_tokens: 9, iterations: [{ type: "compaction", input_tokens: 100, output_tokens: 7 }] },
    [109, 5_007],
  ],
] as const)("a stream's usage is counted in full with %s", async ([, event, more, tokens], { router, endpoint }) => {
  await serve(router, endpoint, 100, PRICES, "messages");
  const parts = [
    named({ type: "message_start", message: { content: [], usage: { input_tokens: 9, output_tokens: 1 } } }),
    event,
    named({ type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 5_000, ...more } }),
    named({ type: "message_stop" }),
  ];
  endpoint.script({ parts });
  expect((await ask(router, ...native("messages", { stream: true }))).text).toBe(parts.join(""));
  expect((await attempts(router)).map((it) => [it.input_tokens, it.output_tokens])).toEqual([tokens]);
});

test("usage that comes with an error is counted", async ({ router, endpoint }) => {
  await serve(router, endpoint, 100);
  const gate = new Gate();
  const error = sse({ error: { message: "It broke." }, usage: { prompt_tokens: 9, completion_tokens: 900 } });
  endpoint.script({ parts: [...reply({ text: "Half", cut: true }).parts, gate.wait, error] });
  const rest = await hear(await post(router, { stream: true }), "Half");
  gate.open();
  expect(await rest()).toContain("It broke.");
  expect(await spent(router)).toBeCloseTo(0.9, 6);
});
