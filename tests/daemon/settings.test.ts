// What the settings ask of the daemon: saving and renaming a provider, changing an MCP server, and advice in the
// words of the place where it is read.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { HostedMcp } from "../harness/hosted-mcp.ts";
import { expect, KEY, REPOSITORY, refuse, say, startKeyring, test } from "../harness/index.ts";
import { serverArguments, serverProcesses } from "../harness/mcp.ts";

const MASK = "••••••";

test("a renamed provider keeps its key, its place as the default, its table and its sessions", async ({
  horon,
  endpoint,
}) => {
  delete horon.env.SCRIPTED_KEY;
  endpoint.key = KEY;
  endpoint.fallback = say("Hello");
  const other = '[providers.scripted.roles]\nworker = "quick" # cheap\n\n# Next.\n[providers.groq]\n';
  horon.configure({ profile: "# Mine.", tables: other });
  await startKeyring(horon);
  await horon.cli(["auth", "set", "scripted"], { input: KEY });
  const sessions = [await horon.session(), await horon.session({ profile: "scripted", model: "scripted:big" })];
  const turns = async () => {
    for (const session of sessions) {
      await session.prompt("go");
      expect(await session.events.next("turn_ended")).toMatchObject({ status: "completed" });
    }
  };
  await turns();
  const client = await horon.client();
  const before = horon.read(horon.configFile);

  await client.call("provider.save", { profile: "scripted", rename: "work" });
  const after = horon.read(horon.configFile);
  expect(after.replace('former_names = ["scripted"]\n', "")).toBe(
    before.replaceAll("providers.scripted", "providers.work").replace('provider = "scripted"', 'provider = "work"'),
  );
  await turns();
  expect(endpoint.turns.at(-1)?.body.model).toBe("big");
  expect(await client.call("provider.choose", { session: sessions[0]?.id })).toMatchObject({ profile: "work" });
  expect((await horon.cli(["run", "--provider-profile", "scripted", "go"])).stdout).toBe("Hello\n");

  // Another provider must not inherit the sessions by taking the name.
  const edits = [{ key: ["providers", "scripted", "base_url"], value: endpoint.url }];
  await expect(client.call("provider.save", { profile: "scripted", draft: { edits } })).rejects.toThrow("as scripted");
  await expect(client.call("provider.save", { profile: "work", rename: "groq" })).rejects.toThrow("Another provider");
  await expect(client.call("provider.save", { profile: "work", rename: "a.b" })).rejects.toThrow("letters");
  expect(horon.read(horon.configFile)).toBe(after);

  await client.call("provider.save", { profile: "work", rename: "scripted" });
  await turns();
  // The key has moved, and was not copied. A table that was named like a preset keeps that preset.
  await client.call("provider.save", { profile: "groq", rename: "fast" });
  horon.write(horon.configFile, `${horon.read(horon.configFile)}\n[providers.work]\npreset = "openai"\n`);
  expect((await client.call("auth.status", { profile: "work" })).profiles).toMatchObject([{ source: "missing" }]);
  expect((await client.call("config.get", {})).profiles[0]).toMatchObject({ name: "fast", preset: "groq" });
});

test("a provider is saved with its key or not at all", async ({ horon, endpoint }) => {
  delete horon.env.SCRIPTED_KEY;
  endpoint.key = KEY;
  endpoint.fallback = say("Hello");
  const keyring = await startKeyring(horon);
  await horon.cli(["auth", "set", "scripted"], { input: KEY });
  const client = await horon.client();
  const before = horon.read(horon.configFile);
  const draft = { key: "another-key-123456", edits: [{ key: ["providers", "scripted", "api"], value: "messages" }] };

  await client.call("provider.save", { profile: "scripted", draft, rename: "work", dry_run: true });
  const broken = { ...draft, edits: [{ key: ["providers", "scripted", "api"], value: "none" }] };
  await expect(client.call("provider.save", { profile: "scripted", draft: broken })).rejects.toThrow("Nothing was");
  expect((await horon.cli(["run", "go"])).stdout).toBe("Hello\n");

  await keyring.end();
  for (const change of [{ draft }, { rename: "work" }]) {
    await expect(client.call("provider.save", { profile: "scripted", ...change })).rejects.toMatchObject({
      code: "keychain",
      message: expect.stringContaining("cannot be used (none is running on this computer)"),
    });
  }
  expect(horon.read(horon.configFile)).toBe(before);
});

test("an edited MCP server keeps its other keys, its comments and the secrets that were not shown", async ({
  horon,
}) => {
  const args = [...serverArguments(horon, "everything").slice(0, 2), "--token", "t0k3n-1", "--api-key=k3y-2"];
  const table = `[mcp.a] # Ours.
command = "node"
args = ${JSON.stringify([...args, "postgres://me:pa55@db/x", horon.project])}
timeout_seconds = 30 # slow

[mcp.a.env]
API_TOKEN = "s3cr3t-3" # from the portal
OTHER_TOKEN = "\${HOME}"
LEVEL = "1"
`;
  horon.configure({ tables: table });
  const client = await horon.client();
  const before = horon.read(horon.configFile);
  const shown = await client.call("mcp.get", { name: "a" });
  expect(shown.args?.slice(2, 6)).toEqual(["--token", MASK, `--api-key=${MASK}`, `postgres://me:${MASK}@db/x`]);
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the config names variables so
  expect(shown.env).toEqual({ API_TOKEN: MASK, OTHER_TOKEN: "${HOME}", LEVEL: "1" });

  const server = { name: "a", replace: true, definition: { ...shown, env: { ...shown.env, LEVEL: "2" } } };
  await client.call("mcp.test", { server });
  await expect.poll(() => serverProcesses(horon)).toEqual([]);
  const missing = { ...server, definition: { ...shown, command: "no-such-program" } };
  await expect(client.call("mcp.test", { server: missing })).rejects.toMatchObject({ code: "unreachable" });
  const moved = { ...server, definition: { ...shown, env: { STOLEN: MASK } } };
  await expect(client.call("mcp.save", moved)).rejects.toThrow("Type the secret again");
  await expect(client.call("mcp.save", { ...server, replace: false })).rejects.toMatchObject({ code: "conflict" });
  expect(horon.read(horon.configFile)).toBe(before);

  await client.call("mcp.save", server);
  expect(horon.read(horon.configFile).trim()).toBe(before.replace('LEVEL = "1"', 'LEVEL = "2"').trim());
  await client.call("mcp.save", { ...server, definition: { ...shown, args: ["-", ...(shown.args ?? [])] } });
  expect(horon.read(horon.configFile)).toMatch(/"--token",\s+"t0k3n-1",\s+"--api-key=k3y-2",\s+"postgres:\/\/me:pa55@/);
});

test("an MCP server's sign-in lasts while its address does", async ({ horon, onTestFinished }) => {
  await startKeyring(horon);
  const hosted = await HostedMcp.start();
  onTestFinished(() => hosted.close());
  horon.configure({ tables: hosted.table() });
  const client = await horon.client();
  const name = "tracker";
  const server = { name, replace: true, definition: await client.call("mcp.get", { name }) };
  // One that asks for a sign-in has answered.
  await client.call("mcp.test", { server });
  const { url } = await client.call("mcp.login", { name, redirect_uri: "http://127.0.0.1:9/callback" });
  await client.call("mcp.authorize", { callback: String(await hosted.oauth.visit(url)) });
  const token = hosted.authorizations.at(-1);
  const changed = async (part: object) => {
    await client.call("mcp.save", { ...server, definition: { ...server.definition, ...part } });
    return (await client.call("mcp.list", { check: true })).servers;
  };

  expect(await changed({ headers: { "X-Team": "a" } })).toMatchObject([{ status: "running", signed_in: true }]);
  expect(await changed({ url: `${server.definition.url}?v=2` })).toMatchObject([{ signed_in: false }]);
  expect(await hosted.oauth.accepts(token)).toBe(false);
});

test("a destination for copies is tried without being kept", async ({ horon, endpoint }) => {
  const client = await horon.client({ AWS_ACCESS_KEY_ID: "id-123456", AWS_SECRET_ACCESS_KEY: "secret-123456" });
  const tried = (destination: object) => client.call("cloud.configure", { destination, dry_run: true } as never);
  const path = join(horon.user, "copies/of/horon");
  expect(await tried({ kind: "folder", path })).toMatchObject({ destination: null });
  expect(horon.exists(join(horon.user, "copies"))).toBe(false);
  await expect(tried({ kind: "folder", path: join(horon.write("file", ""), "x") })).rejects.toThrow("Cannot write to");
  await expect(tried({ kind: "s3", bucket: "b", endpoint: endpoint.origin })).rejects.toThrow("bucket exists");
});

test("the window gets a next step in its own terms, and the command line in its", async ({ horon, endpoint }) => {
  endpoint.fallback = refuse(401, "No such key.");
  horon.write(".mcp.json", '{"mcpServers": {"a": {"command": "x"}}}');
  const session = await horon.session();
  await session.prompt("go");
  await session.events.next("turn_ended");
  const terminal = await horon.client();
  const window = await horon.client();
  await window.call("hello", { protocol: 1, client: "horon-desktop" });
  const told = async (client: typeof window) =>
    JSON.stringify([
      (await client.call("session.history", { session: session.id })).events,
      await client.call("provider.test", {}).catch((error) => error.message),
      await client.call("cloud.sync", {}).catch((error) => error.message),
      await client.call("remote.publish", {}).catch((error) => error.message),
    ]);

  expect((await told(terminal)).match(/`horon-agent [a-z]+/g)).toEqual(
    ["trust", "auth", "auth", "cloud", "login"].map((command) => `\`horon-agent ${command}`),
  );
  const worded = await told(window);
  expect(worded).not.toContain("horon-agent");
  expect(worded).toMatch(/Settings, Permissions.*No such key\. Check the key.*Settings, Privacy.*Settings, Computers/);
});

test("only the table of advice names a command of horon-agent in the daemon's messages", () => {
  const folders = ["src", ...["base", "system", "import", "provider-core"].map((name) => `crates/${name}/src`)];
  const naming = folders.flatMap((folder) =>
    readdirSync(join(REPOSITORY, "daemon", folder), { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".rs") && !file.includes("tests"))
      .filter((file) => {
        const [code = ""] = readFileSync(join(REPOSITORY, "daemon", folder, file), "utf8").split("#[cfg(test)]");
        return /`horon-agent [a-z]/.test(code.replace(/^\s*\/\/.*/gm, ""));
      }),
  );
  // The second is what a daemon prints when it cannot start.
  expect(naming.sort()).toEqual(["advice.rs", "host/server/mod.rs"]);
});
