// Native plugins, compiled with `cc` and called in a turn.

import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { playCalls } from "../harness/calls.ts";
import { type Call, call, expect, type Installation, REPOSITORY, test, until } from "../harness/index.ts";

const SDK = join(REPOSITORY, "sdk/plugin");
const ENDING = { darwin: "dylib", win32: "dll" }[process.platform as string] ?? "so";
const VERSION = "uint32_t horon_plugin_abi(void) { return HORON_PLUGIN_ABI; }";

function compile(horon: Installation, name: string, source: string, ...flags: string[]): void {
  mkdirSync(join(horon.home, "plugins"), { recursive: true });
  const library = join(horon.home, "plugins", `${name}.${ENDING}`);
  execFileSync("cc", ["-shared", "-fPIC", "-I", SDK, ...flags, "-o", library, source]);
}

function install(horon: Installation, name: string, code: string): void {
  const includes = ["horon_plugin.h", "stdio.h", "string.h", "unistd.h"].map((header) => `#include <${header}>\n`);
  compile(horon, name, horon.write(`${name}.c`, includes.join("") + code));
}

/** The source of a plugin that offers these tools and runs `onCall` for each call. */
function offering(names: string[], onCall = ""): string {
  const tools = JSON.stringify(JSON.stringify({ tools: names.map((name) => ({ name, description: "A tool." })) }));
  return `${VERSION} void horon_plugin_handle(const char *frame, horon_reply reply, void *context) {
    if (strstr(frame, "data_dir")) { reply(context, ${tools}); return; } ${onCall} }`;
}

const remember = (note: unknown): Call => ["plugin__notes__remember", { note }];
const RECALL: Call = ["plugin__notes__recall", {}];

test("the example keeps notes in its folder, follows its config, and asks first", async ({ horon, endpoint }) => {
  compile(horon, "notes", join(SDK, "notes.c"), "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror");
  horon.configure({ tables: "[plugins.notes]\nlongest = 40" });
  const note = 'Say "naïve" \\ } ✓\0';
  const calls = [remember("refused"), remember(note), remember("x".repeat(41))];
  const { results, asked } = await playCalls(await horon.session(), endpoint, calls, ["deny", "always"]);
  expect(results).toMatchObject([
    { status: "denied" },
    { status: "ok", output: "Noted." },
    { status: "error", output: "That note is too long. Shorten it." },
  ]);
  expect(asked[1]).toMatchObject({ subject: { arguments: { note } }, rules: ["tool(plugin__notes__remember)"] });
  expect([
    horon.exists(`${horon.home}/plugins/notes/notes`),
    horon.exists(`${horon.home}/cache/plugins/notes`),
  ]).toEqual([true, true]);

  horon.configure({ tables: "[plugins.notes]\nlongest = 4100" });
  const later = await playCalls(await horon.session({ mode: "full" }), endpoint, [remember("x".repeat(41)), RECALL]);
  expect(later.outputs[1]).toBe(`${note}\n${"x".repeat(41)}\n`);
});

test("a library is loaded only while the config names it", async ({ horon, endpoint }) => {
  const mark = join(horon.root, "loaded");
  const onLoad = `__attribute__((constructor)) static void mark(void) { fclose(fopen("${mark}", "w")); }`;
  install(horon, "quiet", onLoad + offering(["hum"], 'reply(context, "{\\"text\\":\\"Hm.\\"}");'));
  const session = await horon.session({ mode: "full" });
  const hum = async () => (await playCalls(session, endpoint, [["plugin__quiet__hum", {}]])).outputs[0];
  expect(await hum()).toContain("There is no tool");
  expect(horon.exists(mark)).toBe(false);
  horon.configure({ tables: "[plugins.quiet]" });
  expect([await hum(), horon.exists(mark)]).toEqual(["Hm.", true]);
  expect(JSON.stringify(endpoint.turns.at(-1)?.body.tools)).toContain("plugin__quiet__hum");
  horon.configure();
  expect(await hum()).toContain("There is no tool");
});

test("an unfit plugin is refused by name, once, and the turn goes on", async ({ horon, endpoint }) => {
  const causes = {
    absent: `has no library: put it at ${horon.home}/plugins/absent.${ENDING}`,
    future: "is built for ABI version 2, and this Horon has version 1",
    half: "lacks the symbol horon_plugin_handle",
    notes: "did not start: longest must be a number",
    other: "lacks the symbol horon_plugin_abi",
    spaced: 'offers "plugin__spaced__a b"',
    text: "could not be loaded",
    twice: "offers plugin__twice__a twice",
  };
  install(horon, "future", "uint32_t horon_plugin_abi(void) { return 2; }");
  install(horon, "half", VERSION);
  compile(horon, "notes", join(SDK, "notes.c"));
  install(horon, "other", "int other;");
  install(horon, "spaced", offering(["a b"]));
  horon.write(`${horon.home}/plugins/text.${ENDING}`, "words");
  install(horon, "twice", offering(["a", "a"]));
  const tables = Object.keys(causes).map((name) => `[plugins.${name}]\nlongest = "many"`);
  horon.configure({ tables: tables.join("\n") });
  const session = await horon.session({ mode: "full" });
  await playCalls(session, endpoint, [RECALL]);
  expect(session.events.all("warning").map(({ text }) => text)).toEqual(
    Object.entries(causes).map(([name, cause]) => expect.stringContaining(`The plugin ${name} ${cause}`)),
  );
  expect(JSON.stringify(endpoint.turns[0]?.body.tools)).not.toContain("plugin__");

  install(horon, "future", offering(["mended"]));
  await playCalls(await horon.session(), endpoint, []);
  expect(JSON.stringify(endpoint.turns.at(-1)?.body.tools)).toContain("plugin__future__mended");
});

test("a wrong answer fails its call, and one that never comes holds up no stop", async ({ horon, endpoint }) => {
  const mark = join(horon.root, "hanging");
  const onCall = `if (strstr(frame, "garble")) reply(context, "{oops");
    if (strstr(frame, "hang")) { fclose(fopen("${mark}", "w")); for (;;) sleep(1); }`;
  install(horon, "rude", offering(["mute", "garble", "hang"], onCall));
  horon.configure({ tables: "[plugins.rude]" });
  const session = await horon.session({ mode: "full" });
  const calls = ["mute", "garble"].map((name): Call => [`plugin__rude__${name}`, {}]);
  expect((await playCalls(session, endpoint, calls)).outputs).toEqual([
    "The plugin rude returned without an answer.",
    expect.stringContaining("The plugin rude answered with a wrong frame"),
  ]);
  endpoint.script(call("plugin__rude__hang", {}));
  await session.prompt("Go.");
  await until("the call", () => horon.exists(mark));
  await session.client.call("session.cancel", { session: session.id });
  expect((await session.events.next("tool_finished")).status).toBe("interrupted");
  session.client.close();
  expect((await horon.cli(["stop"])).code).toBe(0);
});

test("the command line lists, enables and disables plugins, and keeps the keys of one that is on", async ({
  horon,
  endpoint,
}) => {
  compile(horon, "libnotes", join(SDK, "notes.c"));
  horon.configure({ tables: "[plugins.gone]\nkept = 1" });
  const plugins = async (...words: string[]) => JSON.parse((await horon.cli(["plugins", ...words, "--json"])).stdout);
  const library = join(horon.home, "plugins", `libnotes.${ENDING}`);
  expect(await plugins("list")).toEqual([
    { name: "gone", enabled: true, library: null },
    { name: "notes", enabled: false, library },
  ]);
  await plugins("enable", "gone");
  expect(horon.read(horon.configFile)).toContain("kept = 1");

  await plugins("enable", "notes");
  const { outputs } = await playCalls(await horon.session({ mode: "full" }), endpoint, [remember("this")]);
  expect(outputs).toEqual(["Noted."]);
  expect(await plugins("disable", "gone")).toEqual([{ name: "notes", enabled: true, library }]);
  expect(await horon.cli(["plugins", "enable", "other"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("There is no plugin other"),
  });
});
