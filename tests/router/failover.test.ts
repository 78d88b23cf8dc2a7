// When a route's next account is tried, and how a failed one rests.

import { APIError } from "openai";
import { APIS, cutOff, delta, expect, Gate, json, refuse, reply, sse, until } from "../harness/index.ts";
import type { Router } from "../harness/router.ts";
import {
  answer,
  ask,
  complete,
  hear,
  native,
  openai,
  overloadedStream,
  post,
  ROUTE,
  serveBoth,
  test,
  user,
} from "./stage.ts";

const SPENT = json({ error: { message: "You exceeded your current quota.", code: "insufficient_quota" } }, 429);
let conversations = 0;

/** Begins a new conversation, which no account holds yet. */
function begin(router: Router, model = "coder") {
  return ask(router, { model, messages: [user(`Question ${++conversations}`)] });
}

test.for([
  ["is out of credit", SPENT],
  ["says with a 400 that it is out of credit", refuse(400, "Your credit balance is too low.")],
  ["refuses its key", refuse(401, "Incorrect API key provided.")],
  ["is rate-limited", refuse(429, "Rate limit reached.", { "retry-after": "120" })],
  ["is overloaded", refuse(529, "Overloaded", { "retry-after": "120" })],
  ["fails", refuse(500, "It broke.", { "retry-after": "120" })],
] as const)("an account that %s is passed over, and rests", async ([, failure], { router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.fallback = failure;
  spare.fallback = answer();
  const first = await begin(router);
  expect(first).toMatchObject({ status: 200, account: "spare", tried: ["main", "spare"] });
  expect(first.headers.get("x-horonrouter-model")).toBe("other");
  expect(await begin(router)).toMatchObject({ status: 200, tried: ["spare"] });
  expect((await router.cli(["status"])).stdout).toMatch(/main.* rests /);
});

test("an account that drops the connection is passed over", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.fallback = { parts: [], cut: true };
  spare.fallback = answer();
  expect(await begin(router)).toMatchObject({ status: 200, account: "spare" });
  expect((await begin(router, "main:m")).status).toBe(502);
});

test("an account that lacks the model is passed over", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.script(json({ error: { message: "The model `m` does not exist.", code: "model_not_found" } }, 404));
  spare.script(answer());
  expect(await begin(router)).toMatchObject({ status: 200, tried: ["main", "spare"] });
});

test.for([
  "Invalid value for 'temperature': must be at most 2.",
  "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
])("a refusal of the request itself goes to the client: %s", async (words, { router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.script(refuse(400, words), answer());
  expect(await begin(router)).toMatchObject({ status: 400, tried: ["main"], text: expect.stringContaining(words) });
  expect(await begin(router)).toMatchObject({ status: 200, tried: ["main"] });
  expect(spare.turns).toEqual([]);
});

test("a rate limit rests one model, and spent credit the whole account", async ({ router, endpoint, spare }) => {
  const routes = `${ROUTE}\nsmall = ["main:small", "spare:other"]\ntiny = ["main:tiny", "spare:other"]`;
  router.configure([router.account("main", endpoint), router.account("spare", spare), routes]);
  await router.serve();
  endpoint.script(refuse(429, "Rate limit reached.", { "retry-after": "120" }), answer(), SPENT);
  spare.fallback = answer();
  const tried = [];
  for (const model of ["coder", "small", "small", "tiny"]) tried.push((await begin(router, model)).tried);
  expect(tried).toEqual([["main", "spare"], ["main"], ["main", "spare"], ["spare"]]);
});

test("an account is used again once the time that it named is over", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.script(refuse(429, "Rate limit reached.", { "retry-after": "1" }), answer());
  spare.fallback = answer();
  expect((await begin(router)).account).toBe("spare");
  await until("the end of the rest", async () => (await begin(router)).account === "main");
  expect(endpoint.turns).toHaveLength(2);
});

test("a resting account is tried last", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.script(SPENT, answer());
  spare.script(answer(), refuse(500, "It broke."));
  await begin(router);
  expect(await begin(router)).toMatchObject({ status: 200, account: "main", tried: ["spare", "main"] });
});

test("if all fail, the client gets the first error that may pass", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.script(SPENT);
  spare.script(refuse(429, "Slow down, rate limit.", { "retry-after": "7" }));
  const failed = await begin(router);
  expect(failed).toMatchObject({ status: 429, tried: ["main", "spare"], text: expect.stringContaining("Slow down") });
  expect(failed.headers.get("retry-after")).toBe("7");
});

test("if no error may pass, the client gets the first", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.script(refuse(402, "Insufficient credits."));
  spare.script(refuse(401, "Incorrect API key provided."));
  expect(await begin(router)).toMatchObject({ status: 402, text: expect.stringContaining("Insufficient credits.") });
});

test.for(APIS)("an error at the start of a stream in %s fails over", async (api, { router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare, api);
  endpoint.script(overloadedStream(api));
  spare.script(answer());
  const passed = await ask(router, ...native(api, { model: "coder", stream: true }));
  expect(passed).toMatchObject({ status: 200, tried: ["main", "spare"], text: expect.stringContaining("An alder.") });
  expect(passed.text).not.toMatch(/overloaded|resp_1|msg_1/);
});

test.for(["responses", "messages"] as const)(
  "so does one that is translated from %s",
  async (api, { router, endpoint, spare }) => {
    await serveBoth(router, endpoint, spare, api, "chat");
    endpoint.fallback = overloadedStream(api);
    spare.script(answer());
    expect((await complete(openai(router), { model: "coder", stream: true })).message.content).toBe("An alder.");
    await expect(complete(openai(router), { stream: true })).rejects.toThrow("The service is overloaded.");
  },
);

test.for(APIS)(
  "a stream from %s that breaks off ends with an error, and does not fail over",
  async (api, { router, endpoint, spare }) => {
    await serveBoth(router, endpoint, spare, api);
    for (const [body, sending] of [native("chat", { model: "coder", stream: true }), native(api, { stream: true })]) {
      const gate = new Gate();
      endpoint.script(reply({ text: ["First half", gate.wait], cut: true }));
      const rest = await hear(await post(router, body, sending), "First half");
      gate.open();
      expect((await rest()).split("First half")[1]).toMatch(/^data: .*"error"/m);
    }
    expect(spare.turns).toEqual([]);
  },
);

test.for(APIS)(
  "the official client throws when a stream from %s breaks off",
  async (api, { router, endpoint, spare }) => {
    await serveBoth(router, endpoint, spare, api);
    endpoint.script(cutOff("First half"));
    await expect(complete(openai(router), { stream: true })).rejects.toBeInstanceOf(APIError);
  },
);

test("a stream that breaks off after the first of its choices ends with an error", async ({
  router,
  endpoint,
  spare,
}) => {
  await serveBoth(router, endpoint, spare);
  const gate = new Gate();
  const second = sse({ choices: [{ index: 1, delta: { content: "A bir" }, finish_reason: null }] });
  endpoint.script({ parts: [delta({ content: "An alder." }, "stop"), second, gate.wait], cut: true });
  const rest = await hear(await post(router, { n: 2, stream: true }), "A bir");
  gate.open();
  expect((await rest()).split("A bir")[1]).toMatch(/^data: .*"error"/m);
});

test.for(["responses", "messages"] as const)(
  "a reply from %s that breaks off fails over if the client has seen none of it",
  async (api, { router, endpoint, spare }) => {
    await serveBoth(router, endpoint, spare, api);
    endpoint.script(cutOff("First half"));
    spare.script(answer());
    expect((await complete(openai(router), { model: "coder" })).message.content).toBe("An alder.");
  },
);
