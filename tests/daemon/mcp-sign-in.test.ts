// Signing in to an MCP server: a real OAuth server that rotates refresh tokens, and a real keychain.

import { createServer } from "node:net";
import { join } from "node:path";
import type { McpServerInfo } from "@horon/sdk";
import { filesHolding } from "../harness/files.ts";
import { HostedMcp } from "../harness/hosted-mcp.ts";
import {
  test as base,
  type Call,
  call,
  expect,
  Gate,
  type Installation,
  json,
  play,
  say,
  startKeyring,
  until,
} from "../harness/index.ts";
import { listen, portOf } from "../harness/loopback.ts";
import { Sshd } from "../harness/sshd.ts";
import { standIn } from "../window/steps.ts";

const WHOAMI: Call = ["mcp__tracker__whoami", {}];
const FULL = ["--mode", "full"];
const ADVICE = "`horon-agent mcp login tracker`";

const test = base.extend<{ hosted: HostedMcp }>({
  hosted: async ({ horon }, use) => {
    await startKeyring(horon);
    const hosted = await HostedMcp.start();
    horon.configure({ tables: hosted.table() });
    await use(hosted);
    await hosted.close();
  },
});

async function startLogin(horon: Installation, name = "tracker") {
  const login = horon.start(["mcp", "login", name, "--no-browser"], { input: null });
  const [page] = await login.printed(/^http:\S+(?=\n)/);
  return { login, page };
}

async function signIn(horon: Installation, hosted: HostedMcp, name = "tracker", user = "ada"): Promise<URL> {
  const { login, page } = await startLogin(horon, name);
  expect((await fetch(await hosted.oauth.visit(page, "allow", user))).status).toBe(200);
  expect(await login.finished).toMatchObject({ code: 0, stdout: expect.stringContaining("Signed in") });
  return new URL(page);
}

async function list(horon: Installation, ...flags: string[]): Promise<McpServerInfo[]> {
  return JSON.parse((await horon.cli(["mcp", "list", "--json", ...flags])).stdout);
}

/** The arguments with which `dbus-send` lists Horon's entries in the keychain. */
const SEARCH = [
  ...["--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"],
  ...["org.freedesktop.Secret.Service.SearchItems", "dict:string:string:service,horon"],
];

async function entries(horon: Installation): Promise<number> {
  return (await horon.spawn("dbus-send", SEARCH).finished).stdout.split("object path").length - 1;
}

test("a session is told once to sign in, then has the tools, and no token is in any file", async ({
  horon,
  endpoint,
  hosted,
}) => {
  const { prompt, events } = await horon.session({ mode: "full" });
  expect(await horon.cli(["mcp", "list", "--check"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(ADVICE),
  });
  for (const text of ["one", "two"]) {
    endpoint.script(say("Done"));
    await prompt(text);
    await events.next("turn_ended");
  }
  expect(events.all("warning").map(({ text }) => text)).toEqual([expect.stringContaining(ADVICE)]);

  await signIn(horon, hosted);
  await hosted.oauth.revoke("token", hosted.authorizations.at(-1));
  endpoint.script(call("mcp__tracker__leak", {}), call(...WHOAMI), say("Done"));
  await prompt("three");
  await events.next("turn_ended");
  expect(events.all("tool_finished").map(({ output }) => output)).toEqual(["Bearer [redacted]", "ada"]);
  expect(await list(horon)).toMatchObject([{ status: "running", signed_in: true, error: null }]);

  const ledger: { purpose: string; method: string; url: string }[] = JSON.parse(
    (await horon.cli(["egress", "list", "daemon", "--json"])).stdout,
  );
  const sent = ledger.filter(({ purpose }) => purpose === "mcp_sign_in").map((it) => new URL(it.url).pathname);
  expect(sent.filter((path) => !path.startsWith("/.well-known/")).sort()).toEqual(["/reg", "/token", "/token"]);
  expect(sent).toContain("/.well-known/oauth-protected-resource/mcp");
  expect(hosted.oauth.issued).toHaveLength(5);
  expect(filesHolding(horon.root, ...hosted.oauth.issued)).toEqual([]);
  expect(hosted.oauth.issued.filter((secret) => endpoint.turns.at(-1)?.raw.includes(secret))).toEqual([]);
});

test("twelve sessions share one renewal, and the rotated token outlives a crash", async ({
  horon,
  endpoint,
  hosted,
}) => {
  await signIn(horon, hosted);
  await hosted.oauth.revoke("token", hosted.authorizations.at(-1));
  const before = hosted.authorizations.length;
  hosted.oauth.beforeToken = () => until("a second refusal", () => hosted.authorizations.length > before + 1);
  endpoint.fallback = (request) => (request.results.length > 0 ? say("Done") : call(...WHOAMI));
  const sessions = await Promise.all(Array.from({ length: 12 }, () => horon.session({ mode: "full" })));
  await Promise.all(
    sessions.map(async ({ prompt, events, client }) => {
      await prompt("go");
      expect((await events.next("tool_finished")).output).toBe("ada");
      await events.next("turn_ended");
      client.close();
    }),
  );
  expect(hosted.oauth.grants).toEqual(["authorization_code", "refresh_token"]);

  await horon.killDaemon();
  await hosted.oauth.revoke("token", hosted.authorizations.at(-1));
  expect(await play({ horon, endpoint }, [WHOAMI], FULL)).toEqual(["ada"]);
  expect(hosted.oauth.grants).toEqual(["authorization_code", "refresh_token", "refresh_token"]);
});

test("a token that has run out is not sent", async ({ horon, endpoint, hosted }) => {
  hosted.oauth.lifetimes.push(2);
  await signIn(horon, hosted);
  const first = `Bearer ${hosted.oauth.issued[1]}`;
  await until("the token's end", async () => !(await hosted.oauth.accepts(first)));
  const before = hosted.authorizations.length;
  expect(await play({ horon, endpoint }, [WHOAMI], FULL)).toEqual(["ada"]);
  expect(hosted.authorizations.slice(before)).toEqual([expect.not.stringContaining(first)]);
  expect(hosted.oauth.grants).toEqual(["authorization_code", "refresh_token"]);
});

test("a renewal outlasts the call that began it, and a reload", async ({ horon, endpoint, hosted }) => {
  await signIn(horon, hosted);
  await hosted.oauth.revoke("token", hosted.authorizations.at(-1));
  const gate = new Gate();
  hosted.oauth.beforeToken = gate.wait;
  const { id, client, prompt, events } = await horon.session({ mode: "full" });
  endpoint.script(call(...WHOAMI));
  await prompt("go");
  await gate.reached;
  await client.call("session.cancel", { session: id });
  await events.next("turn_ended");
  const reload = horon.cli(["reload"]);
  await until("the reload", () => horon.logs().includes("reloading"));
  gate.open();
  expect((await reload).code).toBe(0);
  expect(await play({ horon, endpoint }, [WHOAMI], FULL)).toEqual(["ada"]);
  expect(hosted.oauth.grants).toEqual(["authorization_code", "refresh_token"]);
});

test("an issuer that is down costs no sign-in, and one that has ended it asks for another", async ({
  horon,
  endpoint,
  hosted,
}) => {
  await signIn(horon, hosted);
  await hosted.oauth.revoke("token", hosted.authorizations.at(-1));
  hosted.oauth.beforeToken = () => 503;
  expect(await play({ horon, endpoint }, [WHOAMI], FULL)).toEqual([expect.stringMatching(/be renewed.*503/)]);
  hosted.oauth.beforeToken = () => undefined;
  expect(await play({ horon, endpoint }, [WHOAMI], FULL)).toEqual(["ada"]);

  await hosted.oauth.revoke("grant", hosted.authorizations.at(-1));
  expect(await play({ horon, endpoint }, [WHOAMI], FULL)).toEqual([expect.stringContaining(ADVICE)]);
  expect(await list(horon)).toMatchObject([{ status: "needs_login", signed_in: false, tools: [] }]);
  await signIn(horon, hosted);
  expect(await play({ horon, endpoint }, [WHOAMI], FULL)).toEqual(["ada"]);
});

test("a call that lacks a scope says so, and the next sign-in adds it", async ({ horon, endpoint, hosted }) => {
  const publish: Call = ["mcp__tracker__publish", {}];
  expect((await signIn(horon, hosted)).searchParams.get("scope")).toBe("read offline_access");
  const [refused, other] = await play({ horon, endpoint }, [publish, WHOAMI], FULL);
  expect([refused, other]).toEqual([expect.stringContaining(`more rights (write). Run ${ADVICE}`), "ada"]);
  expect(await list(horon)).toMatchObject([{ status: "needs_login", signed_in: true }]);
  expect((await signIn(horon, hosted)).searchParams.get("scope")).toBe("read offline_access write");
  expect(await play({ horon, endpoint }, [publish], FULL)).toEqual(["Published"]);
  // The registration and the newer tokens.
  expect(await entries(horon)).toBe(2);
});

test("each name has its own user and the issuer one client, and signing out revokes and forgets", async ({
  horon,
  endpoint,
  hosted,
}) => {
  horon.configure({ tables: hosted.table() + hosted.table("other") });
  await signIn(horon, hosted);
  const token = hosted.authorizations.at(-1);
  await signIn(horon, hosted, "other", "grace");
  expect(await play({ horon, endpoint }, [WHOAMI, ["mcp__other__whoami", {}]], FULL)).toEqual(["ada", "grace"]);
  expect([hosted.oauth.registered.length, await entries(horon)]).toEqual([1, 3]);

  expect((await horon.cli(["mcp", "logout", "tracker"])).stdout).toBe("Signed out of tracker.\n");
  expect([await hosted.oauth.accepts(token), await entries(horon)]).toEqual([false, 2]);
  expect(await list(horon)).toMatchObject([
    { name: "other", status: "running", signed_in: true },
    { name: "tracker", status: "needs_login", signed_in: false, tools: [] },
  ]);
  expect((await horon.cli(["mcp", "logout", "tracker"])).stdout).toContain("not signed in");
  expect((await horon.cli(["mcp", "remove", "other"])).code).toBe(0);
  expect(await entries(horon)).toBe(1);
});

test("a name that is given to another address does not take its token along", async ({ horon, endpoint, hosted }) => {
  await signIn(horon, hosted);
  const token = hosted.authorizations.at(-1);
  horon.configure({ tables: `[mcp.tracker]\nurl = "${endpoint.origin}/mcp"` });
  expect(await list(horon, "--check")).toMatchObject([{ status: "failed", signed_in: false }]);
  expect(new Set(endpoint.other.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
  horon.configure();
  expect([(await horon.cli(["mcp", "logout", "tracker"])).code, await entries(horon)]).toEqual([0, 1]);
  expect(await hosted.oauth.accepts(token)).toBe(false);
});

test("the command that a session is told of also signs in to a client's server", async ({
  horon,
  endpoint,
  hosted,
}) => {
  horon.configure();
  const { prompt, events } = await horon.session({ mode: "full" });
  const options = { mcp_servers: { tracker: { type: "http" as const, url: hosted.url, headers: {} } } };
  endpoint.script(say("Done"), call(...WHOAMI), say("Done"));
  await prompt("one", { options });
  expect((await events.next("warning")).text).toContain(ADVICE);
  await events.next("turn_ended");
  await signIn(horon, hosted);
  await prompt("two", { options });
  expect((await events.next("tool_finished")).output).toBe("ada");
});

test("a server that is added with scopes of its own asks for no more, in the browser that opens", async ({
  horon,
  endpoint,
  hosted,
}) => {
  horon.configure();
  const browser = standIn(horon, "xdg-open");
  expect((await horon.cli(["mcp", "add", "tracker", "--url", hosted.url, "--scope", "read"])).code).toBe(0);
  const login = horon.start(["mcp", "login", "tracker", "--json"]);
  const [page = ""] = await browser();
  await fetch(await hosted.oauth.visit(page));
  expect(JSON.parse((await login.finished).stdout)).toMatchObject({ status: "running", signed_in: true });
  const [refusal] = await play({ horon, endpoint }, [["mcp__tracker__publish", {}]], FULL);
  expect(refusal).toContain("(write). Add them to its oauth.scopes");
  expect((await signIn(horon, hosted)).searchParams.get("scope")).toBe("read offline_access");
});

test("a sandboxed command does not reach the keychain", async ({ horon, endpoint, hosted }) => {
  await signIn(horon, hosted);
  const command = `DBUS_SESSION_BUS_ADDRESS='${horon.env.DBUS_SESSION_BUS_ADDRESS}' dbus-send ${SEARCH.join(" ")}`;
  expect(await play({ horon, endpoint }, [command], FULL)).toEqual([expect.stringContaining("object path")]);
  expect(await play({ horon, endpoint }, [command])).toEqual([expect.stringContaining("Failed to open connection")]);
});

base("over SSH the browser comes back here, and the tokens stay there", async ({ horon, endpoint }) => {
  const [sshd, hosted] = await Promise.all([Sshd.start(horon, endpoint), HostedMcp.start()]);
  const { remote } = sshd;
  try {
    await startKeyring(remote);
    const profile = join(remote.user, ".profile");
    remote.write(
      profile,
      `${remote.read(profile)}export DBUS_SESSION_BUS_ADDRESS='${remote.env.DBUS_SESSION_BUS_ADDRESS}'\n`,
    );
    remote.configure({ tables: hosted.table() });
    const login = horon.start(["--host", sshd.host, "mcp", "login", "tracker", "--no-browser"]);
    const [page] = await login.printed(/^http:\S+(?=\n)/);
    await fetch(await hosted.oauth.visit(page));
    expect(await login.finished).toMatchObject({ code: 0 });
    expect([await entries(remote), await horon.daemonPid()]).toEqual([2, undefined]);
  } finally {
    await Promise.all([sshd.close(), hosted.close()]);
  }
});

test("the address can be pasted, and what belongs to no sign-in changes nothing", async ({ horon, hosted }) => {
  const { login, page } = await startLogin(horon);
  const back = await hosted.oauth.visit(page);
  const foreign = `${back.origin}${back.pathname}?code=other&state=other`;
  expect((await fetch(foreign)).status).toBe(400);
  const client = await horon.client();
  await expect(client.call("mcp.authorize", { callback: foreign })).rejects.toThrow("No sign-in waits");
  login.child.stdin.write(`${page}\n`);
  await login.printed(/That is not the address/, "stderr");
  login.child.stdin.write(`  ${back}\r\n`);
  expect(await login.finished).toMatchObject({ code: 0 });
  await expect(client.call("mcp.authorize", { callback: `${back}` })).rejects.toThrow("No sign-in waits");
  expect(await list(horon)).toMatchObject([{ status: "running", signed_in: true }]);
});

test("a refusal is reported, and a client is registered anew only after a browser that never came back", async ({
  horon,
  hosted,
}) => {
  const { login, page } = await startLogin(horon);
  await fetch(await hosted.oauth.visit(page, "deny"));
  expect(await login.finished).toMatchObject({
    code: expect.any(Number),
    stderr: expect.stringContaining("access_denied"),
  });
  expect((await login.finished).code).not.toBe(0);
  await (await startLogin(horon)).login.kill();
  expect(hosted.oauth.registered).toHaveLength(1);
  await signIn(horon, hosted);
  expect(hosted.oauth.registered).toHaveLength(2);
});

base("a project's server signs in as the client that it names, on that client's port", async ({ horon, endpoint }) => {
  await startKeyring(horon);
  const squatter = createServer();
  await listen(squatter);
  const port = portOf(squatter);
  horon.env.APP_SECRET = "a secret: with+signs";
  const app = {
    client_id: "app",
    client_secret: horon.env.APP_SECRET,
    redirect_uris: [`http://localhost:${port}/callback`],
  };
  const hosted = await HostedMcp.start([app]);
  // biome-ignore lint/suspicious/noTemplateCurlyInString: Horon fills it in.
  const oauth = { clientId: "app", clientSecret: "${APP_SECRET}", callbackPort: port, scopes: "read write" };
  horon.write(".mcp.json", JSON.stringify({ mcpServers: { tracker: { type: "http", url: hosted.url, oauth } } }));
  const failure = async () => (await horon.cli(["mcp", "login", "tracker", "--no-browser"])).stderr;
  try {
    expect([await failure(), hosted.authorizations]).toEqual([expect.stringContaining("trust"), []]);
    expect((await horon.cli(["trust", "--yes"])).code).toBe(0);
    expect(await failure()).toContain(`must end on port ${port}`);
    squatter.close();
    await signIn(horon, hosted);
    await hosted.oauth.revoke("token", hosted.authorizations.at(-1));
    expect(await play({ horon, endpoint }, [["mcp__tracker__publish", {}]], FULL)).toEqual(["Published"]);
    expect(filesHolding(horon.root, app.client_secret)).toEqual([]);

    const elsewhere = { authorization_endpoint: `${endpoint.origin}/a`, token_endpoint: `${endpoint.origin}/t` };
    endpoint.pages.set("/.well-known/oauth-authorization-server", json({ issuer: endpoint.origin, ...elsewhere }));
    hosted.issuer = endpoint.origin;
    expect(await failure()).toContain(`belongs to ${hosted.oauth.origin}`);
  } finally {
    squatter.close();
    await hosted.close();
  }
});

base("a sign-in that cannot work fails before the browser, with its cause", async ({ horon, endpoint }) => {
  const hosted = await HostedMcp.start();
  const tables = `[mcp.program]\ncommand = "node"\n[mcp.keyed]\nurl = "${hosted.url}"\nheaders.Authorization = "Bearer a"`;
  horon.configure({ tables: hosted.table() + tables });
  const failure = async (name: string) => {
    const { code, stdout, stderr } = await horon.cli(["mcp", "login", name, "--no-browser"]);
    expect([code === 0, stdout]).toEqual([false, ""]);
    return stderr;
  };
  try {
    expect(await failure("tracker")).toMatch(/keychain cannot be used.*bearer_token_env/s);
    expect([hosted.oauth.registered, horon.exists(join(horon.home, "sign-ins"))]).toEqual([[], false]);
    expect(await failure("program")).toContain("has no sign-in");
    expect(await failure("keyed")).toContain("has no sign-in");
    expect(await failure("absent")).toContain("no MCP server named absent");
    const page = { issuer: endpoint.origin, authorization_endpoint: "file:///a", token_endpoint: endpoint.origin };
    endpoint.pages.set("/.well-known/oauth-authorization-server", json(page));
    hosted.issuer = endpoint.origin;
    expect(await failure("tracker")).toContain("is no web address");
    const begin = (await horon.client()).call("mcp.login", { name: "tracker", redirect_uri: "https://a.test/" });
    await expect(begin).rejects.toThrow("on loopback");
  } finally {
    await hosted.close();
  }
});

test("an issuer that a project's file names by its metadata counts in place of the server's", async ({
  horon,
  endpoint,
  hosted,
}) => {
  hosted.issuer = endpoint.origin;
  const define = async (authServerMetadataUrl: string) => {
    const tracker = { type: "http", url: hosted.url, oauth: { authServerMetadataUrl } };
    horon.write(".mcp.json", JSON.stringify({ mcpServers: { tracker } }));
    expect((await horon.cli(["trust", "--yes"])).code).toBe(0);
  };
  await define(`${hosted.oauth.origin}/absent`);
  expect((await horon.cli(["mcp", "login", "tracker", "--no-browser"])).stderr).toContain("metadata_url gave 404");
  await define(`${hosted.oauth.origin}/.well-known/openid-configuration`);
  await signIn(horon, hosted);
  expect(endpoint.other).toEqual([]);
  expect(await play({ horon, endpoint }, [WHOAMI], FULL)).toEqual(["ada"]);
});

test("an issuer's refusal does not quote the code or the client's secret", async ({ horon, endpoint, hosted }) => {
  const [secret, code] = ["our secret:1+2", "the-code-4711"];
  horon.env.APP = secret;
  horon.configure({ tables: `${hosted.table()}oauth = { client_id = "app", client_secret_env = "APP" }` });
  hosted.issuer = endpoint.origin;
  const paths = { authorization_endpoint: `${endpoint.origin}/a`, token_endpoint: `${endpoint.origin}/t` };
  const metadata = { issuer: endpoint.origin, code_challenge_methods_supported: ["S256"], ...paths };
  endpoint.pages.set("/.well-known/oauth-authorization-server", json(metadata));
  endpoint.pages.set("/t", json({ error: "invalid_client", error_description: `Not ${secret} or ${code}` }, 401));
  const { login, page } = await startLogin(horon);
  const asked = new URL(page).searchParams;
  await fetch(`${asked.get("redirect_uri")}?code=${code}&state=${asked.get("state")}`);
  expect((await login.finished).stderr).toContain("Not [redacted] or [redacted]");
});

test("a server that redirects to another origin does not send its token along", async ({ horon, endpoint, hosted }) => {
  await signIn(horon, hosted);
  hosted.movedTo = `${endpoint.origin}/mcp`;
  await play({ horon, endpoint }, [WHOAMI], FULL);
  const arrived = endpoint.other.filter(({ path }) => path === "/mcp");
  expect(arrived.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});
