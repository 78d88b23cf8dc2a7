// Where an account's key comes from.

import { filesHolding } from "../harness/files.ts";
import { type Endpoint, expect, KEY, startKeyring } from "../harness/index.ts";
import type { Router } from "../harness/router.ts";
import { answer, ask, test } from "./stage.ts";

const STORED = "stored-key-91c4e07ab3";
const at = (endpoint: Endpoint, lines = "") => `[accounts.main]\nbase_url = "${endpoint.url}"\n${lines}`;
const keysSent = ({ turns }: Endpoint) => turns.map(({ headers }) => headers.authorization?.replace("Bearer ", ""));

async function store(router: Router, key: string, ...flags: string[]): Promise<void> {
  expect(await router.cli(["accounts", "add", "main", ...flags], { input: `${key}\r\n` })).toMatchObject({ code: 0 });
}

test("a piped key goes to the keychain alone, can be replaced, and is removed with its account", async ({
  router,
  horon,
  endpoint,
}) => {
  await startKeyring(horon);
  await router.serve();
  endpoint.fallback = answer();
  await store(router, STORED, "--base-url", endpoint.url);
  await ask(router);
  await store(router, `${STORED}-new`);
  await ask(router);
  expect(filesHolding(horon.root, STORED)).toEqual([]);
  await router.cli(["accounts", "remove", "main"]);
  router.configure([at(endpoint)]);
  await ask(router);
  expect(keysSent(endpoint)).toEqual([STORED, `${STORED}-new`, undefined]);
  expect(router.output()).not.toContain(STORED);
});

test("a stored key does not follow base_url to another host", async ({ router, horon, endpoint, spare }) => {
  await startKeyring(horon);
  await store(router, STORED, "--base-url", endpoint.url);
  await router.serve();
  endpoint.fallback = answer();
  spare.fallback = answer();
  await ask(router);
  router.configure([at(spare)]);
  await ask(router);
  expect(keysSent(endpoint)).toEqual([STORED]);
  expect(JSON.stringify([...spare.turns, ...spare.other].map(({ headers }) => headers))).not.toContain(STORED);
});

test("the variable comes before the command, and that before the keychain", async ({ router, horon, endpoint }) => {
  await startKeyring(horon);
  await store(router, STORED, "--base-url", endpoint.url);
  router.env.SET_KEY = "from-the-variable";
  await router.serve();
  endpoint.fallback = answer();
  const command = 'api_key_command = "echo from-the-command"';
  for (const lines of [
    `api_key_env = "SET_KEY"\n${command}`,
    `api_key_env = "UNSET"\n${command}`,
    'api_key_env = "UNSET"',
  ]) {
    router.configure([at(endpoint, lines)]);
    await ask(router);
  }
  expect(keysSent(endpoint)).toEqual(["from-the-variable", "from-the-command", STORED]);
});

test("a preset's usual variable comes after a stored key", async ({ router, horon, endpoint }) => {
  await startKeyring(horon);
  router.env.GROQ_API_KEY = "from-the-variable";
  router.configure([at(endpoint, 'preset = "groq"')]);
  await router.serve();
  endpoint.fallback = answer();
  await ask(router);
  await store(router, STORED);
  await ask(router);
  expect(keysSent(endpoint)).toEqual(["from-the-variable", STORED]);
});

test("without a keychain, accounts add says what else to do, and keeps the key nowhere", async ({
  router,
  horon,
  endpoint,
}) => {
  const { code, stderr } = await router.cli(["accounts", "add", "main", "--base-url", endpoint.url], { input: STORED });
  expect([code === 0, stderr]).toEqual([false, expect.stringMatching(/keychain/)]);
  expect([filesHolding(horon.root, STORED), await router.json("accounts", "list")]).toEqual([[], []]);
});

test("a command runs once for racing requests, and again when its key is refused", async ({
  router,
  horon,
  endpoint,
}) => {
  const [file, runs] = [horon.write("key.txt", "first-key-0123456789\nA note.\n"), horon.write("runs.txt", "")];
  await router.cli([
    "accounts",
    "add",
    "main",
    "--base-url",
    endpoint.url,
    "--key-command",
    `echo >> ${runs}; cat ${file}`,
  ]);
  horon.write(runs, "");
  await router.serve();
  endpoint.fallback = answer();
  const statuses = async () =>
    (await Promise.all(Array.from({ length: 20 }, () => ask(router)))).map(({ status }) => status);
  endpoint.key = "first-key-0123456789";
  expect([await statuses(), horon.read(runs).length]).toEqual([Array(20).fill(200), 1]);
  endpoint.key = "second-key-0123456789";
  horon.write(file, endpoint.key);
  expect([await statuses(), horon.read(runs).length]).toEqual([Array(20).fill(200), 2]);
});

test("a command that fails sends nothing, and what it printed does not reach the client", async ({
  router,
  endpoint,
}) => {
  router.configure([at(endpoint, 'api_key_command = "printf half-of-%s a-key; exit 3"')]);
  await router.serve();
  const { status, text } = await ask(router);
  expect([status >= 400, text.includes("half-of-a-key"), endpoint.turns]).toEqual([true, false, []]);
});

test("an account with --no-key sends none", async ({ router, endpoint }) => {
  await router.cli(["accounts", "add", "main", "--base-url", endpoint.url, "--no-key"]);
  await router.serve();
  endpoint.script(answer());
  expect([(await ask(router)).status, keysSent(endpoint)]).toEqual([200, [undefined]]);
});

test("an account can be a profile of Horon's, and follows its changes", async ({ router, horon, endpoint }) => {
  expect((await router.cli(["accounts", "add", "main", "--profile", "scripted"])).code).toBe(0);
  await router.serve();
  endpoint.key = KEY;
  endpoint.fallback = answer();
  expect((await ask(router)).status).toBe(200);
  horon.configure({ api: "messages" });
  expect((await ask(router)).status).toBe(200);
  expect(endpoint.turns.map(({ api }) => api)).toEqual(["chat", "messages"]);
});

test("a profile's stored key is used where it lies, and outlives the account", async ({ router, horon, endpoint }) => {
  await startKeyring(horon);
  horon.configure({ tables: `[providers.work]\nbase_url = "${endpoint.url}"\ndefault_model = "m"` });
  expect((await horon.cli(["auth", "set", "work"], { input: STORED })).code).toBe(0);
  await router.cli(["accounts", "add", "main", "--profile", "work"]);
  await router.cli(["accounts", "remove", "main"]);
  await router.cli(["accounts", "add", "main", "--profile", "work"]);
  await router.serve();
  endpoint.script(answer());
  await ask(router);
  expect(keysSent(endpoint)).toEqual([STORED]);
});

test("the token of a Claude subscription is refused", async ({ router, endpoint }) => {
  router.env.CLAUDE_TOKEN = "sk-ant-oat01-made-up-for-this-test";
  router.configure([at(endpoint, 'preset = "anthropic"\napi_key_env = "CLAUDE_TOKEN"')]);
  await router.serve();
  expect((await ask(router)).text).toMatch(/subscription/);
  expect([...endpoint.turns, ...endpoint.other]).toEqual([]);
});
