// From an empty home to a first answer, and each way in which that can go wrong.

import { rmSync } from "node:fs";
import { join } from "node:path";
import {
  AppWindow,
  call,
  expect,
  type Installation,
  json,
  KEY,
  MODEL,
  type Recorded,
  refuse,
  say,
  seriousFindings,
  startKeyring,
  test,
} from "../harness/index.ts";
import { alert, button, inspect } from "./steps.ts";

const model = (text: string) => ({ css: "[role=option]", text });
const callItsTool = (request: Recorded) => {
  const { api, body, responsesBody, messagesBody } = request;
  const tool =
    api === "chat" ? body.tools?.[0]?.function : (api === "messages" ? messagesBody : responsesBody).tools?.[0];
  return call(tool?.name ?? "", {});
};

async function openEmpty(horon: Installation): Promise<AppWindow> {
  rmSync(horon.home, { recursive: true });
  const app = await AppWindow.open(horon);
  await app.find(button("Custom URL"));
  return app;
}

async function fill(app: AppWindow, name: string, text: string): Promise<void> {
  await app.click(`input[name=${name}]`);
  await app.keys("Control+a");
  await app.type(null, text);
  expect(await app.text(`input[name=${name}]`)).toBe(text);
}

test("an empty home leads to a first answer, past a wrong key", async ({ horon, endpoint }) => {
  endpoint.key = KEY;
  endpoint.script(callItsTool, say("Hello from the model."));
  horon.env.SCRIPTED_KEY = undefined;
  await startKeyring(horon);
  const app = await openEmpty(horon);
  expect(await seriousFindings(app)).toEqual([]);

  await app.click(button("Custom URL"));
  await fill(app, "url", `${endpoint.url}/chat/completions`);
  await fill(app, "key", "not-the-key-123456");
  await app.keys("Enter");
  await app.find(alert("The key is missing or was refused"));
  expect(await app.text(".failure p")).toMatch(/Incorrect API key provided\. Check the key, and that it belongs/);
  expect(await seriousFindings(app)).toEqual([]);

  await app.type(null, ` ${KEY} `);
  await app.keys("Enter");
  await app.find(model(MODEL));
  expect(await seriousFindings(app)).toEqual([]);
  await app.keys("Enter");
  await app.find({ text: `${MODEL} passed the test` });
  expect(await seriousFindings(app)).toEqual([]);

  await app.type(null, horon.project);
  await app.keys("Enter");
  await app.type("textarea", "Hello");
  await app.keys("Enter");
  await app.find({ text: "Hello from the model." });

  expect(endpoint.turns.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${KEY}`, `Bearer ${KEY}`]);
  const client = await horon.client();
  expect((await client.call("session.list", {})).sessions).toMatchObject([{ cwd: horon.project }]);
  expect(await client.call("config.get", {})).toMatchObject({
    default_provider: "custom",
    profiles: [{ name: "custom", base_url: endpoint.url, default_model: MODEL }],
  });
  const search = await horon.spawn("grep", ["-rlF", KEY, horon.user]).finished;
  expect(search).toMatchObject({ code: 1, stdout: "" });
  const ledger = await client.call("egress.list", {});
  expect(ledger.hosts.map(({ host }) => host)).toEqual([new URL(endpoint.url).host]);
});

test("another agent's set-up is previewed and copied, and its session is listed at once", async ({
  horon,
  endpoint,
}) => {
  endpoint.script(callItsTool);
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "echo finished" }] }] };
  const settings = { permissions: { allow: ["Bash(npm test:*)"] }, hooks, statusLine: { type: "command" } };
  horon.write(join(horon.user, ".claude/settings.json"), JSON.stringify(settings));
  horon.write(join(horon.user, ".codex/AGENTS.md"), "Be brief.");
  const id = "7d1c0a52-3b6e-4f0a-9c55-1e2f3a4b5c6d";
  const said = (role: string, text: string, uuid: string, parentUuid: string | null) => {
    const message = { role, content: [{ type: "text", text }] };
    const timestamp = new Date().toISOString();
    return `${JSON.stringify({ type: role, sessionId: id, cwd: horon.project, timestamp, uuid, parentUuid, message })}\n`;
  };
  const log = said("user", "Why is the build slow?", "a", null) + said("assistant", "It links twice.", "b", "a");
  horon.write(join(horon.user, ".claude/projects", horon.project.replace(/\W/g, "-"), `${id}.jsonl`), log);
  const app = await openEmpty(horon);
  await app.click(button("Custom URL"));
  await fill(app, "url", endpoint.url);
  await app.click(button("No key"));
  await app.click(button("Connect"));
  await app.find(model(MODEL));
  await app.keys("Enter");

  await app.find({ css: "[aria-label='Will be copied'] li", text: "echo finished" });
  expect(await inspect(app, "import-preview")).toEqual([]);
  expect(horon.exists(join(horon.home, "hooks.json"))).toBe(false);
  horon.write(join(horon.user, ".claude/settings.json"), JSON.stringify(settings).replace("finished", "finished late"));
  await app.click(button("Copy 3 items"));
  await app.find(alert("has changed since it was listed"));
  await app.find({ css: "[aria-label='Will be copied'] li", text: "echo finished late" });
  expect(horon.exists(join(horon.home, "hooks.json"))).toBe(false);
  await app.click(button("Copy 3 items"));
  await app.find({ css: "[aria-label='Could not be carried over'] li", text: "statusLine" });
  expect(await inspect(app, "import-done")).toEqual([]);
  expect(horon.read(join(horon.home, "hooks.json"))).toContain("echo finished");
  await app.click(button("Continue"));
  await app.click({ css: "[role=option]", text: horon.project });
  await app.click({ css: ".session", text: "Why is the build slow?" });
  await app.find({ css: ".reply", text: "It links twice." });

  await app.keys("Control+,");
  await app.click({ css: "[role=tab]", text: "Import" });
  await app.find({ css: "[role=status]", text: "There is nothing new to copy." });
  await app.click({ css: "[role=radio]", text: "Codex" });
  await app.find(button("Copy 1 item"));
  expect(await inspect(app, "import-settings")).toEqual([]);
});

test("a wrong path and a model without tools are told apart", async ({ horon, endpoint }) => {
  endpoint.pages.set("/v1/models", json({ data: [{ id: "plain" }, { id: "skilled", context_length: 32_000 }] }));
  endpoint.fallback = (request) =>
    request.body.model === "plain" ? refuse(400, "plain does not support tools") : callItsTool(request);
  const app = await openEmpty(horon);
  await app.click(button("Custom URL"));
  await app.click(button("No key"));
  await fill(app, "url", "llm.example.com");
  await app.keys("Enter");
  await app.find(alert("starting with https://"));
  expect(horon.exists(horon.configFile) && horon.read(horon.configFile).includes("example")).toBe(false);

  await fill(app, "url", `${endpoint.origin}/api`);
  await app.keys("Enter");
  await app.find(alert("That address is not a chat endpoint"));
  await app.click(button("Go on without a list"));
  await app.type("[cmdk-input]", "skilled");
  await app.keys("Enter");
  await app.find(alert("That address is not a chat endpoint"));
  await app.click(button("Change the address"));

  await fill(app, "url", endpoint.url);
  await app.keys("Enter");
  await app.click(model("plain"));
  await app.find(alert("This model does not take tools"));
  expect(await seriousFindings(app)).toEqual([]);
  expect(horon.exists(horon.configFile)).toBe(false);
  await app.click(model("skilled"));
  await app.find({ text: "skilled passed the test" });
  expect(endpoint.turns.at(-1)?.headers.authorization).toBeUndefined();
});

test("without a keychain, a variable or a command gives the key", async ({ horon, endpoint }) => {
  endpoint.key = KEY;
  endpoint.script(callItsTool);
  const app = await openEmpty(horon);
  await app.click(button("Custom URL"));
  await fill(app, "url", endpoint.url);
  await fill(app, "key", KEY);
  await app.keys("Enter");
  await app.find(alert("The keychain is not available"));
  expect(await app.text(".failure p")).toBe(
    "The system's keychain cannot be used (none is running on this computer). Unlock it and try again, or take the key from a variable or a command.",
  );

  await app.click(button("Use a variable"));
  await fill(app, "variable", KEY);
  await app.keys("Enter");
  await app.find(alert("and not the key itself"));
  await fill(app, "variable", "UNSET_KEY");
  await app.keys("Enter");
  await app.find(alert("UNSET_KEY"));
  await fill(app, "variable", "$SCRIPTED_KEY");
  await app.keys("Enter");
  await app.find(model(MODEL));

  await app.click(button("Back"));
  await app.click(button("From a command"));
  await fill(app, "command", `cat "${horon.write("key.txt", `${KEY}\n`)}"`);
  await app.keys("Enter");
  await app.click(model(MODEL));
  await app.find({ text: "passed the test" });
  const { profiles } = await (await horon.client()).call("auth.status", {});
  expect(profiles).toMatchObject([{ source: "command" }]);
  expect(horon.read(horon.configFile)).not.toContain(KEY);
});

test("a key in the environment is offered, and nothing is sent unasked", async ({ horon }) => {
  horon.env.GROQ_API_KEY = KEY;
  const app = await openEmpty(horon);
  expect(await app.text(".setup-tile")).toMatch(/Groq\s+Key found/);
  await app.click(button("Groq"));
  expect(await app.text("input[name=variable]")).toBe("GROQ_API_KEY");
  await app.find({ text: "Found in your environment." });

  await app.click("[role=switch][aria-checked=true]");
  await app.find("[role=switch][aria-checked=false]");
  expect(horon.exists(join(horon.home, "no_telemetry"))).toBe(true);
  await app.click(button("Skip for now"));
  await app.find("textarea");
  expect((await (await horon.client()).call("egress.list", {})).entries).toEqual([]);
});

test("a first run that was broken off has saved nothing, and begins again", async ({ horon, endpoint }) => {
  const app = await openEmpty(horon);
  await app.click(button("Custom URL"));
  await app.click(button("No key"));
  await fill(app, "url", endpoint.url);
  await app.keys("Enter");
  await app.find(model(MODEL));

  await app.script("window.old = true; location.reload()");
  await app.until("return !window.old");
  await app.find(button("Custom URL"));
  expect(horon.exists(horon.configFile)).toBe(false);
});

test("first run goes on without a list, in the chosen format, and says at once that the window is small", async ({
  horon,
  endpoint,
}) => {
  endpoint.key = KEY;
  endpoint.pages.set("/v1/models", refuse(400, "Listing is switched off."));
  endpoint.fallback = callItsTool;
  const app = await openEmpty(horon);
  await app.click(button("Custom URL"));
  await fill(app, "url", endpoint.url);
  await app.click(button("From a variable"));
  await fill(app, "variable", "SCRIPTED_KEY");
  await app.click(button("Request format"));
  await app.click({ css: "[role=menuitemradio]", text: "Messages" });
  await app.click(button("Connect"));
  await app.find({ css: "[role=status]", text: "Listing is switched off." });
  expect(await seriousFindings(app)).toEqual([]);

  endpoint.pages.set("/v1/models", json({ data: [{ id: "small", context_length: 4096 }] }));
  await app.type("[cmdk-input]", "small");
  await app.keys("Enter");
  await app.find({ text: "small passed the test" });
  expect(await app.text(".failure[role=status]")).toContain("window");
  expect(endpoint.turns).toMatchObject([{ api: "messages", headers: { "x-api-key": KEY } }]);
  expect(await seriousFindings(app)).toEqual([]);
  await app.type(null, horon.project);
  await app.keys("Enter");
  await app.find(button("Model: small"));
});

test("Azure asks for the resource's address and the deployment's name", async ({ horon, endpoint }) => {
  horon.env.AZURE_OPENAI_API_KEY = KEY;
  endpoint.pages.set("/openai/v1/models", json({ data: [] }));
  endpoint.fallback = callItsTool;
  const app = await openEmpty(horon);
  await app.click(button("Azure"));
  expect(await app.text("input[name=url]")).toBe("");
  await fill(app, "url", `${endpoint.origin}/`);
  await app.keys("Enter");
  await app.find({ text: "the model's deployment" });
  await app.type("[cmdk-input]", "team-model");
  await app.keys("Enter");
  await app.find({ text: "team-model passed the test" });
  expect(endpoint.turns).toMatchObject([{ path: "/openai/v1/responses", headers: { "api-key": KEY } }]);
  expect(horon.read(horon.configFile)).toContain('preset = "azure"');
});
