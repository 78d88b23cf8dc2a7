// `accounts login`, and the tokens that come of it.

import { createHash } from "node:crypto";
import { filesHolding } from "../harness/files.ts";
import { expect, json, refuse, startKeyring, until } from "../harness/index.ts";
import { OAuthServer } from "../harness/oauth-server.ts";
import type { Router } from "../harness/router.ts";
import { answer, ask, test as base } from "./stage.ts";

/** With `oauth`, the account `main` signs in there, and its endpoint takes that server's live tokens alone. */
const test = base.extend<{ oauth: OAuthServer }>({
  oauth: async ({ router, horon, endpoint }, use) => {
    await startKeyring(horon);
    const oauth = await OAuthServer.start();
    router.configure([`[accounts.main]\nbase_url = "${endpoint.url}"\n${oauth.config}`]);
    endpoint.fallback = async (request) =>
      (await oauth.accepts(request.headers.authorization)) ? answer()(request) : refuse(401, "The token is not valid.");
    await use(oauth);
    await oauth.close();
  },
});

async function startLogin(router: Router) {
  const login = router.start(["accounts", "login", "main", "--no-browser"]);
  const [address] = await login.printed(/http:\/\/\S+(?=\n)/);
  return { login, address };
}

async function signIn(router: Router, oauth: OAuthServer): Promise<void> {
  const { login, address } = await startLogin(router);
  expect((await fetch(await oauth.visit(address))).status).toBe(200);
  expect(await login.finished).toMatchObject({ code: 0 });
}

async function race(router: Router): Promise<number[]> {
  const answers = await Promise.all(Array.from({ length: 50 }, () => ask(router)));
  return [...new Set(answers.map(({ status }) => status))];
}

test("a sign-in serves a running router, and its tokens are in no file or output", async ({ router, horon, oauth }) => {
  await router.serve();
  expect(await ask(router)).toMatchObject({ tried: [], text: expect.stringContaining("accounts login") });
  await signIn(router, oauth);
  expect([await race(router), oauth.grants]).toEqual([[200], ["authorization_code", "refresh_token"]]);
  expect(oauth.issued).toHaveLength(5);
  expect(filesHolding(horon.root, ...oauth.issued)).toEqual([]);
  expect(oauth.issued.filter((secret) => router.output().includes(secret))).toEqual([]);
});

test("a token that has run out is refreshed once for racing requests, and not sent", async ({
  router,
  endpoint,
  oauth,
}) => {
  await signIn(router, oauth);
  await router.serve();
  oauth.lifetimes.push(4);
  await ask(router);
  await until("the token's end", async () => !(await oauth.accepts(endpoint.turns[0]?.headers.authorization)));
  const before = endpoint.turns.length;
  expect([await race(router), endpoint.turns.length - before]).toEqual([[200], 50]);
  expect(oauth.grants).toEqual(["authorization_code", "refresh_token", "refresh_token"]);
});

test("a token that is refused is refreshed once for racing requests", async ({ router, endpoint, oauth }) => {
  await signIn(router, oauth);
  await router.serve();
  await ask(router);
  await oauth.revoke("token", endpoint.turns[0]?.headers.authorization);
  expect([await race(router), oauth.grants]).toEqual([[200], ["authorization_code", "refresh_token", "refresh_token"]]);
});

test("the rotated refresh token outlives a stop and a crash", async ({ router, oauth }) => {
  await signIn(router, oauth);
  for (const end of ["stop", "kill", "stop"] as const) {
    await router.serve();
    expect(await race(router)).toEqual([200]);
    await router[end]();
  }
  expect(oauth.grants).toEqual(["authorization_code", "refresh_token", "refresh_token", "refresh_token"]);
});

test("a revoked sign-in asks for a new one", async ({ router, endpoint, oauth }) => {
  await signIn(router, oauth);
  await router.serve();
  await ask(router);
  await oauth.revoke("grant", endpoint.turns[0]?.headers.authorization);
  expect(await race(router)).not.toContain(200);
  expect((await ask(router)).text).toContain("accounts login");
  expect(oauth.grants.at(-1)).toBe("refresh_token: invalid_grant");
  await signIn(router, oauth);
  expect((await ask(router)).status).toBe(200);
});

test("a denial ends the command with the server's reason", async ({ router, oauth }) => {
  const { login, address } = await startLogin(router);
  await fetch(await oauth.visit(address, "deny"));
  expect(await login.finished).toMatchObject({ code: 1, stderr: expect.stringMatching(/access_denied|aborted/) });
  expect(oauth.grants).toEqual([]);
});

test("an answer with a wrong state, or none, is not used, and the right one still is", async ({ router, oauth }) => {
  const { login, address } = await startLogin(router);
  const right = await oauth.visit(address);
  const [wrong, none] = [new URL(right), new URL(right)];
  wrong.searchParams.set("state", "another");
  none.searchParams.delete("state");
  expect([(await fetch(wrong)).ok, (await fetch(none)).ok, oauth.grants]).toEqual([false, false, []]);
  await fetch(right);
  expect([(await login.finished).code, oauth.grants]).toEqual([0, ["authorization_code"]]);
});

test("OpenRouter's flow trades a code and its verifier for a key", async ({ router, horon, endpoint }) => {
  await startKeyring(horon);
  const key = "sk-or-v1-made-up-for-this-test";
  router.configure([`[accounts.main]\npreset = "openrouter"\nbase_url = "${endpoint.url}"`]);
  endpoint.pages.set("/v1/auth/keys", json({ key }));
  const { login, address } = await startLogin(router);
  const { origin, pathname, searchParams } = new URL(address);
  expect([origin + pathname, searchParams.get("code_challenge_method")]).toEqual([`${endpoint.origin}/auth`, "S256"]);
  const callback = new URL(searchParams.get("callback_url") ?? "");
  expect(["127.0.0.1", "localhost"]).toContain(callback.hostname);
  callback.searchParams.set("code", "the-code");
  await fetch(callback);
  expect((await login.finished).code).toBe(0);

  const { code_verifier, ...rest } = JSON.parse(endpoint.other[0]?.raw.toString() ?? "");
  expect(rest).toEqual({ code: "the-code", code_challenge_method: "S256" });
  expect(createHash("sha256").update(code_verifier).digest("base64url")).toBe(searchParams.get("code_challenge"));
  await router.serve();
  endpoint.key = key;
  endpoint.script(answer());
  expect((await ask(router)).status).toBe(200);
  expect([filesHolding(horon.root, key), router.output().includes(key)]).toEqual([[], false]);
});

test("a redirect_port that is taken is named", async ({ router, endpoint, spare, oauth }) => {
  const { port } = new URL(spare.url);
  router.configure([
    `[accounts.main]\nbase_url = "${endpoint.url}"\n${oauth.config.replace("{", `{ redirect_port = ${port},`)}`,
  ]);
  const { code, stderr } = await router.cli(["accounts", "login", "main", "--no-browser"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(port)]);
});

test("an account that offers no sign-in says so", async ({ router, endpoint }) => {
  router.configure([router.account("main", endpoint)]);
  const { code, stderr } = await router.cli(["accounts", "login", "main", "--no-browser"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("oauth")]);
});
