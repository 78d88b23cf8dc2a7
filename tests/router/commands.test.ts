// The command line.

import { filesHolding } from "../harness/files.ts";
import { expect, Gate, refuse, say, until } from "../harness/index.ts";
import { keyOf } from "../harness/router.ts";
import { answer, ask, attempts, hear, post, serveBoth, serveOne, test } from "./stage.ts";

const PRICES = "prices = { m = { input = 1000, output = 1000 } }";

test("status says where it listens, and exits with 1 if none runs", async ({ router }) => {
  expect((await router.cli(["status"])).code).toBe(1);
  expect(await router.serve()).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/v1$/);
  expect(await router.cli(["status"])).toMatchObject({ code: 0, stdout: expect.stringContaining(router.url) });
  expect(JSON.stringify(await router.json("status"))).toContain(router.url);
  await router.kill();
  expect((await router.cli(["status"])).code).toBe(1);
});

test("a second router in the same home is refused, and the first goes on", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  endpoint.script(answer());
  const second = await router.cli(["serve"]);
  expect([second.code === 0, second.stderr]).toEqual([false, expect.stringMatching(/already/)]);
  expect([(await ask(router)).status, (await router.cli(["status"])).code]).toEqual([200, 0]);
});

test("stop lets an open reply finish", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  const gate = new Gate();
  endpoint.script(say("First half", gate.wait, " and the rest"));
  const rest = await hear(await post(router, { stream: true }), "First half");
  const stopping = router.cli(["stop"]);
  await until("the router to take no more requests", () =>
    fetch(router.url).then(
      () => false,
      () => true,
    ),
  );
  gate.open();
  expect(await rest()).toMatch(/ and the rest.*\[DONE\]/s);
  expect([(await stopping).code, (await router.server.finished).code]).toEqual([0, 0]);
});

test("clients add prints a token once and keeps only its hash, and remove revokes it at once", async ({
  router,
  horon,
  endpoint,
}) => {
  await serveOne(router, endpoint, "chat", PRICES);
  endpoint.fallback = answer();
  const added = await router.cli(["clients", "add", "script", "--daily-budget-usd", "5", "--monthly-budget-usd", "50"]);
  const token = added.stdout.trim();
  expect([added.code, token]).toEqual([0, expect.stringMatching(/^\S{32,}$/)]);
  expect((await ask(router, {}, { token })).status).toBe(200);
  expect(filesHolding(horon.root, token)).toEqual([]);
  expect(horon.read(router.configFile)).toMatch(/daily_budget_usd = 5\b.*monthly_budget_usd = 50\b/s);
  expect((await router.cli(["clients", "list"])).stdout).toMatch(/script.*0\.15/);
  expect((await router.cli(["clients", "remove", "script"])).code).toBe(0);
  expect([(await ask(router, {}, { token })).status, (await ask(router)).status]).toEqual([401, 200]);
});

test("clients add --token-env names a variable, and makes no token", async ({ router, endpoint }) => {
  router.env.SCRIPT_TOKEN = "the-token-of-the-script";
  await serveOne(router, endpoint);
  endpoint.script(answer());
  expect((await router.cli(["clients", "add", "script", "--token-env", "SCRIPT_TOKEN"])).code).toBe(0);
  await ask(router, {}, { token: router.env.SCRIPT_TOKEN });
  expect(await attempts(router)).toMatchObject([{ client: "script" }]);
});

test("accounts add makes an account that serves at once, and keeps the file's comments", async ({
  router,
  horon,
  endpoint,
}) => {
  router.configure([], { top: "# My own words." });
  router.env.WORK_KEY = endpoint.key = keyOf("work");
  await router.serve();
  endpoint.script(answer());
  const flags = ["--base-url", endpoint.url, "--api", "messages", "--key-env", "WORK_KEY"];
  expect((await router.cli(["accounts", "add", "work.eu", ...flags])).code).toBe(0);
  expect([(await ask(router, { model: "work.eu:m" })).status, endpoint.turns[0]?.api]).toEqual([200, "messages"]);
  expect((await router.cli(["accounts", "list"])).stdout).toMatch(/work\.eu.*messages/);
  expect(await router.json("accounts", "list")).toMatchObject([{ name: "work.eu", api: "messages" }]);
  expect(horon.read(router.configFile)).toContain("# My own words.");
});

test("accounts remove takes the account out of its routes", async ({ router, horon, endpoint, spare }) => {
  await serveBoth(router, endpoint, spare);
  spare.script(answer());
  expect((await router.cli(["accounts", "remove", "main"])).code).toBe(0);
  expect(await ask(router, { model: "coder" })).toMatchObject({ status: 200, tried: ["spare"] });
  expect((await router.cli(["accounts", "remove", "spare"])).code).toBe(0);
  expect((await ask(router, { model: "coder" })).status).toBe(404);
  expect(horon.read(router.configFile)).not.toMatch(/main|spare/);
});

test("a command with bad input names it, and changes nothing", async ({ router, horon, endpoint }) => {
  const before = horon.read(router.configFile);
  const local = ["--base-url", endpoint.url, "--no-key"];
  for (const [named, ...args] of [
    ["a:b", "accounts", "add", "a:b", ...local],
    ["soap", "accounts", "add", "work", "--api", "soap", ...local],
    ["nonesuch", "accounts", "add", "work", "--preset", "nonesuch", ...local],
    ["base_url", "accounts", "add", "work", "--base-url", "not a url", "--no-key"],
    ["nobody", "accounts", "add", "work", "--profile", "nobody"],
    ["nobody", "accounts", "remove", "nobody"],
    ["a b", "clients", "add", "a b"],
    ["budget", "clients", "add", "script", "--daily-budget-usd=-1"],
    ["budget", "clients", "add", "script", "--daily-budget-usd", "NaN"],
    ["nobody", "clients", "remove", "nobody"],
  ]) {
    const { code, stderr } = await router.cli(args);
    expect([args, code === 0, stderr]).toEqual([args, false, expect.stringContaining(named ?? "")]);
  }
  expect(horon.read(router.configFile)).toBe(before);
});

test("commands that run at once lose none of each other's changes", async ({ router }) => {
  const names = ["a", "b", "c", "d", "e", "f"];
  await Promise.all(names.map((name) => router.cli(["clients", "add", name])));
  const listed: { name: string }[] = await router.json("clients", "list");
  expect(listed.map(({ name }) => name)).toEqual(expect.arrayContaining(names));
});

test("usage sums by client, account and model, and lists each attempt, also while none runs", async ({
  router,
  endpoint,
}) => {
  expect(await attempts(router)).toEqual([]);
  await serveOne(router, endpoint, "chat", PRICES);
  endpoint.script(answer(), answer(), refuse(500, "It broke."));
  for (const stream of [true, false, false]) await ask(router, { stream });
  await router.stop();
  const who = { client: "editor", account: "main", model: "m" };
  const one = { ...who, input_tokens: 120, output_tokens: 30, cost_usd: 0.15 };
  expect(await attempts(router)).toMatchObject([one, one, { ...who, output_tokens: 0, cost_usd: 0 }]);
  expect(await router.json("usage", "--days", "1")).toMatchObject([
    { ...who, input_tokens: 240, output_tokens: 60, cost_usd: 0.3 },
  ]);
  expect((await router.cli(["usage"])).stdout).toMatch(/editor +main +m .*240.*60.*0\.30/);
});

test("--config names another file", async ({ router, horon, endpoint }) => {
  const file = horon.write("other.toml", `listen = "127.0.0.1:0"\n${router.account("main", endpoint)}`);
  const token = (await router.cli(["clients", "add", "script", "--config", "other.toml"])).stdout.trim();
  await router.serve("--config", file);
  endpoint.script(answer());
  expect([(await ask(router, {}, { token })).status, (await ask(router)).status]).toEqual([200, 401]);
});
