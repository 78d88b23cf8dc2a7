// `router.toml`: what it refuses, and changes to it while the router runs.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, Gate, say, until } from "../harness/index.ts";
import { answer, ask, hear, post, serveOne, test } from "./stage.ts";

const routeTo = (model: string) => `[routes]\ncoder = ["main:${model}"]`;

test("a change counts from the next request, also one in place and of the same length", async ({
  router,
  horon,
  endpoint,
}) => {
  router.configure([router.account("main", endpoint), routeTo("m0")]);
  await router.serve();
  endpoint.fallback = answer();
  const models = ["m1", "m2", "m3", "m4", "m5"];
  for (const model of models) {
    writeFileSync(router.configFile, horon.read(router.configFile).replace(/main:m\d/, `main:${model}`));
    await ask(router, { model: "coder" });
  }
  expect(endpoint.turns.map(({ body }) => body.model)).toEqual(models);
});

test.for([
  ["emptied", (file: string) => writeFileSync(file, "")],
  ["removed", (file: string) => rmSync(file)],
] as const)(
  "a file that an editor has %s in order to save it changes nothing",
  async ([, clear], { router, endpoint }) => {
    await serveOne(router, endpoint);
    endpoint.script(answer());
    clear(router.configFile);
    expect((await ask(router)).status).toBe(200);
    expect(await router.json("status")).toMatchObject({
      base_url: router.url,
      problems: [expect.stringContaining("empty")],
    });
  },
);

test.for([
  ["is not TOML", "[accounts", /line \d/],
  ["has a misspelt budget", "daily_budget = 5", /daily_budget/],
] as const)(
  "while the file %s, the last good one holds and status says why",
  async ([, editor, why], { router, endpoint }) => {
    const main = router.account("main", endpoint);
    router.configure([main, routeTo("good")]);
    await router.serve();
    endpoint.fallback = answer();
    router.configure([main, routeTo("broken")], { editor });
    await ask(router, { model: "coder" });
    expect((await router.cli(["status"])).stdout).toMatch(why);
    router.configure([main, routeTo("mended")]);
    await ask(router, { model: "coder" });
    expect((await router.cli(["status"])).stdout).not.toMatch(why);
    expect(endpoint.turns.map(({ body }) => body.model)).toEqual(["good", "mended"]);
  },
);

test("it does not start on a wrong config, and names what is wrong", async ({ router, endpoint }) => {
  const main = (lines: string) => router.account("main", endpoint, "chat", lines);
  for (const [named, table] of [
    ["log_contents", "log_contents = true"],
    ["montly_budget_usd", main("montly_budget_usd = 5")],
    ["budget of 0 or more", main("daily_budget_usd = -5")],
    ["line 7", main('daily_budget_usd = "5"')],
    ["ouput", main("prices = { m = { input = 1, output = 1, ouput = 2 } }")],
    ["local_model", '[accounts.main]\nlocal_model = "small"'],
    ["a:b", `[accounts."a:b"]\nbase_url = "${endpoint.url}"`],
    ["nobody", `${main("")}\n[routes]\ncoder = ["nobody:m"]`],
    ["coder", `${main("")}\n[routes]\ncoder = []`],
    ["script", "[clients.script]\ndaily_budget_usd = 1"],
    ["token_sha256", '[clients.script]\ntoken_sha256 = "short"'],
  ] as const) {
    router.configure([table]);
    await expect(router.serve(), table).rejects.toThrow(named);
  }
});

test.for([
  ["a byte order mark and CRLF", (text: string) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`)],
  ["UTF-16", (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le")],
] as const)("a file with %s is read, and can be edited", async ([, encode], { router, horon, endpoint }) => {
  router.configure([router.account("main", endpoint), routeTo("bäume")]);
  router.write(encode(horon.read(router.configFile)));
  await router.serve();
  endpoint.fallback = answer();
  await ask(router, { model: "coder" });
  const token = (await router.cli(["clients", "add", "script"])).stdout.trim();
  await ask(router, { model: "coder" }, { token });
  expect(endpoint.turns.map(({ body }) => body.model)).toEqual(["bäume", "bäume"]);
});

test("a new listen moves the router, and an open reply goes on", async ({ router, horon, endpoint }) => {
  await serveOne(router, endpoint);
  const gate = new Gate();
  endpoint.script(say("First half", gate.wait, " and the rest"));
  const rest = await hear(await post(router, { stream: true }), "First half");
  const listen = join(horon.runtime, "router.sock");
  router.configure([router.account("main", endpoint)], { listen });
  await until("the new address", () => readFileSync(join(router.folder, "running.json"), "utf8").includes(listen));
  expect((await router.cli(["status"])).stdout).toContain(listen);
  gate.open();
  expect(await rest()).toMatch(/ and the rest.*\[DONE\]/s);
});

test("a new listen that is taken leaves the router where it is, and status says why", async ({
  router,
  endpoint,
  spare,
}) => {
  await serveOne(router, endpoint);
  endpoint.script(answer());
  const listen = new URL(spare.url).host;
  router.configure([router.account("main", endpoint)], { listen });
  await until("the complaint", async () => (await router.cli(["status"])).stdout.includes(listen));
  expect((await ask(router)).status).toBe(200);
});
