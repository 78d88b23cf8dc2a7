// Each section of the settings changes what it says it changes.

import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  AppWindow,
  call,
  expect,
  type Installation,
  json,
  KEY,
  MODEL,
  refuse,
  say,
  seriousFindings,
  startKeyring,
  test,
  until,
} from "../harness/index.ts";
import { CONFIRM } from "./steps.ts";

const button = (text: string) => ({ css: ".dialog button", text });
const item = (text: string) => ({ css: "[role^=menuitem]", text });
const alert = (text: string) => ({ css: ".dialog [role=alert]", text });
const words = (text: string) => ({ css: ".dialog *", text });
const toggle = (label: string, on: boolean) => `[role=switch][aria-label="${label}"][aria-checked=${on}]`;

async function openSettings(horon: Installation, section: string): Promise<AppWindow> {
  const app = await AppWindow.open(horon);
  await app.click("button[aria-label=Settings]");
  await app.click({ css: "[role=tab]", text: section });
  return app;
}

test("general: the theme, starting at login, and what is wrong in the config", async ({ horon }) => {
  const app = await openSettings(horon, "General");
  const brightness = () =>
    app.script<number>("return Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])");
  expect(await brightness()).toBeGreaterThan(200);
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button("Dark"));
  expect(await brightness()).toBeLessThan(50);

  const entry = join(horon.user, ".config/autostart/Horon.desktop");
  await app.click(toggle("Start at login", false));
  await app.find(toggle("Start at login", true));
  expect(horon.exists(entry)).toBe(true);
  await app.click(toggle("Start at login", true));
  await app.find(toggle("Start at login", false));
  expect(horon.exists(entry)).toBe(false);

  horon.configure({ profile: "context_windo = 8000" });
  await app.find(alert("context_window"));
  expect(await seriousFindings(app)).toEqual([]);
});

test("general: a config file that is not there yet opens in the editor", async ({ horon }) => {
  rmSync(horon.configFile);
  const opened = join(horon.root, "opened");
  horon.env.HORON_EDITOR = horon.writeProgram(join(horon.root, "editor"), `#!/bin/sh\necho "$@" > "${opened}"\n`);
  await horon.session();
  const app = await openSettings(horon, "General");
  await app.click(button("Open in the editor"));
  expect(await until("the editor", () => horon.exists(opened) && horon.read(opened))).toContain(horon.configFile);
});

test("providers: test, add, make the default, change the key, remove", async ({ horon, endpoint }) => {
  endpoint.fallback = (request) => call(request.body.tools?.[0]?.function.name ?? "", {});
  horon.configure({ profile: "# Mine, keep it." });
  horon.write(horon.configFile, horon.read(horon.configFile).replace('default_provider = "scripted"', ""));
  await startKeyring(horon);
  const client = await horon.client();
  const app = await openSettings(horon, "Providers");
  await app.find(words("key from SCRIPTED_KEY"));
  await app.click(button("Test scripted"));
  await app.find(words("Works"));

  await app.click(button("Add a provider"));
  await app.click(button("Custom URL"));
  await app.type("input[name=url]", endpoint.url);
  await app.type("input[name=key]", "a-second-key-123456");
  await app.keys("Enter");
  await app.click({ css: "[role=option]", text: MODEL });
  await app.find(words("key in the keychain"));
  expect(endpoint.turns.at(-1)?.headers.authorization).toBe("Bearer a-second-key-123456");
  expect((await client.call("config.get", {})).default_provider).toBe("scripted");

  await app.click(button("More for custom"));
  await app.click(item("Make the default"));
  await app.find({ css: ".settings-words", text: "custom Default" });
  expect((await client.call("config.get", {})).default_provider).toBe("custom");

  endpoint.key = "a-third-key-123456";
  await app.click(button("Test custom"));
  await app.find(alert("The key is missing or was refused"));
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button("Change the key"));
  await app.type("input[name=key]", endpoint.key);
  await app.keys("Enter");
  await app.click({ css: "[role=option]", text: MODEL });
  await app.find(words("Works"));

  await app.click(button("More for custom"));
  await app.click(item("Remove"));
  await app.click(CONFIRM);
  await app.gone(CONFIRM);
  await app.gone(button("Test custom"));
  expect(await client.call("config.get", {})).toMatchObject({
    default_provider: "scripted",
    profiles: [{ name: "scripted" }],
  });
  expect(horon.read(horon.configFile)).toContain("# Mine, keep it.");

  // A profile that takes the name later does not inherit the key.
  horon.configure({ tables: `[providers.custom]\nbase_url = "${endpoint.url}"\nauth = "bearer"` });
  await app.find(words("· no key"));
  expect(await app.count(words("Works"))).toBe(0);
});

test("providers: a pasted key replaces the one from a variable, and can be forgotten", async ({ horon, endpoint }) => {
  endpoint.fallback = (request) => call(request.body.tools?.[0]?.function.name ?? "", {});
  endpoint.key = `not-${KEY}`;
  horon.configure({ profile: 'headers = { x-team = "a" }' });
  horon.write(horon.configFile, horon.read(horon.configFile).replace("/v1", "/v1?token=in-the-address-123"));
  await startKeyring(horon);
  const app = await openSettings(horon, "Providers");
  await app.click(button("Edit scripted"));
  await app.click(button("Paste a key"));
  await app.type("input[name=key]", endpoint.key);
  await app.keys("Enter");
  await app.click({ css: "[role=option]", text: MODEL });
  await app.find(words("key in the keychain"));
  expect(endpoint.turns.at(-1)?.headers).toMatchObject({ authorization: `Bearer not-${KEY}`, "x-team": "a" });
  expect(endpoint.turns.at(-1)?.path).toContain("?token=in-the-address-123");

  await app.click(button("More for scripted"));
  await app.click(item("Forget the key"));
  await app.click(CONFIRM);
  await app.find(words("· no key"));
  await app.gone(words("Works"));
});

test("providers: changing the model leaves the rest of a profile as it was written", async ({ horon, endpoint }) => {
  endpoint.fallback = (request) => call(request.body.tools?.[0]?.function.name ?? "", {});
  horon.configure({ profile: 'api_key_command = "echo fallback"' });
  const written = horon.read(horon.configFile);
  const app = await openSettings(horon, "Providers");
  await app.click(button("Edit scripted"));
  await app.click(button("Connect"));
  await app.type("[cmdk-input]", "unlisted");
  await app.keys("Enter");
  await app.find(words("Works"));
  const expected = written.replace(`default_model = "${MODEL}"`, 'default_model = "unlisted"');
  expect(horon.read(horon.configFile).trim()).toBe(expected.trim());
});

test("permissions: rules come and go, and trust covers only what was shown", async ({ horon }) => {
  horon.write(".horon/config.toml", "# The first version\n");
  const { client } = await horon.session();
  const cwd = horon.project;
  const app = await openSettings(horon, "Permissions");
  const field = "input[aria-label='New rule']";
  await app.click(button("Effect"));
  await app.click(item("Deny"));
  await app.type(field, "bash(git push");
  await app.keys("Enter");
  await app.find(alert("The rule was not added"));
  await app.type(field, ")");
  await app.keys("Enter");
  await app.find(".settings-rule");
  expect((await client.call("rules.list", { cwd })).rules).toEqual([
    { rule: "bash(git push)", deny: true, source: "saved" },
  ]);
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button("Remove bash"));
  await app.gone(".settings-rule");
  expect((await client.call("rules.list", { cwd })).rules).toEqual([]);

  const trusted = async () => (await client.call("trust.get", { cwd })).trusted;
  await app.click(button("Review"));
  await app.find(words("The first version"));
  expect(await seriousFindings(app)).toEqual([]);
  horon.write(".horon/config.toml", "# The second version\n");
  await app.click(CONFIRM);
  await app.find(".dialog-body [role=alert]");
  expect(await trusted()).toBe(false);
  await app.click(button("Cancel"));
  await app.click(button("Review"));
  await app.find(words("The second version"));
  await app.click(CONFIRM);
  await app.find(words("You trust this project's files"));
  expect(await trusted()).toBe(true);
  await app.click(button("Review"));
  await app.click(button("Withdraw the trust"));
  await app.find(words("This project's files are off"));
  expect(await trusted()).toBe(false);
});

test("privacy: transcripts are shared only once confirmed, and telemetry turns off", async ({ horon, endpoint }) => {
  horon.configure({ tables: `[telemetry]\nendpoint = "${endpoint.origin}/counts"` });
  const client = await horon.client();
  const telemetry = () => client.call("telemetry.get", {});
  const app = await openSettings(horon, "Privacy");
  await app.find(words(`They go to ${new URL(endpoint.origin).host}`));
  await app.click(button("Show the data"));
  await app.find(".dialog .card");
  expect(await seriousFindings(app)).toEqual([]);

  await app.click(toggle("Share transcripts", false));
  await app.click(button("Cancel"));
  expect((await telemetry()).share_transcripts).toBe(false);
  await app.click(toggle("Share transcripts", false));
  await app.click(CONFIRM);
  await app.find(toggle("Share transcripts", true));
  expect((await telemetry()).share_transcripts).toBe(true);

  await app.click(toggle("Share usage counts", true));
  await app.find(words("No conversation is sent"));
  expect((await telemetry()).disabled_by).toEqual(["no_telemetry"]);
  await app.click(toggle("Share transcripts", true));
  await app.find(toggle("Share transcripts", false));
  expect((await telemetry()).share_transcripts).toBe(false);
});

test("privacy: an opt-out in the environment is named, and holds the switch", async ({ horon }) => {
  horon.env.DO_NOT_TRACK = "1";
  const app = await openSettings(horon, "Privacy");
  await app.find(words("Turned off by DO_NOT_TRACK"));
  await app.find(`${toggle("Share usage counts", false)}:disabled`);
});

test("privacy: sessions are copied to a folder, on request only", async ({ horon, endpoint }) => {
  endpoint.script(say("Worth keeping."));
  const session = await horon.session();
  await session.prompt("Hello");
  await session.events.next("turn_ended");
  const copies = join(horon.user, "copies");
  horon.write(join(copies, "note"), "");
  const app = await openSettings(horon, "Privacy");
  await app.click(button("Choose a destination"));
  await app.click(button("S3 bucket"));
  await app.click(button("Save"));
  await app.find(alert("The destination was not saved"));
  await app.type("input[name=bucket]", "mine");
  await app.type("input[name=endpoint]", endpoint.origin);
  await app.keys("Enter");
  await app.find(alert("AWS_ACCESS_KEY_ID is not set"));
  expect((await session.client.call("cloud.status", {})).destination).toBeNull();
  expect(await seriousFindings(app)).toEqual([]);

  await app.click({ css: "[role=radio]", text: "Folder" });
  await app.type("input[name=path]", "~/copies");
  await app.keys("Enter");
  await app.find(words("To copy: 1 session"));
  expect(readdirSync(copies)).toEqual(["note"]);
  await app.click(button("Sync now"));
  await app.find(words("Copied 1 session"));
  const log = readdirSync(copies, { recursive: true, encoding: "utf8" }).find((path) => path.endsWith("events.jsonl"));
  expect(horon.read(join(copies, log ?? ""))).toContain("Worth keeping.");

  await app.click(button("Change"));
  await app.click(button("Turn off"));
  await app.find(button("Choose a destination"));
  expect((await session.client.call("cloud.status", {})).destination).toBeNull();
});

test("disk use and the log show what is on the disk", async ({ horon }) => {
  const app = await openSettings(horon, "Disk use");
  await app.find(words("in all"));
  horon.write(join(horon.home, "cache", "filler"), Buffer.alloc(25_000_000));
  await app.click(button("Measure again"));
  expect(await app.text({ css: ".settings-row", text: "25 MB" })).toMatch(/^Cache/);
  expect(await seriousFindings(app)).toEqual([]);

  await app.click({ css: "[role=tab]", text: "Logs" });
  const [first = ""] = (await until("a line in the log", () => horon.logs())).split("\n");
  await app.find({ css: ".settings-log pre", text: first });
  expect(await seriousFindings(app)).toEqual([]);
});

test("tools: image generation with its model, and a plugin that asks before it is on or off", async ({
  horon,
  endpoint,
}) => {
  horon.write(join(horon.home, "plugins/notes.so"), "not a library");
  const app = await openSettings(horon, "Tools");
  await app.find(words("BRAVE_SEARCH_API_KEY"));
  await app.click(toggle("Generate images", false));
  await app.find(toggle("Generate images", true));
  endpoint.pages.set("/v1/models", json({ data: [{ id: "gpt-image-1" }] }));
  await app.type("input[aria-label='Image model']", "painter");
  await app.until("return document.querySelector('datalist > [value=gpt-image-1]') !== null");
  await app.keys("Enter");
  await until("the model in the config", () => horon.read(horon.configFile).includes('image = "painter"'));

  await app.click(toggle("Load notes", false));
  await app.find(words("all your rights"));
  await app.click(CONFIRM);
  await app.find(toggle("Load notes", true));
  await app.gone(".dialog-foot");
  expect(await seriousFindings(app)).toEqual([]);
  endpoint.script(say("Done."));
  expect((await horon.cli(["run", "Go"])).stderr).toContain("The plugin notes could not be loaded");
  expect(endpoint.turns[0]?.raw.toString()).toContain('"generate_image"');

  await app.click(toggle("Load notes", true));
  await app.click(CONFIRM);
  await app.find(toggle("Load notes", false));
  expect(horon.read(horon.configFile)).not.toContain("notes");
});

test("agents and skills: what there is, what is broken, and the workers' model", async ({ horon, endpoint }) => {
  horon.configure({ profile: 'roles = { worker = "quick" }' });
  horon.write(join(horon.home, "agents/critic.md"), "---\ndescription: Finds faults.\n---\nCriticise.");
  horon.write(join(horon.home, "skills/release/SKILL.md"), "---\ndescription: Cut a release.\n---\nSteps.");
  horon.write(join(horon.home, "skills/bare/SKILL.md"), "No description.");
  const app = await openSettings(horon, "Agents and skills");
  await app.find(words("Finds faults."));
  await app.find(words("Cut a release."));
  await app.find({ css: ".settings-group", text: "skills/bare/SKILL.md" });
  expect(await seriousFindings(app)).toEqual([]);
  await app.click("input[aria-label='Worker model'][value=quick]");
  endpoint.script(refuse(404, "The model `quickx` does not exist."));
  await app.keys("End");
  await app.type(null, "x");
  await app.keys("Enter");
  await app.find(alert("It was not saved"));
  expect(horon.read(horon.configFile)).toContain('worker = "quick"');
  await app.keys("Control+a", "Backspace", "Tab");
  await until("the role to leave the config", () => !horon.read(horon.configFile).includes("worker"));
});

test("permissions: where there is no sandbox, the steps that mend it can be copied", async ({ horon }) => {
  // The daemon starts with a path on which there is no bubblewrap.
  const client = await horon.client({ PATH: horon.runtime });
  const { sandbox_steps: steps } = await client.call("daemon.info", {});
  expect(steps.join("\n")).toContain("bubblewrap");
  const app = await openSettings(horon, "Permissions");
  await app.find(alert("is not installed"));
  expect(await app.text(".sandbox-steps pre")).toBe(steps.join("\n"));
  expect(await seriousFindings(app)).toEqual([]);
  await app.click(button("Copy the steps"));
  await app.find(button("Copied"));
  expect((await horon.spawn("xclip", ["-selection", "clipboard", "-out"]).finished).stdout).toBe(steps.join("\n"));
});
