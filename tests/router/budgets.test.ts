// Budgets: what is reserved, what is settled, and what is left after a restart or a crash.

import { APIS, type Endpoint, expect, Gate, type Recorded, refuse, reply, until } from "../harness/index.ts";
import type { Router } from "../harness/router.ts";
import { answer, ask, attempts, hear, native, post, ROUTE, spent, test, user } from "./stage.ts";

/** A token of output costs a tenth of a cent, and input nothing, so that the sums are easy to follow. */
const PRICES = "prices = { m = { input = 0, output = 1000 } }";
const costing = (dollars: number) =>
  answer({ text: "An alder.", usage: { prompt_tokens: 5, completion_tokens: dollars * 1_000 } });

function limitOf({ body }: Recorded): number {
  return Number(body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens);
}

/** Starts the router with the account `main`, and a daily budget for the client. */
function serveBudget(
  router: Router,
  endpoint: Endpoint,
  dollars: number,
  api: (typeof APIS)[number] = "chat",
  prices = PRICES,
) {
  router.configure([router.account("main", endpoint, api, prices)], { editor: `daily_budget_usd = ${dollars}` });
  return router.serve();
}

test.for(APIS)("100 racing requests to %s cannot overspend", async (api, { router, endpoint }) => {
  await serveBudget(router, endpoint, 10, api);
  endpoint.fallback = (request) => costing(limitOf(request) / 1_000)(request);
  const racing = Array.from({ length: 100 }, (_, index) => ask(router, { max_tokens: 1_000, stream: index % 2 === 0 }));
  const statuses = (await Promise.all(racing)).map(({ status }) => status);
  expect(statuses.sort()).toEqual([...Array(10).fill(200), ...Array(90).fill(402)]);
  expect(endpoint.turns.map(limitOf)).toEqual(Array(10).fill(1_000));
  expect(await spent(router)).toBeCloseTo(10, 6);
});

test("racing requests that cost less than was reserved all get their turn", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 10);
  endpoint.fallback = costing(0.01);
  const answers = await Promise.all(Array.from({ length: 100 }, () => ask(router, { max_tokens: 1_000 })));
  expect(answers.map(({ status }) => status)).toEqual(Array(100).fill(200));
  expect(await spent(router)).toBeCloseTo(1, 6);
});

test("a request gets 429 if those under way keep holding what it needs", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 1);
  const gate = new Gate();
  endpoint.script(
    reply({ text: ["First half", gate.wait], usage: { prompt_tokens: 5, completion_tokens: 10 } }),
    answer(),
  );
  const rest = await hear(await post(router, { max_tokens: 1_000, stream: true }), "First half");
  const waited = await ask(router, { max_tokens: 500 });
  expect([waited.status, waited.headers.get("retry-after")]).toEqual([429, expect.stringMatching(/^\d+$/)]);
  gate.open();
  await rest();
  expect((await ask(router, { max_tokens: 500 })).status).toBe(200);
});

test.for(["stop", "kill"] as const)("a spent budget is still spent after %s", async (end, { router, endpoint }) => {
  await serveBudget(router, endpoint, 2);
  endpoint.fallback = costing(1);
  for (const stream of [true, false]) expect((await ask(router, { max_tokens: 1_000, stream })).status).toBe(200);
  await router[end]();
  await router.serve();
  const { status, text } = await ask(router);
  expect([status, JSON.parse(text).error]).toMatchObject([
    402,
    { code: "insufficient_quota", message: expect.stringContaining("editor") },
  ]);
  expect(endpoint.turns).toHaveLength(2);
});

test.for(APIS)("a kill as a stream from %s ends loses nothing that was settled", async (api, { router, endpoint }) => {
  await serveBudget(router, endpoint, 1_000, api);
  endpoint.fallback = costing(0.25);
  const last = { chat: "[DONE]", responses: "response.completed", messages: "message_stop" }[api];
  await Promise.all(
    Array.from({ length: 20 }, async () => hear(await post(router, ...native(api, { stream: true })), last)),
  );
  await router.kill();
  expect(await attempts(router)).toMatchObject(Array(20).fill({ output_tokens: 250, cost_usd: 0.25 }));
});

test("a request under way at a kill counts at all that was reserved", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 3);
  endpoint.script(reply({ text: ["First half", new Gate().wait] }), answer());
  await hear(await post(router, { max_tokens: 2_000, stream: true }), "First half");
  await router.kill();
  await router.serve();
  expect(await spent(router)).toBeCloseTo(2, 6);
  await ask(router, { max_tokens: 2_000 });
  expect(endpoint.turns.map(limitOf)).toEqual([2_000, 1_000]);
});

test.for(APIS)(
  "the output limit in %s is lowered to what is left, down to 256 tokens",
  async (api, { router, endpoint }) => {
    await serveBudget(router, endpoint, 1, api);
    endpoint.script(costing(0.5), costing(0.25));
    expect((await ask(router, { max_tokens: 5_000 })).status).toBe(200);
    expect((await ask(router, ...native(api))).status).toBe(200);
    expect((await ask(router, { max_tokens: 5_000 })).status).toBe(402);
    expect([endpoint.turns.map(limitOf), endpoint.refused]).toEqual([[1_000, 500], []]);
  },
);

test("the limit is not lowered below the thinking that a request asks for", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 3, "messages");
  endpoint.script(answer());
  const thinking = (budget_tokens: number) =>
    ask(router, ...native("messages", { max_tokens: 20_000, thinking: { type: "enabled", budget_tokens } }));
  expect([(await thinking(10_000)).status, (await thinking(2_000)).status]).toEqual([402, 200]);
  expect([endpoint.turns.map(limitOf), endpoint.refused]).toEqual([[3_000], []]);
});

test("no way to write the limit gets a higher one through", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 1);
  endpoint.fallback = refuse(500, "It broke.");
  const limits = [
    '"max_tokens":9000,"max_tokens":300',
    '"max_tokens":300,"max_tok\\u0065ns":9000',
    '"max_tokens":300,"max_completion_tokens":9000',
    '"max_tokens":300,"max_completion_tokens":-1',
    ...["null", "0", "-1", '"9000"', "9e3", "1e30"].map((value) => `"max_tokens":${value}`),
  ];
  for (const limit of limits) await ask(router, native("chat")[0].replace("{", `{${limit},`));
  const sent = endpoint.turns.map(({ raw }) =>
    [...`${raw}`.matchAll(/"max_[\w\\]+":([^,}]+)/g)].map(([, value]) => Number(value)),
  );
  const isHeld = (values: number[] = []) => values.length > 0 && values.every((value) => value > 0 && value <= 1_000);
  expect(limits.filter((_, index) => !isHeld(sent[index]))).toEqual([]);
});

test("each of several choices counts toward the reserve", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 2);
  endpoint.script(answer());
  await ask(router, { n: 4, max_tokens: 1_000 });
  expect(endpoint.turns.map(limitOf)).toEqual([500]);
});

test("a limit in extra_body is lowered too", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 1, "chat", `${PRICES}\nextra_body = { max_tokens = 9000 }`);
  endpoint.script(answer());
  await ask(router, { max_tokens: 300 });
  expect(endpoint.turns.map(limitOf)).toEqual([1_000]);
});

test("under a budget, output that nothing limits is limited to 32,000 tokens", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 1_000);
  endpoint.script(answer());
  await ask(router);
  expect(endpoint.turns.map(limitOf)).toEqual([32_000]);
});

test("a request whose input may cost more than is left is not sent", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 10, "chat", "prices = { m = { input = 1000, output = 0 } }");
  endpoint.script(answer());
  expect((await ask(router, { messages: [user("x".repeat(10_001))] })).status).toBe(402);
  expect((await ask(router)).status).toBe(200);
  expect(endpoint.turns).toHaveLength(1);
});

test("an image is reserved for by itself, and input that the provider holds as the whole window", async ({
  router,
  endpoint,
}) => {
  const lines = "prices = { m = { input = 1000, output = 0 } }\ncontext_window = 50000";
  await serveBudget(router, endpoint, 10, "responses", lines);
  endpoint.fallback = answer();
  const image = { type: "image_url", image_url: { url: `data:image/png;base64,${"A".repeat(100_000)}` } };
  const showing = async (...content: object[]) => (await ask(router, { messages: [{ role: "user", content }] })).status;
  expect([await showing(image), await showing(image, image)]).toEqual([200, 402]);
  expect((await ask(router, ...native("responses", { previous_response_id: "resp_1" }))).status).toBe(402);
});

test("a daily budget is whole again after midnight in the computer's time zone", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 1);
  endpoint.fallback = costing(1);
  expect([(await ask(router)).status, (await ask(router)).status]).toEqual([200, 402]);
  await router.stop();
  // A zone that is as far behind UTC as makes its day end in a moment.
  router.env.TZ = `TEST+${new Date(Date.now() + 2_000).toISOString().slice(11, 19)}`;
  await router.serve();
  await until("the new day", async () => (await ask(router)).status === 200);
  expect([(await ask(router)).status, endpoint.turns.length]).toEqual([402, 2]);
});

test("a model without a price is refused under a budget, and served without one", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 5);
  endpoint.fallback = answer();
  expect(await ask(router, { model: "main:unpriced" })).toMatchObject({
    tried: [],
    text: expect.stringContaining("prices"),
  });
  router.configure([router.account("main", endpoint)]);
  const served = await ask(router, { model: "main:unpriced" });
  expect([served.status, JSON.parse(served.text).usage.cost]).toEqual([200, undefined]);
  expect(await attempts(router)).toMatchObject([{ output_tokens: 30, cost_usd: null }]);
});

test("a refused attempt costs nothing", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 1);
  endpoint.script(refuse(500, "It broke."), refuse(400, "Invalid value for 'temperature'."), answer());
  for (const status of [500, 400, 200]) expect((await ask(router, { max_tokens: 1_000 })).status).toBe(status);
  expect(endpoint.turns.map(limitOf)).toEqual([1_000, 1_000, 1_000]);
});

test("an account's spent budget hands over to the next account", async ({ router, endpoint, spare }) => {
  const main = router.account("main", endpoint, "chat", `${PRICES}\nmonthly_budget_usd = 1`);
  router.configure([main, router.account("spare", spare), ROUTE]);
  await router.serve();
  endpoint.script(costing(1));
  spare.script(answer());
  expect(await ask(router, { model: "coder" })).toMatchObject({ status: 200, tried: ["main"] });
  expect(await ask(router, { model: "coder" })).toMatchObject({ status: 200, tried: ["spare"] });
});

test("a budget that is set later counts what was spent before, and a raised one counts at once", async ({
  router,
  endpoint,
}) => {
  const main = router.account("main", endpoint, "chat", PRICES);
  router.configure([main]);
  await router.serve();
  endpoint.fallback = costing(1);
  await ask(router);
  router.configure([main], { editor: "monthly_budget_usd = 1" });
  expect((await ask(router)).status).toBe(402);
  router.configure([main], { editor: "monthly_budget_usd = 2" });
  expect((await ask(router)).status).toBe(200);
});

test.for(APIS)("what was heard from %s counts when the client leaves", async (api, { router, endpoint }) => {
  await serveBudget(router, endpoint, 5, api);
  endpoint.script(reply({ text: [`${"x".repeat(3_996)}Half`, new Gate().wait] }));
  const leaving = new AbortController();
  await hear(await post(router, { max_tokens: 2_000, stream: true }, { signal: leaving.signal }), "Half");
  leaving.abort();
  const settled = await until("the attempt's end", async () => (await attempts(router)).find((it) => it.output_tokens));
  // The few bytes that frame the text count too.
  expect(settled).toMatchObject({ outcome: "cancelled", cost_usd: expect.closeTo(1, 1) });
});

test("a stream is counted although its client asks for no usage", async ({ router, endpoint }) => {
  await serveBudget(router, endpoint, 5);
  endpoint.script((request) => (request.body.stream_options ? costing(2)(request) : reply({ text: "An alder." })));
  await ask(router, { stream: true });
  expect(await spent(router)).toBeCloseTo(2, 6);
});
