// Changing, removing and choosing providers loses no key, and moves no session unasked.

import {
  AppWindow,
  Endpoint,
  expect,
  Gate,
  type Installation,
  json,
  KEY,
  MODEL,
  refuse,
  say,
  seriousFindings,
  startKeyring,
  test,
} from "../harness/index.ts";
import { alert, button, COMPOSER, CONFIRM, inspect, openOn, reload, send, takeTurn } from "./steps.ts";

const inDialog = (text: string) => ({ css: ".dialog button", text });

/** The settings, for a profile whose working key is in the keychain. */
async function withStoredKey(horon: Installation, endpoint: Endpoint) {
  delete horon.env.SCRIPTED_KEY;
  endpoint.fallback = ({ headers }) =>
    headers.authorization === `Bearer ${KEY}` ? say("Hello") : refuse(401, "No such key.");
  const keyring = await startKeyring(horon);
  await horon.cli(["auth", "set", "scripted"], { input: KEY });
  const app = await AppWindow.open(horon);
  await app.click("button[aria-label=Settings]");
  await app.click({ css: "[role=tab]", text: "Providers" });
  await app.find({ text: "key in the keychain" });
  return { app, keyring };
}

test("a mistyped key or address changes nothing, even where anyone may list the models", async ({
  horon,
  endpoint,
}) => {
  const { app } = await withStoredKey(horon, endpoint);
  const written = horon.read(horon.configFile);
  await app.click(inDialog("Edit scripted"));
  await app.type("input[name=key]", "mistyped-123456");
  await app.keys("Enter");
  await app.click({ css: "[role=option]", text: MODEL });
  await app.find(alert("The key is missing or was refused"));
  await app.click(inDialog("Change the key"));
  await app.type("input[name=url]", "/typo");
  await app.keys("Enter");
  await app.find(alert("not a chat endpoint"));
  expect(horon.read(horon.configFile)).toBe(written);
  expect((await horon.cli(["run", "go"])).stdout).toBe("Hello\n");
});

test("an abandoned provider leaves nothing, whether its test fails or the window goes during it", async ({
  horon,
  endpoint,
}) => {
  const { app } = await withStoredKey(horon, endpoint);
  const written = horon.read(horon.configFile);
  await app.click(inDialog("Add a provider"));
  await app.click(inDialog("Custom URL"));
  await app.type("input[name=url]", endpoint.url);
  await app.type("input[name=key]", "abandoned-123456");
  await app.keys("Enter");
  await app.click({ css: "[role=option]", text: MODEL });
  await app.find(alert("The key is missing or was refused"));
  expect(await app.text(alert("No such key"))).not.toContain("horon-agent");

  const gate = new Gate();
  endpoint.fallback = { parts: [gate.wait, ...say("Hello").parts] };
  await app.click({ css: "[role=option]", text: MODEL });
  await endpoint.turn(1);
  await reload(app);
  gate.open();
  expect((await horon.cli(["run", "go"])).stdout).toBe("Hello\n");
  expect(horon.read(horon.configFile)).toBe(written);
  horon.configure({ tables: `[providers.custom]\nbase_url = "${endpoint.url}"\nauth = "bearer"` });
  const { profiles } = await (await horon.client()).call("auth.status", { profile: "custom" });
  expect(profiles).toMatchObject([{ source: "missing" }]);
});

test("a provider is renamed with its key and its session, while another's key command hangs", async ({
  horon,
  endpoint,
}) => {
  const command = `until [ -e '${horon.root}/go' ]; do sleep 0.1; done; echo ${KEY}`;
  horon.configure({ tables: `[providers.slow]\nbase_url = "${endpoint.url}"\napi_key_command = "${command}"` });
  const { app } = await withStoredKey(horon, endpoint);
  const session = await horon.session();
  await takeTurn(session, "one");
  await app.find({ css: ".settings-row", text: "looking for its key" });
  await app.click(inDialog("Edit slow"));
  expect(await app.text("input[name=command]")).toBe(command);
  expect(await inspect(app, "provider-edit")).toEqual([]);
  await app.click(inDialog("Back"));

  await app.click(inDialog("More for scripted"));
  await app.click({ css: "[role^=menuitem]", text: "Rename" });
  await app.find("input[name=name]:focus");
  await app.type(null, "slow");
  await app.keys("Enter");
  await app.find(alert("Another provider has this name"));
  expect(await inspect(app, "provider-rename")).toEqual([]);
  await app.type(null, "er");
  await app.keys("Enter");
  await app.find({ css: ".settings-words", text: "slower Default" });

  await app.click(inDialog("Edit slower"));
  await app.type("input[name=name]", "-still");
  await app.keys("Enter");
  await app.click({ css: "[role=option]", text: MODEL });
  await app.find({ css: ".settings-words", text: "slower-still Default" });
  await app.find({ text: "key in the keychain" });
  expect(await inspect(app, "providers")).toEqual([]);
  await session.prompt("two");
  expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed" });
  horon.write(`${horon.root}/go`, "");
  await app.find({ text: "key from a command" });
});

test("a failed turn's advice is the window's, also when it is read again", async ({ horon, endpoint }) => {
  endpoint.fallback = refuse(401, "No such key.");
  const app = await openOn(horon, await horon.session());
  await send(app, "go");
  await app.find(alert("No such key. Check the key, and that it belongs to this provider."));
  await reload(app);
  expect(await app.text(alert("No such key. Check the key, and"))).not.toContain("horon-agent");
});

test("removing a provider while the config is broken keeps its key", async ({ horon, endpoint }) => {
  const { app } = await withStoredKey(horon, endpoint);
  horon.configure({ tables: "broken =" });
  await app.find(alert("The config file is broken"));
  await app.click(inDialog("More for scripted"));
  await app.click({ css: "[role^=menuitem]", text: "Remove" });
  await app.click(CONFIRM);
  await app.find(alert("Nothing was changed"));
  horon.configure();
  expect((await horon.cli(["run", "go"])).stdout).toBe("Hello\n");
});

test("a key that could not be removed with its provider is named, and goes at the next try", async ({
  horon,
  endpoint,
}) => {
  const { app, keyring } = await withStoredKey(horon, endpoint);
  await app.click(inDialog("More for scripted"));
  await app.click({ css: "[role^=menuitem]", text: "Remove" });
  await keyring.end();
  await app.click(CONFIRM);
  await app.find(alert("its key is still in the keychain"));
  expect(horon.read(horon.configFile)).not.toContain("scripted");

  await startKeyring(horon);
  await app.click(CONFIRM);
  await app.gone(CONFIRM);
  horon.configure();
  await app.find({ text: "· no key" });
});

test("a session stays with its provider, and Enter in the picker moves it to the one that has the model", async ({
  horon,
  endpoint,
  onTestFinished,
}) => {
  const other = await Endpoint.start();
  onTestFinished(() => other.close());
  const listed = new Gate();
  other.pages.set("/v1/models", () => listed.wait().then(() => json({ data: [{ id: "big" }] })));
  other.fallback = say("From the other.");
  endpoint.pages.set("/v1/models", json({ data: [{ id: "bigger" }] }));
  endpoint.fallback = say("From the first.");
  horon.configure({ tables: `[providers.other]\nbase_url = "${other.url}"\ndefault_model = "usual"` });
  const session = await horon.session();
  await takeTurn(session, "one");
  await session.client.call("config.edit", { edits: [{ key: ["provider", "default_provider"], value: "other" }] });
  const app = await openOn(horon, session);

  await app.click(button(`Model: ${MODEL}`));
  await app.type("[cmdk-input]", "big");
  await app.find({ css: "[role=option][aria-selected=true]", text: "bigger" });
  expect(await app.count({ css: "[role=option]", text: "as typed" })).toBe(0);
  listed.open();
  await app.find({ css: "[role=option]", text: "as typed, at scripted" });
  expect(await seriousFindings(app)).toEqual([]);
  await app.keys("Enter");
  await app.find(button("Model: big"));
  await send(app, "two");
  await app.find({ text: "From the other." });
  expect(other.turns[0]?.body.model).toBe("big");

  horon.configure();
  await app.type(COMPOSER, "three");
  await app.keys("Enter");
  await app.find(alert('"other", which is no longer in the config'));
  expect(endpoint.turns).toHaveLength(1);
  await app.click({ css: "[role=alert] button", text: "Choose a model" });
  await app.click({ css: "[role=option]", text: MODEL });
  await app.find(button(`Model: ${MODEL}`));
  await send(app, "!");
  expect((await endpoint.turn(1)).texts("user").at(-1)).toBe("three!");
});

test("a profile changes its format once that has passed the test, whose warnings are shown", async ({
  horon,
  endpoint,
}) => {
  horon.configure({ profile: "context_window = 4096" });
  endpoint.fallback = say("Hello");
  const app = await AppWindow.open(horon);
  await app.click("button[aria-label=Settings]");
  await app.click({ css: "[role=tab]", text: "Providers" });
  await app.click(inDialog("Edit scripted"));
  await app.click(inDialog("Request format: Chat"));
  await app.click({ css: "[role=menuitemradio]", text: "Responses" });
  await app.click(inDialog("Connect"));
  await app.find({ css: "[role=option]", text: MODEL });
  expect(horon.read(horon.configFile)).not.toContain("responses");
  await app.keys("Enter");
  await app.find({ css: ".settings-row", text: "responses format" });
  await app.find({ css: ".settings-below [role=status]", text: "window" });
  await app.find({ css: ".settings-passed", text: "Works" });
  expect(endpoint.turns.map(({ api }) => api)).toEqual(["responses"]);
  expect(await seriousFindings(app)).toEqual([]);
});
