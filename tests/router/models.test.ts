// The list of models.

import { expect, json, refuse } from "../harness/index.ts";
import { anthropic, openai, ROUTE, serveBoth, test } from "./stage.ts";

test("both official clients list the routes and each account's models", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare, "chat", "messages");
  endpoint.pages.set("/v1/models", json({ data: [{ id: "m" }, { id: "llama3.1:8b" }] }));
  spare.pages.set("/v1/models", json({ data: [{ id: "other", type: "model" }], has_more: false }));
  for (const { data } of [await openai(router).models.list(), await anthropic(router).models.list()]) {
    expect(data.map(({ id }) => id).sort()).toEqual(["coder", "main:llama3.1:8b", "main:m", "spare:other"]);
  }
});

test("a model has its window and prices where they are known", async ({ router, endpoint }) => {
  const data = [{ id: "m", context_length: 64_000 }, { id: "unknown" }];
  endpoint.pages.set("/v1/models", json({ data }));
  router.configure([router.account("main", endpoint, "chat", "prices = { m = { input = 2, output = 8 } }")]);
  await router.serve();
  const listed = Object.fromEntries((await openai(router).models.list()).data.map((model) => [model.id, model]));
  const { context_length, pricing } = listed["main:m"] as { context_length?: number; pricing?: Record<string, string> };
  expect(context_length).toBe(64_000);
  expect([Number(pricing?.prompt), Number(pricing?.completion)]).toEqual([2e-6, 8e-6]);
  expect(listed["main:unknown"]).toBeDefined();
  expect(JSON.stringify(listed["main:unknown"])).not.toMatch(/"context_length":\d|"pricing":\{/);
});

test("an account that gives no list does not hide the others", async ({ router, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  endpoint.pages.set("/v1/models", refuse(500, "It broke."));
  const { data } = await openai(router).models.list();
  expect(data.map(({ id }) => id)).toEqual(expect.arrayContaining(["coder", "spare:scripted"]));
});

test("a client is not shown the models of an account that does not serve it", async ({ router, endpoint, spare }) => {
  const closed = router.account("spare", spare, "chat", 'clients = ["horon"]');
  router.configure([router.account("main", endpoint), closed, ROUTE]);
  await router.serve();
  const ids = (await openai(router).models.list()).data.map(({ id }) => id);
  expect(ids).toContain("main:scripted");
  expect(ids.filter((id) => id.startsWith("spare:"))).toEqual([]);
});
