// The door to the network: the ledger, credentials, redirects, proxies and certificates.

import { mkdirSync, rmSync } from "node:fs";
import { createServer } from "node:https";
import { selfSigned } from "../harness/certificate.ts";
import { filesHolding } from "../harness/files.ts";
import { test as base, call, Endpoint, expect, KEY, refuse, say, until } from "../harness/index.ts";
import { closeServer, listen, portOf } from "../harness/loopback.ts";

const test = base.extend<{ second: Endpoint }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads what a fixture needs from this pattern.
  second: async ({}, use) => {
    const second = await Endpoint.start();
    await use(second);
    await second.close();
  },
});

function received(endpoint: Endpoint) {
  return [...endpoint.turns, ...endpoint.side, ...endpoint.other];
}

function redirect(location: string) {
  return { parts: [], status: 307, headers: { location } };
}

test("the ledger holds just what the servers received, exactly, after a crash", async ({ horon, endpoint, second }) => {
  horon.write("notes.md", "naïve ✓ line\n".repeat(2_000));
  const read = call("read", { path: "notes.md" });
  endpoint.script(read, refuse(500, "once"), read, redirect(`${second.url}/chat/completions`), say("two"));
  second.script(say("word ".repeat(3_000)));
  const session = await horon.session();
  for (const text of ["first", "second"]) {
    await session.prompt(text);
    await session.events.next("turn_ended");
  }
  await session.client.call("session.compact", { session: session.id });
  await session.events.next("turn_ended");
  await session.client.call("provider.models", {});
  await until("the title and the summary", () => endpoint.side.length === 2);
  session.client.close();
  await horon.killDaemon();

  const client = await horon.client();
  const recorded: string[] = [];
  const purposes = new Set<string>();
  for (const owner of [session.id, "daemon"]) {
    for (const { id, method, url, bytes, purpose } of (await client.call("egress.list", { session: owner })).entries) {
      const { body } = await client.call("egress.get", { session: owner, id });
      recorded.push(`${method} ${url} ${bytes} ${body}`);
      purposes.add(purpose);
    }
  }
  const arrived = [endpoint, second].flatMap((server) =>
    received(server).map(({ method, path, raw }) => `${method} ${server.origin}${path} ${raw.length} ${raw}`),
  );
  expect(recorded.sort()).toEqual(arrived.sort());
  expect([...purposes].sort()).toEqual(["compaction", "models", "title", "turn"]);
});

test("a request that cannot be recorded is not sent", async ({ horon, endpoint }) => {
  horon.configure({ profile: "context_window = 100000" });
  endpoint.fallback = refuse(400, "no");
  const session = await horon.session();
  await session.prompt("a marker");
  await session.events.next("turn_ended");
  const ledgers = filesHolding(horon.home, "chat/completions").filter((file) => file.includes(session.id));
  expect(ledgers).toHaveLength(1);
  for (const ledger of ledgers) {
    rmSync(ledger);
    mkdirSync(ledger);
  }
  await session.prompt("again");
  expect((await session.events.next("turn_ended")).error?.code).toBe("storage");
  expect(received(endpoint)).toHaveLength(1);
});

test("a key that the server echoes is nowhere in the home or in any event", async ({ horon, endpoint }) => {
  const echo = `The key ${KEY} is no good.`;
  const inside = { parts: [`data: ${JSON.stringify({ error: { message: echo } })}\n\n`] };
  endpoint.script(refuse(500, echo), inside, say("ok"), { parts: [`<p>${echo}`] }, refuse(401, echo));
  endpoint.sideReply = refuse(400, echo);
  const session = await horon.session();
  for (const code of [undefined, "wrong_path", "auth"]) {
    await session.prompt("go");
    expect((await session.events.next("turn_ended")).error?.code).toBe(code);
  }
  await horon.cli(["stop"]);
  const events = JSON.stringify(session.events.events);
  expect(events).toContain("The key [redacted] is no good.");
  expect(events).not.toContain(KEY);
  expect(filesHolding(horon.home, KEY)).toEqual([]);
});

test("a redirect takes credentials along within its origin only", async ({ horon, endpoint, second }) => {
  horon.configure({ profile: 'headers = { x-gateway = "pass" }' });
  endpoint.script(redirect("/v1/chat/completions?moved"), redirect(`${second.url}/chat/completions`));
  second.script(say("arrived"));
  expect((await horon.cli(["run", "go"])).stdout).toBe("arrived\n");
  const sent = [...endpoint.turns, ...second.turns].map(({ headers }) => [headers.authorization, headers["x-gateway"]]);
  const credentials = [`Bearer ${KEY}`, "pass"];
  expect(sent).toEqual([credentials, credentials, [undefined, undefined]]);
});

test("a redirect loop ends", async ({ horon, endpoint }) => {
  endpoint.fallback = redirect("/v1/chat/completions");
  expect((await horon.cli(["run", "go"])).stderr).toContain("more than 10 times");
  expect(endpoint.turns).toHaveLength(11);
});

test("the proxy is the client's, and loopback has none", async ({ horon, endpoint, second }) => {
  // The name is never looked up: both proxies are this test's servers, and answer in its place.
  const remote = 'base_url = "http://model.invalid/v1"\nauth = "none"\ndefault_model = "m"\ncontext_window = 100000';
  horon.configure({ tables: `[providers.remote]\n${remote}` });
  endpoint.fallback = say("first server");
  second.fallback = say("second server");
  await horon.client({ http_proxy: endpoint.origin });
  const env = { http_proxy: second.origin.replace("//", "//me:proxy-password@") };

  expect((await horon.cli(["run", "--provider-profile", "remote", "go"], { env })).stdout).toBe("second server\n");
  expect(second.turns[0]?.path).toBe("http://model.invalid/v1/chat/completions");
  expect(second.turns[0]?.headers["proxy-authorization"]).toBe(`Basic ${btoa("me:proxy-password")}`);
  expect((await horon.cli(["run", "go"], { env })).stdout).toBe("first server\n");
  expect(filesHolding(horon.home, "proxy-password")).toEqual([]);
});

test("SSL_CERT_FILE is the client's, and a connection is reused", async ({ horon, onTestFinished }) => {
  const { key, cert, keyFile, certFile } = selfSigned(horon.root, "IP:127.0.0.1");
  let connections = 0;
  const server = createServer({ key, cert }, (request, response) => {
    request.resume().on("end", () => response.end(say("secure").parts.join("")));
  }).on("secureConnection", () => connections++);
  await listen(server);
  onTestFinished(() => closeServer(server));
  const url = `https://127.0.0.1:${portOf(server)}/v1`;
  horon.configure({ tables: `[providers.tls]\nbase_url = "${url}"\nauth = "none"\ndefault_model = "m"` });

  const trusting = await horon.client({ SSL_CERT_FILE: certFile });
  for (let round = 0; round < 10; round++) await trusting.call("provider.test", { profile: "tls" });
  expect(connections).toBeLessThan(5);
  const attempt = async (env: Record<string, string>) =>
    (await horon.client(env)).call("provider.test", { profile: "tls" });
  await expect(attempt({})).rejects.toThrow(/not trusted.*SSL_CERT_FILE/);
  await expect(attempt({ SSL_CERT_FILE: keyFile })).rejects.toThrow(/SSL_CERT_FILE.*no PEM certificate/);
});
