// Horon's side of the router: finding it, what is kept from the model, and what is told of where requests went.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Editor } from "../harness/editor.ts";
import { filesBelow } from "../harness/files.ts";
import {
  type Conversation,
  call,
  describe,
  Endpoint,
  expect,
  Gate,
  type Installation,
  json,
  KEY,
  MODEL,
  play,
  reply,
  say,
} from "../harness/index.ts";
import { keyOf, type Router, TOKEN } from "../harness/router.ts";
import { complete, turn } from "../harness/turns.ts";
import { hostOf, PROFILE, SPARE_MODEL, test } from "./router-stage.ts";

const USAGE = { prompt_tokens: 1000, completion_tokens: 100 };
const NO_CREDIT = json({ error: { message: "Your credit balance is too low.", code: "insufficient_quota" } }, 402);

function tokenOf(router: Router): string {
  return JSON.parse(readFileSync(join(router.folder, "running.json"), "utf8")).token;
}

async function turnEntries({ client, id }: Conversation) {
  return (await client.call("egress.list", { session: id })).entries.filter(({ purpose }) => purpose === "turn");
}

function answerers({ events }: Conversation) {
  return events.all("assistant_message").map(({ answered_by }) => answered_by);
}

/** All that the daemon has written in the home. */
function written(horon: Installation, router: Router): string {
  const own = filesBelow(horon.home).filter((file) => !dirname(file).startsWith(router.folder));
  return own.map((file) => horon.read(file)).join("\n");
}

describe("finding it", () => {
  test("the preset alone reaches the router, and the reply and the ledger say who got the request", async ({
    horon,
    endpoint,
    stage: { router },
  }) => {
    await router.serve();
    endpoint.script(reply({ text: "Hello", usage: USAGE }));
    const session = await horon.session();
    expect((await complete(session)).usage.cost_usd).toBeCloseTo(0.0014, 8);
    expect(answerers(session)).toEqual([{ account: "main", model: MODEL }]);
    const to = { account: "main", host: hostOf(endpoint.url) };
    expect(await turnEntries(session)).toMatchObject([{ host: hostOf(router.url), router: true, sent_to: [to] }]);
    expect(written(horon, router)).not.toContain(tokenOf(router));

    await horon.killDaemon();
    const client = await horon.client();
    const { events } = await client.call("session.history", { session: session.id });
    expect(events).toContainEqual(expect.objectContaining({ answered_by: { account: "main", model: MODEL } }));
    const { hosts, entries } = await client.call("egress.list", { session: session.id });
    expect(hosts).toMatchObject([{ router: true, sent_to: [to] }]);

    const onward = `a router that sent it on to main (${to.host})`;
    const id = String(entries.find(({ purpose }) => purpose === "turn")?.id);
    expect((await horon.cli(["egress", "list", session.id])).stdout).toContain(onward);
    expect((await horon.cli(["egress", "show", session.id, id])).stdout).toContain(onward);
  });

  test("a turn goes on across a restart of the router at another address", async ({
    horon,
    endpoint,
    stage: { router, configure },
  }) => {
    await router.serve();
    const before = tokenOf(router);
    endpoint.script(call("write", { path: "a.txt", content: "a" }), say("Done"));
    const session = await horon.session({ mode: "ask" });
    await session.prompt("go");
    const { approval } = await session.events.next("approval_requested");
    await router.kill();
    await session.client.call("approval.answer", { session: session.id, approval: approval.id, decision: "allow" });
    expect((await session.events.next("retrying")).reason).toBe("The router is not running.");
    configure([], { listen: join(horon.runtime, "router.sock") });
    await router.serve();
    expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed" });
    expect(tokenOf(router)).not.toBe(before);
    const origins = new Set(written(horon, router).match(/(?<="origin":")[^"]*/g));
    expect([...origins]).toEqual(["coder at horonrouter.localhost/v1"]);
  });

  test("without a running router nothing is sent, and all say how to start one", async ({ horon, stage }) => {
    const advice = "The router is not running. Start it with `horonrouter serve`";
    const session = await horon.session();
    const runs = async () =>
      (await session.client.call("provider.presets", {})).presets.find(({ router }) => router)?.running;
    expect((await turn(session)).error).toMatchObject({
      code: "unreachable",
      message: expect.stringContaining(advice),
    });
    expect((await session.client.call("egress.list", { session: session.id })).entries).toEqual([]);
    for (const command of [["doctor"], ["auth", "status"], ["models"]]) {
      const { stdout, stderr } = await horon.cli(command);
      expect(stdout + stderr).toContain(advice);
    }
    expect([await runs(), horon.exists(stage.router.folder)]).toEqual([false, false]);

    await stage.router.serve();
    expect(await runs()).toBe(true);
    const { stdout } = await horon.cli(["doctor"]);
    expect(stdout).toContain("coder through the router");
    expect(stdout).toContain("horonrouter: the running router's token");
    expect((await horon.cli(["auth", "set", "horonrouter"], { input: KEY })).stderr).toContain("accounts add");
  });

  test("a profile that finds the router takes no key of its own", async ({ horon }) => {
    horon.write(horon.configFile, `${PROFILE}api_key_env = "SCRIPTED_KEY"`);
    expect((await (await horon.client()).call("config.get", {})).error).toContain("also set base_url");
  });

  test("an address of the profile's own never gets the token that is found", async ({ horon, endpoint, stage }) => {
    await stage.router.serve();
    const flags = ["--provider-profile", "horonrouter", "--base-url", endpoint.url];
    expect((await horon.cli(["run", ...flags, "go"])).stderr).toContain("has no key");

    endpoint.key = KEY;
    const own = `preset = "horonrouter"\nbase_url = "${endpoint.url}"\napi_key_env = "SCRIPTED_KEY"`;
    horon.write(horon.configFile, PROFILE + own);
    endpoint.script(say("Hello"));
    const session = await horon.session();
    await complete(session);
    const sent = [...endpoint.turns, ...endpoint.side, ...endpoint.other];
    expect(new Set(sent.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${KEY}`]));
    expect(endpoint.turns[0]?.headers).toMatchObject({
      "x-horonrouter-conversation": createHash("sha256").update(session.id).digest("hex").slice(0, 32),
      "x-horonrouter-reasoning": "on",
    });
  });
});

describe("models and cost", () => {
  test("an account's model is the router's, although a profile has the account's name", async ({
    horon,
    endpoint,
    stage: { router, spare },
  }) => {
    await router.serve();
    const namesake = `[providers.spare]\nbase_url = "${endpoint.url}"`;
    horon.write(horon.configFile, `[provider]\ndefault_provider = "horonrouter"\n${PROFILE}${namesake}`);
    spare.fallback = say("From the spare");
    const model = `spare:${SPARE_MODEL}`;
    for (const flags of [
      ["--provider-profile", "horonrouter", "--model", model],
      ["--model", `horonrouter:${model}`],
    ]) {
      expect((await horon.cli(["run", ...flags, "go"])).stdout).toBe("From the spare\n");
    }
    const session = await horon.session();
    await session.client.call("session.update", { session: session.id, settings: { profile: "horonrouter", model } });
    await complete(session);
    await complete(session);
    await session.client.call("provider.test", { profile: "horonrouter", model });
    expect(spare.turns.map(({ body }) => body.model)).toEqual(Array(5).fill(SPARE_MODEL));
    expect(endpoint.turns).toEqual([]);
  });

  test("an editor's session takes an account's model from the config", async ({ horon, stage: { router, spare } }) => {
    await router.serve();
    horon.write(horon.configFile, `[providers.horonrouter]\ndefault_model = "spare:${SPARE_MODEL}"`);
    spare.script(say("From the spare"));
    const editor = await Editor.start(horon);
    const { sessionId } = await editor.agent.request("session/new", { cwd: horon.project, mcpServers: [] });
    await editor.prompt(sessionId, "go");
    expect(editor.text()).toBe("From the spare");
  });

  test("a price that the router does not know is unknown, whatever the route is called", async ({
    horon,
    stage: { router, spare },
  }) => {
    await router.serve();
    const session = await horon.session({ model: "gpt-5" });
    const { models } = await session.client.call("provider.models", {});
    const prices = Object.fromEntries(models.map(({ id, price }) => [id, price]));
    expect(prices).toMatchObject({ "gpt-5": null, [`main:${MODEL}`]: { input: 1, output: 4 } });
    spare.script(reply({ text: "Hello", usage: USAGE }));
    expect((await complete(session)).usage.cost_usd).toBeNull();
  });

  test("a limit on cost stops a turn that has moved to an account without a price", async ({
    horon,
    endpoint,
    stage: { router, spare },
  }) => {
    await router.serve();
    endpoint.script(NO_CREDIT);
    spare.script(call("glob", { pattern: "*" }));
    const { error } = await turn(await horon.session(), "go", { options: { max_cost: 5 } });
    expect(error).toMatchObject({ code: "cost_limit", message: expect.stringContaining("named no cost") });
    expect(spare.turns).toHaveLength(1);
  });
});

describe("where requests went", () => {
  test("a failover shows in the replies, the ledger and the command line", async ({
    horon,
    endpoint,
    stage: { router, spare },
  }) => {
    await router.serve();
    endpoint.script(call("glob", { pattern: "*" }), NO_CREDIT);
    spare.script(reply({ text: "Done", usage: USAGE }));
    const session = await horon.session();
    await complete(session);
    expect(answerers(session).map((by) => by?.account)).toEqual(["main", "spare"]);
    expect(session.events.all("assistant_message")[1]?.usage.cost_usd).toBeNull();
    const accounts = (await turnEntries(session)).map(({ sent_to }) => sent_to?.map(({ account }) => account));
    expect(accounts).toEqual([["main"], ["main", "spare"]]);
    const { stderr } = await horon.cli(["observe", session.id, "--until-idle"]);
    expect(stderr).toMatch(new RegExp(`· turn: .*, answered by main \\(${MODEL}\\), then spare \\(${SPARE_MODEL}\\)`));
  });

  test("a request that got no answer may have gone on", async ({ horon, endpoint, stage: { router } }) => {
    await router.serve();
    const gate = new Gate();
    endpoint.script(() => gate.wait().then(() => say("Too late")));
    const session = await horon.session();
    await session.prompt("go");
    await endpoint.turn(0);
    await session.client.call("session.cancel", { session: session.id });
    await session.events.next("turn_ended");
    gate.open();
    expect(await turnEntries(session)).toMatchObject([{ router: true, sent_to: null }]);
    expect((await horon.cli(["egress", "list", session.id])).stdout).toContain("a router that may have sent it on");
  });

  test("a reply that is stopped keeps its account", async ({ horon, endpoint, stage: { router } }) => {
    await router.serve();
    endpoint.script(say("The start", new Gate().wait));
    const session = await horon.session();
    await session.prompt("go");
    await session.events.next("text_delta");
    await session.client.call("session.cancel", { session: session.id });
    await session.events.next("turn_ended");
    expect(answerers(session)).toEqual([{ account: "main", model: MODEL }]);
  });

  test("a refused key is the account's, and is tried once", async ({ horon, endpoint, stage: { router } }) => {
    await router.serve();
    endpoint.key = "another-key-entirely";
    const session = await horon.session({ model: `main:${MODEL}` });
    const { error } = await turn(session);
    expect(error?.code).toBe("auth");
    expect(error?.message).toMatch(
      /answered 401: .*Incorrect API key.* not Horon's\..*`horonrouter accounts add main`/,
    );
    expect(await turnEntries(session)).toMatchObject([{ sent_to: [{ account: "main" }] }]);
  });

  test("of several accounts, the advice names the one whose error it is", async ({ horon, endpoint, stage }) => {
    await stage.router.serve();
    endpoint.key = "another-key-entirely";
    stage.spare.script(NO_CREDIT);
    const { error } = await turn(await horon.session());
    expect(error?.message).toMatch(/on to main \(.*\), then spare \(.*`horonrouter accounts add main`/);
  });

  test("an account without its key is not waited for", async ({ horon, stage: { router } }) => {
    router.env.MAIN_KEY = undefined;
    await router.serve();
    const session = await horon.session({ model: `main:${MODEL}` });
    expect((await turn(session)).error).toMatchObject({ code: "auth", message: expect.stringContaining("MAIN_KEY") });
    expect(await turnEntries(session)).toHaveLength(1);
  });

  test("spent credit and a spent budget each get their own advice", async ({ horon, endpoint, stage }) => {
    await stage.router.serve();
    endpoint.script(NO_CREDIT);
    const session = await horon.session({ model: `main:${MODEL}` });
    const quota = (words: string) => ({ code: "quota", message: expect.stringContaining(words) });
    expect((await turn(session)).error).toEqual(quota("Add credit to the router's account"));
    stage.configure(["[clients.horon]\ndaily_budget_usd = 0.000001"]);
    expect((await turn(session)).error).toEqual(quota("`horonrouter usage` shows"));
    expect((await turnEntries(session)).at(-1)).toMatchObject({ router: true, sent_to: [] });
  });

  test("a profile without the preset learns from the answers that it leads to a router", async ({
    horon,
    endpoint,
    stage: { router },
  }) => {
    horon.env.OWN_TOKEN = TOKEN;
    const own = `base_url = "${await router.serve()}"\napi_key_env = "OWN_TOKEN"\ndefault_model = "coder"`;
    horon.write(horon.configFile, `[providers.own]\n${own}`);
    endpoint.script(say("Hello"));
    const session = await horon.session();
    await complete(session);
    expect(answerers(session)).toEqual([{ account: "main", model: MODEL }]);
    expect(await turnEntries(session)).toMatchObject([{ router: true, sent_to: [{ account: "main" }] }]);
  });

  test("an endpoint's headers are plain text without its key, and a web page's are not believed", async ({
    horon,
    endpoint,
  }) => {
    const headers = {
      "x-horonrouter-account": `a ${KEY}`,
      "x-horonrouter-model": "%1B%5B2Jm%0A%FF",
      "x-horonrouter-sent-to": `bare, ,b=${KEY}`,
    };
    const page = await Endpoint.start();
    page.pages.set("/page", json({}, 200, headers));
    endpoint.script(call("fetch_url", { url: `${page.origin}/page` }), { ...say("Hello"), headers });
    const session = await horon.session({ mode: "full" });
    await complete(session).finally(() => page.close());
    expect(answerers(session)).toEqual([null, { account: "a [redacted]", model: "[2Jm \ufffd" }]);
    const { entries } = await session.client.call("egress.list", { session: session.id });
    expect(entries.find(({ purpose }) => purpose === "fetch")).toMatchObject({ router: false, sent_to: null });
    expect((await turnEntries(session))[1]?.sent_to).toEqual([
      { account: "bare", host: "an unnamed host" },
      { account: "b", host: "[redacted]" },
    ]);
    expect(Object.keys(endpoint.turns[0]?.headers ?? {}).filter((name) => name.includes("router"))).toEqual([]);
  });
});

describe("what the model cannot have", () => {
  test("neither tools nor commands reach the router's files", async ({ horon, endpoint, stage: { router } }) => {
    await router.serve();
    const running = join(router.folder, "running.json");
    const config = horon.read(router.configFile);
    const results = await play({ horon, endpoint }, [
      ["read", { path: running }],
      ["grep", { pattern: "token", path: router.folder }],
      ["write", { path: router.configFile, content: "" }],
      `cat ${running}`,
      `echo '# more' >> ${router.configFile}`,
    ]);
    expect(results.join("\n")).not.toContain("base_url");
    expect(horon.read(router.configFile)).toBe(config);
  });

  test("with full access the token is masked, and the router's variables are withheld even from a broken file", async ({
    horon,
    endpoint,
    stage: { router, configure },
  }) => {
    configure([`[accounts.odd]\nbase_url = "${endpoint.url}"\n"api_key_env"='PLAIN_NAME'`]);
    await router.serve();
    router.write(`${horon.read(router.configFile)}\n[broken`);
    Object.assign(horon.env, router.env, { PLAIN_NAME: "wordsalone-and-more-words", KEPT: "kept" });
    horon.write("notes.txt", `${tokenOf(router)} ${keyOf("main")} ${horon.env.PLAIN_NAME}\n`);
    const [variables, notes] = await play(
      { horon, endpoint },
      ['echo "<$MAIN_KEY$EDITOR_TOKEN$PLAIN_NAME$KEPT>"', "cat notes.txt"],
      ["--mode", "full"],
    );
    expect(variables).toContain("<kept>");
    expect(notes).toMatch(/\[secret:provider-key#\w+\] \[secret:MAIN_KEY#\w+\] \[secret:PLAIN_NAME#\w+\]/);
  });
});
