// How a model's name chooses accounts.

import { expect } from "../harness/index.ts";
import { answer, ask, ROUTE, serveOne, test } from "./stage.ts";

test("ACCOUNT:MODEL reaches that model, and the answer says who gave it", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  endpoint.script(answer());
  const { status, account, headers } = await ask(router, { model: "main:bäume/llama3.1:8b" });
  expect([status, account, (await endpoint.turn(0)).body.model]).toEqual([200, "main", "bäume/llama3.1:8b"]);
  expect(decodeURIComponent(headers.get("x-horonrouter-model") ?? "")).toBe("bäume/llama3.1:8b");
  expect(headers.get("x-horonrouter-sent-to")).toMatch(/^main=127\.0\.0\.1(:\d+)?$/);
});

test("a route is found by its name, else by the longest beginning", async ({ router, endpoint }) => {
  const routes = `[routes]
    "claude-*" = ["main:*"]
    "claude-small-*" = ["main:small"]
    "claude-small-one" = ["main:exact"]
    usual = ["main"]`;
  router.configure([router.account("main", endpoint, "chat", 'default_model = "its-default"'), routes]);
  await router.serve();
  endpoint.fallback = answer();
  for (const model of ["claude-big", "claude-small-two", "claude-small-one", "usual", "main"])
    await ask(router, { model });
  expect(endpoint.turns.map(({ body }) => body.model)).toEqual([
    "claude-big",
    "small",
    "exact",
    "its-default",
    "its-default",
  ]);
});

test("an unknown model is refused by name, and sent nowhere", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  for (const model of ["codr", "nobody:m"]) {
    expect(await ask(router, { model })).toMatchObject({
      status: 404,
      tried: [],
      text: expect.stringContaining(model),
    });
  }
  expect(endpoint.turns).toEqual([]);
});

test("an account serves only the clients that it names", async ({ router, endpoint, spare }) => {
  router.env.SCRIPT_TOKEN = "the-token-of-the-script";
  const main = router.account("main", endpoint, "chat", 'clients = ["script"]');
  router.configure([main, router.account("spare", spare), ROUTE, '[clients.script]\ntoken_env = "SCRIPT_TOKEN"']);
  await router.serve();
  endpoint.fallback = answer();
  spare.fallback = answer();
  expect(await ask(router, { model: "coder" })).toMatchObject({ status: 200, tried: ["spare"] });
  expect(await ask(router, { model: "main:m" })).toMatchObject({ status: 403, tried: [] });
  const allowed = await ask(router, { model: "coder" }, { token: router.env.SCRIPT_TOKEN });
  expect(allowed).toMatchObject({ status: 200, tried: ["main"] });
});

test("an account without its key is passed over, and alone says which variable is missing", async ({
  router,
  endpoint,
  spare,
}) => {
  router.configure([router.account("main", endpoint), router.account("spare", spare), ROUTE]);
  router.env.MAIN_KEY = undefined;
  await router.serve();
  spare.script(answer());
  expect(await ask(router, { model: "coder" })).toMatchObject({ status: 200, tried: ["spare"] });
  expect(await ask(router)).toMatchObject({ tried: [], text: expect.stringContaining("MAIN_KEY") });
  expect(endpoint.turns).toEqual([]);
});
