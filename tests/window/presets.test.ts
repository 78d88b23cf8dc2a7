// Connecting to a preset would reach the real service, so these stop at what the form writes and the daemon makes of it.

import { editsFor } from "../../web/src/setup/edits.ts";
import { formOf, newForm, type ProfileForm, tidy } from "../../web/src/setup/form.ts";
import { expect, type Installation, KEY, test } from "../harness/index.ts";

const SOURCES = { none: "not_needed", variable: "environment", keychain: "missing", command: "command" };
const HEADERS: Record<string, string> = { anthropic: "x-api-key", azure: "api-key" };

async function setUp(horon: Installation, env: Record<string, string> = {}) {
  const client = await horon.client(env);
  const { presets } = await client.call("provider.presets", {});
  const save = async (form: ProfileForm, before?: ProfileForm) => {
    const edits = editsFor(tidy(form), presets, before);
    const { profiles, warnings } = await client.call("config.edit", { edits });
    const profile = profiles.find(({ name }) => name === form.name);
    if (!profile) throw new Error(`${form.name} was not saved.`);
    expect(warnings).toEqual([]);
    const { source } = (await client.call("auth.status", {})).profiles.find((it) => it.profile === form.name) ?? {};
    const written = Object.fromEntries(edits.flatMap(({ key, value }) => (value === null ? [] : [[key[2], value]])));
    return { profile, source, written, reopened: formOf(profile, source, presets) };
  };
  const formFor = (name?: string) => {
    const preset = presets.find((preset) => preset.name === name);
    return newForm(preset, []);
  };
  return { presets, save, formFor };
}

test.for([true, false])(
  "every preset keeps its address, format and header, wherever its key comes from (in the environment: %s)",
  async (exported, { horon }) => {
    const variables = exported ? { GROQ_API_KEY: KEY, ANTHROPIC_API_KEY: KEY, AZURE_OPENAI_API_KEY: KEY } : undefined;
    const { presets, save } = await setUp(horon, variables);
    expect(presets.length).toBeGreaterThan(5);
    for (const preset of presets.filter(({ router }) => !router)) {
      const base_url = preset.base_url.replace("RESOURCE", "example");
      const offered = { ...newForm(preset, []), url: base_url };
      const others: Partial<ProfileForm>[] = [{ place: "keychain" }, { place: "variable", variable: "SCRIPTED_KEY" }];
      for (const form of [offered, ...others.map((other) => ({ ...offered, ...other }))]) {
        const { profile, source, written, reopened } = await save(form);
        expect(profile).toMatchObject({ base_url, api: preset.api, auth_header: HEADERS[preset.name] ?? null });
        expect(source, preset.name).toBe(SOURCES[form.place]);
        expect(written.preset).toBe(form.place === "keychain" && preset.key_in_env ? undefined : preset.name);
        expect(editsFor(reopened, presets, reopened)).toEqual([]);
      }
    }
  },
);

test("the router's preset is saved with no address and no key, and stays so", async ({ horon }) => {
  const { presets, save, formFor } = await setUp(horon);
  const { profile, written, reopened } = await save(formFor("horonrouter"));
  expect([written, profile.router]).toEqual([{ preset: "horonrouter" }, true]);
  expect(editsFor(reopened, presets, reopened)).toEqual([]);
});

test("a local server that was found at another address keeps its preset, and names the address", async ({
  horon,
  endpoint,
}) => {
  const { save, formFor } = await setUp(horon);
  expect((await save(formFor("llama.cpp"))).written).toEqual({ preset: "llama.cpp" });
  const { written } = await save({ ...formFor("llama.cpp"), url: endpoint.url });
  expect(written).toEqual({ preset: "llama.cpp", base_url: endpoint.url });
});

test("a hosted preset that moves to another address keeps its format, but not its variable", async ({
  horon,
  endpoint,
}) => {
  const { save, formFor } = await setUp(horon);
  const { reopened } = await save(formFor("anthropic"));
  const { profile } = await save({ ...reopened, place: "keychain", url: endpoint.url }, reopened);
  expect(profile).toMatchObject({ api: "messages", auth_header: "x-api-key", api_key_env: null });
});

test("a pasted route gives the format, and the key's header follows a change of format", async ({
  horon,
  endpoint,
}) => {
  const { save, formFor } = await setUp(horon);
  const { profile, reopened } = await save({ ...formFor(), url: `${endpoint.url}/messages` });
  expect(profile).toMatchObject({ base_url: endpoint.url, api: "messages", auth_header: "x-api-key" });
  expect((await save({ ...reopened, api: "chat" }, reopened)).written).toEqual({ api: "chat", auth: "bearer" });
  const bearer = await save({ ...reopened, header: "authorization" }, reopened);
  expect([bearer.profile.auth, bearer.reopened.header]).toEqual(["bearer", "Authorization"]);
});
