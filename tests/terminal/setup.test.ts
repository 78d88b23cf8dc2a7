// The set-up in a conversation that has no model. No test picks a preset or looks for servers, as either would send
// requests to addresses that are not the test's own.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, KEY, MODEL, say, startKeyring, test } from "../harness/index.ts";
import { READY, Tmux } from "../harness/tmux.ts";

/** Waits for a list or a question with this title, and types there. */
async function answer(terminal: Tmux, title: string, text: string): Promise<void> {
  await terminal.shows(new RegExp(`^${title}.*\n›`, "m"));
  await terminal.enter(text);
}

/** Goes on only once the list marks the endpoint of the test's own. */
async function chooseOwnEndpoint(terminal: Tmux): Promise<void> {
  await terminal.shows(/Choose a provider\n›/);
  await terminal.type("Another endpoint");
  await terminal.shows("▸ Another endpoint");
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
  await chooseOwnEndpoint(terminal);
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
    await chooseOwnEndpoint(terminal);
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
