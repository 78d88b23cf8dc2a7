// What an editor offers around the conversation: pickers, `/` commands and setting up a provider.

import { readFileSync, rmSync } from "node:fs";
import type { InitializeRequest, SessionConfigOption } from "@agentclientprotocol/sdk";
import { Editor } from "../harness/editor.ts";
import { expect, Gate, type Installation, json, KEY, MODEL, refuse, say, test } from "../harness/index.ts";
import { startKeyring } from "../harness/keyring.ts";
import { serverTable } from "../harness/mcp.ts";

const AUTH_REQUIRED = -32000;
const listing = (...ids: string[]) => json({ object: "list", data: ids.map((id) => ({ id })) });

async function open(horon: Installation) {
  const editor = await Editor.start(horon);
  const { sessionId, configOptions } = await editor.agent.request("session/new", {
    cwd: horon.project,
    mcpServers: [],
  });
  const set = async (configId: string, value: string) =>
    brief((await editor.agent.request("session/set_config_option", { sessionId, configId, value })).configOptions);
  const shown = () => brief(editor.updates("config_option_update").at(-1)?.configOptions ?? configOptions);
  return { editor, sessionId, set, shown };
}

/** Each picker's value and choices, by its category. */
function brief(pickers: SessionConfigOption[] | null | undefined) {
  const values = (picker: SessionConfigOption) =>
    picker.type === "select" ? picker.options.map((choice) => "value" in choice && choice.value) : [];
  return Object.fromEntries((pickers ?? []).map((it) => [it.category, { now: it.currentValue, all: values(it) }]));
}

test("pickers choose the model, the effort and the mode, and follow other clients", async ({ horon, endpoint }) => {
  endpoint.pages.set("/v1/models", listing(MODEL, "coder:7b"));
  endpoint.pages.set("/other/models", listing("small", "large"));
  const other = `[providers.other]\nbase_url = "${endpoint.origin}/other"\nauth = "none"\ndefault_model = "small"`;
  horon.configure({ tables: other });
  const { editor, sessionId, set, shown } = await open(horon);
  await expect.poll(shown).toMatchObject({
    mode: { now: "workspace", all: ["read-only", "plan", "ask", "workspace", "full"] },
    model: { now: `scripted:${MODEL}`, all: ["other:small", `scripted:${MODEL}`, "scripted:coder:7b"] },
    thought_level: { now: "default", all: expect.arrayContaining(["low", "high"]) },
  });
  expect(endpoint.other.map(({ path }) => path)).not.toContain("/other/models");

  expect((await set("model", "scripted:coder:7b")).model.now).toBe("scripted:coder:7b");
  expect((await set("effort", "high")).thought_level.now).toBe("high");
  expect((await set("mode", "ask")).mode.now).toBe("ask");
  endpoint.script(say("One."), say("Two."));
  await editor.prompt(sessionId, "Go");
  expect((await endpoint.turn(0)).body).toMatchObject({ model: "coder:7b", reasoning_effort: "high" });
  await set("effort", "default");
  await editor.prompt(sessionId, "Again");
  expect((await endpoint.turn(1)).body).not.toHaveProperty("reasoning_effort");

  const client = await horon.client();
  await client.call("session.update", { session: sessionId, settings: { profile: "other", mode: "plan" } });
  const moved = { mode: { now: "plan" }, model: { now: "other:small", all: expect.arrayContaining(["other:large"]) } };
  await expect.poll(shown).toMatchObject(moved);
  const loaded = await editor.agent.request("session/load", { sessionId, cwd: horon.project, mcpServers: [] });
  expect(brief(loaded.configOptions)).toMatchObject({ mode: moved.mode, model: { now: "other:small" } });
  await expect(set("mode", "reckless")).rejects.toMatchObject({ data: { code: "invalid_params" } });
  await expect(set("colour", "blue")).rejects.toThrow("mode, model and effort");
});

test("a provider that is slow to list its models holds nothing up", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.pages.set("/v1/models", () => gate.wait().then(() => listing(MODEL, "late")));
  const { set, shown } = await open(horon);
  expect(await set("mode", "ask")).toMatchObject({ mode: { now: "ask" }, model: { all: [`scripted:${MODEL}`] } });
  gate.open();
  await expect.poll(() => shown().model.all).toContain("scripted:late");
});

test("commands, skills and MCP prompts are offered and expanded", async ({ horon, endpoint }) => {
  horon.write(".claude/commands/fix.md", "---\ndescription: Mend it\nargument-hint: [issue]\n---\nMend $ARGUMENTS.");
  horon.write(".agents/skills/ship/SKILL.md", "---\ndescription: Ship it\n---\nSteps.");
  horon.write(".agents/skills/lore/SKILL.md", "---\ndescription: Lore\nuser-invocable: false\n---\nFacts.");
  horon.configure({ tables: serverTable(horon, "everything") });
  const { editor, sessionId } = await open(horon);
  const offered = () => editor.updates("available_commands_update").at(-1)?.availableCommands ?? [];
  const names = () => offered().map(({ name }) => name);
  await expect.poll(names).toEqual(expect.arrayContaining(["fix", "ship", "everything:simple-prompt"]));
  expect(offered()[0]).toEqual({ name: "fix", description: "Mend it", input: { hint: "[issue]" } });
  expect(names()).not.toContain("lore");

  horon.write(".claude/commands/later.md", "Later.");
  endpoint.script(say("Done."));
  await editor.prompt(sessionId, "/fix 12");
  expect(JSON.stringify((await endpoint.turn(0)).body.messages)).toContain("Mend 12.");
  await expect.poll(names).toContain("later");
});

test("without a provider the editor is sent to a terminal, which sets one up", async ({ horon, endpoint }) => {
  rmSync(horon.configFile);
  await startKeyring(horon);
  const editor = new Editor(horon);
  const hello: InitializeRequest = { protocolVersion: 1, clientCapabilities: { auth: { terminal: true } } };
  const { authMethods } = await editor.agent.request("initialize", hello);
  expect(authMethods).toMatchObject([{ type: "terminal", args: ["--setup"] }, { id: "configured" }]);
  const create = () => editor.agent.request("session/new", { cwd: horon.project, mcpServers: [] });
  const authenticate = () => editor.agent.request("authenticate", { methodId: "configured" });
  await expect(create()).rejects.toMatchObject({ code: AUTH_REQUIRED, data: { code: "no_model" } });
  await expect(authenticate()).rejects.toThrow("horon-agent setup");

  endpoint.pages.set("/v1/models", listing("first", MODEL));
  const setUp = async () => {
    const terminal = horon.atTerminal("horon acp --setup");
    for (const [question, answer] of [
      [/Provider: /, "another endpoint"],
      [/Address.*: /, endpoint.url],
      [/name for it: /, "mine"],
      [/Key for mine.*: /, KEY],
      [/2\. scripted\s+Model: /, "script"],
      [/1\. scripted\s+2\. script\s+Model: /, "1"],
    ] as const) {
      await terminal.printed(question);
      terminal.child.stdin.write(`${answer}\n`);
    }
    return terminal.finished;
  };
  endpoint.script(refuse(401, "Wrong key."), say("Ready."), say("Hello."));
  expect(await setUp()).toMatchObject({ code: 1, stdout: expect.stringContaining("Nothing was saved.") });
  expect(horon.exists(horon.configFile)).toBe(false);
  expect(await setUp()).toMatchObject({ code: 0, stdout: expect.stringContaining(`mine:${MODEL} answers`) });
  expect(readFileSync(horon.configFile, "utf8")).not.toContain(KEY);

  await authenticate();
  await editor.prompt((await create()).sessionId, "Hi");
  expect((await endpoint.turn(2)).headers.authorization).toBe(`Bearer ${KEY}`);
});

test("an editor without a terminal is told of a missing key, and setup refuses a script", async ({ horon }) => {
  horon.env.SCRIPTED_KEY = undefined;
  const editor = new Editor(horon);
  const { authMethods } = await editor.agent.request("initialize", { protocolVersion: 1 });
  expect(authMethods).toMatchObject([{ id: "configured" }]);
  const missing = { code: AUTH_REQUIRED, data: { code: "auth" }, message: expect.stringContaining("SCRIPTED_KEY") };
  await expect(editor.agent.request("authenticate", { methodId: "configured" })).rejects.toMatchObject(missing);
  const { sessionId } = await editor.agent.request("session/new", { cwd: horon.project, mcpServers: [] });
  await expect(editor.prompt(sessionId, "Hi")).rejects.toMatchObject(missing);
  expect(await horon.cli(["setup"])).toMatchObject({ code: 2, stderr: expect.stringContaining("needs a terminal") });
});
