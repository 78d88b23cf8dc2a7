// The config file, and where keys come from.

import { lstatSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, KEY, say, startBus, startKeyring, test, until } from "../harness/index.ts";

const profile = (url: string, more: string) => `[providers.p]\nbase_url = "${url}"\ndefault_model = "m"\n${more}\n`;

test("the file works as Windows editors save it, with a slash after the URL", async ({ horon, endpoint }) => {
  endpoint.fallback = say("Hello");
  for (const encoding of ["utf8", "utf16le"] as const) {
    const text = `\ufeff# é\n${profile(`${endpoint.url}/`, `extra_body = { saved = "${encoding}" }`)}`;
    writeFileSync(horon.configFile, text.replaceAll("\n", "\r\n"), encoding);
    expect(await horon.cli(["run", "go"])).toEqual({ code: 0, stdout: "Hello\n", stderr: "" });
    expect(endpoint.turns.at(-1)?.body.saved).toBe(encoding);
  }
});

test("a broken file names line and cause; a running daemon keeps the last good one", async ({ horon, endpoint }) => {
  endpoint.fallback = say("Hello");
  const broken = () => writeFileSync(horon.configFile, "[provider]\n\ndefault_model = big\n");
  broken();
  expect(await horon.cli(["run", "go"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/toml.*line 3.*quoted/),
  });
  expect((await horon.cli(["doctor"])).code).toBe(1);
  horon.configure({ profile: "contxt_window = 9000" });
  expect(await horon.cli(["run", "go"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("mean context_window?"),
  });
  const changes: string[] = [];
  const client = await horon.client();
  client.watch((change) => changes.push(change.type));
  await until("the change", () => {
    broken();
    return changes.includes("config");
  });
  expect(await horon.cli(["run", "go"])).toMatchObject({ code: 0, stderr: expect.stringMatching(/last good.*line 3/) });
});

test("an edit keeps comments and links, and one that would break the file is refused", async ({ horon }) => {
  horon.configure({ profile: "# mine" });
  renameSync(horon.configFile, `${horon.root}/dotfile`);
  symlinkSync(`${horon.root}/dotfile`, horon.configFile);
  const client = await horon.client();
  const edit = (key: string, value: unknown) =>
    client.call("config.edit", { edits: [{ key: ["providers", "scripted", key], value }] });
  expect((await edit("default_model", "other")).profiles[0]?.default_model).toBe("other");
  await expect(edit("base_url", "nowhere")).rejects.toMatchObject({ code: "config" });
  expect(horon.read(horon.configFile)).toMatch(/base_url = "http.*"other"\n# mine/s);
  expect(lstatSync(horon.configFile).isSymbolicLink()).toBe(true);
});

test("a key can come from a command or go in any header, and a server may need none", async ({ horon, endpoint }) => {
  endpoint.fallback = say("Hello");
  const sent = async (more: string) => {
    writeFileSync(horon.configFile, profile(endpoint.url, more));
    const { code, stderr } = await horon.cli(["run", "go"]);
    const { authorization, "x-key": other } = endpoint.turns.at(-1)?.headers ?? {};
    return code === 0 ? [authorization, other] : stderr;
  };
  expect(await sent(`api_key_command = 'printf "from-$SCRIPTED_KEY\\r\\nuser: me"'`)).toEqual([
    `Bearer from-${KEY}`,
    undefined,
  ]);
  expect(await sent('auth = "header"\nauth_header = "x-key"\napi_key_env = "SCRIPTED_KEY"')).toEqual([undefined, KEY]);
  expect(await sent('auth = "none"\napi_key_env = "SCRIPTED_KEY"')).toEqual([undefined, undefined]);
  expect(await sent("")).toEqual([undefined, undefined]);
  expect(await sent('api_key_command = "exit 4"')).toMatch(/api_key_command.*failed.*4/);
  expect(await sent('api_key_env = "UNSET"')).toContain("Set UNSET");
});

test("without a keychain the other ways are offered, and one that appears is used", async ({ horon, endpoint }) => {
  await startBus(horon);
  delete horon.env.SCRIPTED_KEY;
  endpoint.key = KEY;
  endpoint.fallback = say("Hello");
  const set = () => horon.cli(["auth", "set", "scripted"], { input: `${KEY}\r\n` });
  const remove = () => horon.cli(["auth", "remove", "scripted"]);
  expect(await set()).toMatchObject({ code: 1, stderr: expect.stringMatching(/api_key_env.*api_key_command/) });
  expect(await remove()).toMatchObject({ code: 1, stderr: expect.stringMatching(/unlock it, and try again\.$/m) });

  await startKeyring(horon);
  expect(await set()).toMatchObject({ code: 0, stdout: "The key is stored.\n" });
  await horon.cli(["stop"]);
  expect((await horon.cli(["auth", "status"])).stdout).toBe("scripted  keychain\n");
  expect((await horon.cli(["run", "go"])).stdout).toBe("Hello\n");
  expect((await horon.spawn("grep", ["-r", KEY, horon.home]).finished).code).toBe(1);
  expect((await remove()).code).toBe(0);
  expect(await horon.cli(["run", "go"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("auth set scripted"),
  });
});

test("a key that the endpoint refuses does not replace one that works", async ({ horon, endpoint }) => {
  delete horon.env.SCRIPTED_KEY;
  endpoint.key = KEY;
  endpoint.fallback = say("Hello");
  await startKeyring(horon);
  const set = (input: string, ...flags: string[]) => horon.cli(["auth", "set", "scripted", ...flags], { input });
  const works = async () => (await horon.cli(["run", "go"])).code === 0;
  await set(KEY);
  expect(await set("mistyped-123456")).toMatchObject({ code: 1, stderr: expect.stringContaining("stored one stays") });
  expect(await works()).toBe(true);
  endpoint.key = "renewed-123456";
  expect((await set(endpoint.key)).code).toBe(0);
  expect(await works()).toBe(true);
  expect((await set("mistyped-123456", "--force")).code).toBe(0);
  expect(await works()).toBe(false);
  expect((await horon.spawn("grep", ["-r", "mistyped-123456", horon.home]).finished).code).toBe(1);
});

test("removing a table keeps the comments around it", async ({ horon }) => {
  const rest = horon.read(horon.configFile).trimEnd();
  horon.write(horon.configFile, `# My notes\n\n[mcp.old] # for now\ncommand = "true"\n\n${rest}\n`);
  expect((await horon.cli(["mcp", "remove", "old"])).code).toBe(0);
  expect(horon.read(horon.configFile)).toBe(`# My notes\n\n# for now\n\n${rest}\n`);
});
