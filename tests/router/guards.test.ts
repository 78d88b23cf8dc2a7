// Who may reach the router, and where it listens.

import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { type RequestOptions, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "../harness/index.ts";
import { TOKEN } from "../harness/router.ts";
import { answer, ask, native, serveOne, test } from "./stage.ts";

const PATHS = ["/chat/completions", "/responses", "/messages", "/messages/count_tokens"];

/** A chat request through Node's own client, which can set `Host` and use a Unix socket. */
async function send(where: RequestOptions, headers: Record<string, string> = {}) {
  const all = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json", ...headers };
  const sent = request({ ...where, method: "POST", path: "/v1/chat/completions", headers: all, agent: false });
  const [response] = await once(sent.end(native("chat")[0]), "response");
  return { status: response.statusCode, text: await text(response) };
}

test("every route refuses a request without a known token", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  for (const token of ["", "guess", TOKEN.slice(0, -1), `${TOKEN}0`, router.env.MAIN_KEY]) {
    for (const path of PATHS)
      expect([token, path, (await ask(router, {}, { token, path })).status]).toEqual([token, path, 401]);
  }
  expect((await fetch(`${router.url}/models`)).status).toBe(401);
  expect([...endpoint.turns, ...endpoint.other]).toEqual([]);
});

test("a client whose variable is empty or unset has no token", async ({ router, endpoint }) => {
  router.env.EMPTY_TOKEN = "";
  const clients = '[clients.empty]\ntoken_env = "EMPTY_TOKEN"\n[clients.unset]\ntoken_env = "UNSET_TOKEN"';
  router.configure([router.account("main", endpoint), clients]);
  await router.serve();
  expect((await ask(router, {}, { token: "", headers: { "x-api-key": "" } })).status).toBe(401);
});

test("the token of the client horon is new at each start, and only its user can read it", async ({
  router,
  endpoint,
}) => {
  await serveOne(router, endpoint);
  endpoint.fallback = answer();
  const file = join(router.folder, "running.json");
  const { token } = JSON.parse(readFileSync(file, "utf8"));
  expect((await ask(router, {}, { token })).status).toBe(200);
  const modes = [router.folder, file, join(router.folder, "records.db")].map((path) => statSync(path).mode & 0o077);
  expect(modes).toEqual([0, 0, 0]);
  await router.kill();
  await router.serve();
  expect((await ask(router, {}, { token })).status).toBe(401);
});

test("a request from a web page is refused, also with a token", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  const pages: Record<string, string>[] = [
    { origin: "https://example.com" },
    { origin: "null" },
    { origin: new URL(router.url).origin },
    { "sec-fetch-site": "cross-site" },
  ];
  for (const headers of pages) expect([headers, (await ask(router, {}, { headers })).status]).toEqual([headers, 403]);
  const headers = { origin: "https://example.com", "access-control-request-method": "POST" };
  const preflight = await fetch(`${router.url}/chat/completions`, { method: "OPTIONS", headers });
  expect([preflight.status, preflight.headers.get("access-control-allow-origin")]).toEqual([403, null]);
  expect(endpoint.turns).toEqual([]);
});

test("a Host that is not loopback needs allow_remote", async ({ router, endpoint }) => {
  await serveOne(router, endpoint);
  endpoint.fallback = answer();
  const { hostname, port } = new URL(router.url);
  const statuses = (...hosts: string[]) =>
    Promise.all(hosts.map(async (host) => (await send({ hostname, port }, { host })).status));
  expect(await statuses(`localhost:${port}`, `[::1]:${port}`, "127.0.0.1")).toEqual([200, 200, 200]);
  expect(await statuses("example.com", `127.0.0.1.example.com:${port}`, "localhost.example.com")).toEqual([
    403, 403, 403,
  ]);
  router.configure([router.account("main", endpoint)], { top: "allow_remote = true" });
  expect(await statuses("example.com")).toEqual([200]);
});

test.for(["0.0.0.0:0", "[::]:0"])("it does not start on %s without allow_remote", async (listen, { router }) => {
  router.configure([], { listen });
  await expect(router.serve()).rejects.toThrow("allow_remote");
  expect((await router.server.finished).code).toBeGreaterThan(0);
});

test("a Unix socket is for its user alone, needs a token, and is taken again after a crash", async ({
  router,
  horon,
  endpoint,
}) => {
  const socketPath = join(horon.runtime, "router.sock");
  router.configure([router.account("main", endpoint)], { listen: socketPath });
  await router.serve();
  await router.kill();
  await router.serve();
  endpoint.script(answer());
  expect(statSync(socketPath).mode & 0o077).toBe(0);
  expect(await send({ socketPath })).toEqual({ status: 200, text: expect.stringContaining("An alder.") });
  expect((await send({ socketPath }, { authorization: "" })).status).toBe(401);
  expect(await router.cli(["status"])).toMatchObject({ code: 0, stdout: expect.stringContaining(socketPath) });
  expect((await router.cli(["stop"])).code).toBe(0);
  expect((await router.server.finished).code).toBe(0);
});

test("a file at the socket's path is left alone", async ({ router, horon }) => {
  const listen = horon.write("notes.txt", "Mine.");
  router.configure([], { listen });
  await expect(router.serve()).rejects.toThrow(listen);
  expect(horon.read(listen)).toBe("Mine.");
});
