// The set-up in a conversation that has no model. No test looks for servers, or picks a preset other than Azure, which
// asks for its address, as that would send requests to addresses that are not the test's own.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, Gate, json, KEY, MODEL, say, startKeyring, test } from "../harness/index.ts";
import { READY, Tmux } from "../harness/tmux.ts";

const DEPLOYMENTS = json({ data: [{ id: "large", model: "gpt-4.1", object: "deployment", status: "succeeded" }] });

/** Waits for a list or a question with this title, and types there. */
async function answer(terminal: Tmux, title: string, text: string): Promise<void> {
  await terminal.shows(new RegExp(`^${title}.*\n›`, "m"));
  await terminal.enter(text);
}

/** Goes on only once the list marks that provider. */
async function choose(terminal: Tmux, provider: "Another endpoint" | "Azure OpenAI"): Promise<void> {
  await terminal.shows(/Choose a provider\n›/);
  await terminal.type(provider);
  await terminal.shows(new RegExp(`› ${provider}\n▸ ${provider}`));
  await terminal.press("Enter");
}

test("a newcomer corrects the address and the key, and their first message is sent", async ({ horon, endpoint }) => {
  rmSync(horon.configFile);
  horon.write(join(horon.user, ".claude/CLAUDE.md"), "Be brief.\n");
  await startKeyring(horon);
  endpoint.key = KEY;
  endpoint.script(say("Ready."), say("Hello, newcomer."));
  const terminal = await Tmux.open(horon, { env: { GROQ_API_KEY: "unused" } });
  await terminal.enter('horon "my first message"');
  const greeting = await terminal.shows(/Choose a provider\n›.*\n▸ Groq +key found in GROQ_API_KEY/);
  expect(greeting).toMatch(/Welcome.*Found: your set-up of Claude Code/s);
  expect(greeting).not.toContain("config.toml");
  await terminal.picture("setup-greeting");
  await choose(terminal, "Another endpoint");
  await answer(terminal, "Address", endpoint.url.replace(/1$/, ""));
  await answer(terminal, "A name", "mine");
  await answer(terminal, "Key for mine", "a-wrong-key");
  await terminal.shows("▸ Change the address");
  await terminal.press("Enter");
  await answer(terminal, "Address", "1");
  await terminal.shows("▸ Change the key");
  expect(horon.exists(horon.configFile)).toBe(false);
  await terminal.press("Enter");
  await answer(terminal, "Key for mine", KEY);
  await answer(terminal, "Choose a model", "");
  await answer(terminal, "Bring another", "Claude");
  await answer(terminal, "Copy this", "Copy");
  const all = await terminal.has("Hello, newcomer.");
  await terminal.picture("setup-done", { whole: true });
  expect(all).toContain(`mine:${MODEL} answers`);
  expect(all).toMatch(/\d+ copied/);
  expect(all + horon.read(horon.configFile)).not.toMatch(new RegExp(`${KEY}|a-wrong-key`));
  expect(endpoint.turns[1]?.texts("user").join()).toContain("my first message");
});

test("a preset takes its key from the environment, and the first message is answered", async ({ horon, endpoint }) => {
  rmSync(horon.configFile);
  endpoint.pages.set("/openai/deployments", DEPLOYMENTS);
  endpoint.script(say("Ready."), say("Hello, newcomer."));
  const terminal = await Tmux.open(horon, { env: { AZURE_OPENAI_API_KEY: KEY } });
  await terminal.enter("horon");
  await terminal.shows(/▸ Azure OpenAI +key found in AZURE_OPENAI_API_KEY/);
  await terminal.press("Enter");
  await answer(terminal, "Address", `${endpoint.origin}/openai/v1`);
  await answer(terminal, "Choose a model", "");
  await terminal.shows(new RegExp(`azure:large answers.*${READY.source}`, "s"));
  await terminal.enter("hello");
  expect((await terminal.has("Hello, newcomer.")) + horon.read(horon.configFile)).not.toContain(KEY);
  expect(endpoint.turns[1]?.headers["api-key"]).toBe(KEY);
});

test("a preset's key shows nowhere, also if it is pasted too early or too often", async ({ horon, endpoint }) => {
  const key = "7fK2mQ9xLp4RtV8wZc3NbY6hJd5GsA1e";
  const tested = new Gate();
  rmSync(horon.configFile);
  await startKeyring(horon);
  endpoint.pages.set("/openai/deployments", DEPLOYMENTS);
  endpoint.script(say(tested.wait, "Ready."), say("Hello, newcomer."));
  const terminal = await Tmux.open(horon);
  const pasteInVain = async (title: string) => {
    await terminal.shows(new RegExp(`^${title}.*\n›`, "m"));
    await terminal.paste(key);
    expect(await terminal.shows(new RegExp(`${title}.*looks like a key`, "s"))).not.toContain(key);
  };
  await terminal.enter("horon; echo ended $?");
  await pasteInVain("Choose a provider");
  await choose(terminal, "Azure OpenAI");
  await pasteInVain("Address");
  await terminal.picture("setup-key-too-early");
  await terminal.enter(`${endpoint.origin}/openai/v1`);
  await terminal.shows("Key for Azure OpenAI");
  await terminal.paste(`${key}\n`);
  expect(await terminal.shows("› ••••")).not.toContain(key);
  await terminal.press("Enter");
  await pasteInVain("Choose a model");
  await terminal.press("Enter");
  await tested.reached;
  await terminal.paste(key);
  await terminal.press("Enter", "C-c");
  await terminal.shows("again to leave");
  tested.open();
  await terminal.shows(new RegExp(`azure:large answers.*${READY.source}`, "s"));
  await terminal.enter("hello");
  await terminal.shows(new RegExp(`Hello, newcomer.*${READY.source}`, "s"));
  await terminal.press("Up", "Up");
  await terminal.shows(/Hello, newcomer.*› hello/s);
  await terminal.press("C-u", "C-d");
  expect((await terminal.has("ended 0")) + horon.read(horon.configFile)).not.toContain(key);
  expect(endpoint.turns.map(({ headers, raw }) => [headers["api-key"], raw.includes(key)])).toEqual([
    [key, false],
    [key, false],
  ]);
});

test("without a keychain that is said before a key is asked for, and Esc leaves nothing", async ({
  horon,
  endpoint,
}) => {
  rmSync(horon.configFile);
  endpoint.key = KEY;
  endpoint.script(say("Ready."));
  const terminal = await Tmux.open(horon, { columns: 60 });
  const reachKey = async () => {
    await terminal.enter("clear; horon; echo ended $?");
    await choose(terminal, "Another endpoint");
    await answer(terminal, "Address", endpoint.url);
    await answer(terminal, "A name", "mine");
    expect(await terminal.shows("Where does the key")).toMatch(/No keychain.*export MY_API_KEY=/s);
  };
  await reachKey();
  await terminal.picture("setup-no-keychain");
  await terminal.press("Escape");
  await terminal.shows(/Choose a provider\n›/);
  await terminal.press("Escape");
  await terminal.shows(/Nothing was saved.*ended 0/s);
  expect(horon.exists(horon.configFile)).toBe(false);

  await reachKey();
  await terminal.enter("From a command");
  await answer(terminal, "A command", `cat ${horon.write(join(horon.root, "key"), KEY)}`);
  await answer(terminal, "Choose a model", "");
  await terminal.shows(new RegExp(`answers, and is saved.*${READY.source}`, "s"));
  expect(horon.read(horon.configFile)).toContain("api_key_command");
});

test("a profile without a model is asked only for that, and a wrong flag is an error", async ({ horon, endpoint }) => {
  const config = horon.read(horon.configFile).replace(/default_model.*/, "");
  horon.write(horon.configFile, config);
  endpoint.script(say("Ready."));
  const terminal = await Tmux.open(horon);
  await terminal.enter("horon --provider-profile typo; echo ended $?");
  expect(await terminal.shows("ended 1")).toMatch(/typo.*config\.toml has: scripted/s);
  await terminal.enter("horon");
  await answer(terminal, "Choose a model", "");
  expect(await terminal.shows("answers, and is saved")).not.toMatch(/Welcome|Choose a provider/);
  expect(horon.read(horon.configFile)).toContain(`default_model = "${MODEL}"`);
});
