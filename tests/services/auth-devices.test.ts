// The account service as a computer meets it: the device grant, its session, and relay tokens.

import { createRemoteJWKSet, decodeProtectedHeader, jwtVerify } from "jose";
import * as client from "openid-client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Accounts, type Person } from "../harness/account.ts";
import { asBearer, DEVICE_GRANT, isSignedIn, LONG_AGO, postForm, signInComputer, startGrant } from "./stage.ts";

const DAY_MS = 86_400_000;

let accounts: Accounts;
let owner: Person;
let stranger: Person;

beforeAll(async () => {
  accounts = await Accounts.start();
  [owner, stranger] = await Promise.all([accounts.signUp(), accounts.signUp()]);
});
afterAll(() => accounts?.close());

const lookUp = (code: string, session?: string, from?: string) =>
  accounts.call(`GET /api/auth/device?user_code=${code}`, { session, from });
const approve = (userCode: string, call: Parameters<Accounts["call"]>[1]) =>
  accounts.call("POST /api/auth/device/approve", { body: { userCode }, ...call });
const discover = (algorithm: "oauth2" | "oidc") =>
  client.discovery(new URL(accounts.url), "horon", undefined, client.None(), {
    algorithm,
    execute: [client.allowInsecureRequests],
  });

test("openid-client completes the grant from discovery, reads the person and revokes the session", async () => {
  const config = await discover("oauth2");
  expect(config.serverMetadata()).toEqual((await discover("oidc")).serverMetadata());
  expect(config.serverMetadata()).toMatchObject({ issuer: accounts.url, horon_app: `${accounts.url}/app/` });
  expect(config.serverMetadata()).not.toHaveProperty("horon_relay");

  const grant = await client.initiateDeviceAuthorization(config, {});
  expect(grant.user_code).toMatch(/^[A-Z2-9]{4}-[A-Z2-9]{4}$/);
  expect(grant.verification_uri_complete).toBe(`${accounts.url}/device?user_code=${grant.user_code}`);
  await accounts.approve(grant.user_code, owner.session);
  const { access_token } = await client.pollDeviceAuthorizationGrant(config, grant);
  expect(await client.fetchUserInfo(config, access_token, owner.id)).toEqual({
    sub: owner.id,
    email: owner.email,
    name: "",
  });

  await client.tokenRevocation(config, access_token);
  await expect(client.fetchUserInfo(config, access_token, owner.id)).rejects.toMatchObject({ status: 401 });
  await client.tokenRevocation(config, access_token);
  expect(await isSignedIn(accounts, owner.session)).toBe(true);
});

test("a device that waits is told so, and one that hurries is slowed down", async () => {
  const grant = await startGrant(accounts);
  await lookUp(grant.code, owner.session);
  expect(await grant.poll()).toMatchObject({ status: 400, error: "authorization_pending" });
  await accounts.sql(`update "deviceCode" set "pollingInterval" = 600000 where "lastPolledAt" is not null`);
  expect(await grant.poll()).toMatchObject({ status: 400, error: "slow_down" });
});

test("a code that was denied, has expired or was used gives no session", async () => {
  const denied = await startGrant(accounts);
  await accounts.approve(denied.code, owner.session, "deny");
  expect((await approve(denied.code, { session: owner.session })).status).toBe(400);
  expect(await denied.poll()).toMatchObject({ error: "access_denied" });

  const late = await startGrant(accounts);
  await accounts.approve(late.code, owner.session);
  await late.expire();
  expect(await (await lookUp(late.code, owner.session)).json()).toMatchObject({ error: "expired_token" });
  expect(await late.poll()).toMatchObject({ error: "expired_token" });

  const used = await startGrant(accounts);
  await accounts.approve(used.code, owner.session);
  const answers = await Promise.all([used.poll(), used.poll(), used.poll()]);
  expect(answers.filter(({ access_token }) => access_token)).toHaveLength(1);
  expect(await used.poll()).toMatchObject({ error: "invalid_grant" });
});

test("only the signed-in person who opened a code approves it, and only from the site", async () => {
  const grant = await startGrant(accounts, { user_id: stranger.id });
  expect((await lookUp(grant.code)).status).toBe(401);
  expect((await lookUp(grant.code, owner.session)).status).toBe(200);
  expect((await approve(grant.code, {})).status).toBe(401);
  expect((await approve(grant.code, { session: stranger.session })).status).toBe(403);
  const elsewhere = { origin: "https://example.com" };
  expect((await approve(grant.code, { session: owner.session, headers: elsewhere })).status).toBe(403);
  expect(await grant.poll()).toMatchObject({ error: "authorization_pending" });
});

test("guessing codes stops after twenty tries from one network, on every route, until the window ends", async () => {
  const grant = await startGrant(accounts);
  for (let guess = 1; guess <= 20; guess++) {
    expect((await lookUp("AAAA-AAAA", stranger.session, `2001:db8::${guess}`)).status).toBe(400);
  }
  const refused = await approve(grant.code, { session: stranger.session, from: "2001:db8::ffff" });
  expect(refused.status).toBe(429);
  expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(60);
  expect((await refused.json()).error_description).toMatch(/too many attempts.*Try again in \d+ minutes/);
  expect((await lookUp(grant.code, owner.session)).status).toBe(200);
  expect(await accounts.dump()).not.toMatch(/2001:0?db8|127\.0\.0\.1/);

  await accounts.sql(`update "rateLimit" set "endsAt" = 0`);
  expect((await lookUp("AAAA-AAAA", stranger.session, "2001:db8::1")).status).toBe(400);
});

test.for([
  ["/oauth/device", "client_id=another", "invalid_client"],
  ["/oauth/device", "", "invalid_request"],
  ["/oauth/device", "client_id=horon&client_id=horon", "invalid_request"],
  ["/oauth/token", "client_id=horon&grant_type=password", "unsupported_grant_type"],
  ["/oauth/token", `client_id=horon&grant_type=${DEVICE_GRANT}`, "invalid_request"],
  ["/oauth/token", `client_id=horon&grant_type=${DEVICE_GRANT}&device_code=guessed`, "invalid_grant"],
  ["/oauth/revoke", "client_id=horon", "invalid_request"],
] as const)("%s refuses %j as %s", async ([path, form, error]) => {
  expect(await postForm(accounts, path, form)).toEqual({ status: 400, error, error_description: expect.any(String) });
});

test("a computer's token cannot manage the account, and what the database holds is no token", async () => {
  const token = await signInComputer(accounts, owner.session);
  expect(await isSignedIn(accounts, token)).toBe(true);
  for (const route of ["GET /api/account", "DELETE /api/account", "GET /api/auth/passkey/generate-register-options"]) {
    expect((await accounts.call(route, { session: token, ...asBearer(token) })).status, route).toBe(401);
  }
  const [stored = "", signature] = token.split(".");
  expect(await accounts.dump()).toContain(stored);
  for (const guess of [stored, `${stored}.`, `${owner.session.split(".")[0]}.${signature}`, "%", "a.b.c"]) {
    expect(await isSignedIn(accounts, guess), guess).toBe(false);
  }
});

test("a session lasts while it is used, and not once it has been left", async () => {
  const token = await signInComputer(accounts, owner.session);
  const browser = await accounts.signIn(owner);
  const endAt = (session: string, time: string) =>
    accounts.sql(`update "session" set "expiresAt" = ? where "token" = ?`, time, session.split(".")[0]);
  const tomorrow = new Date(Date.now() + DAY_MS).toISOString();

  await endAt(token, tomorrow);
  await accounts.relayToken(token);
  const [row] = await accounts.sql(`select "expiresAt" from "session" where "token" = ?`, token.split(".")[0]);
  expect(Date.parse(String(row?.expiresAt)) - Date.now()).toBeGreaterThan(29 * DAY_MS);

  await endAt(browser.session, tomorrow);
  const renewed = await accounts.call("GET /oauth/relay-token", { session: browser.session });
  expect(renewed.headers.get("set-cookie")).toMatch(/Max-Age=2592000.*HttpOnly.*SameSite=Lax/);

  await endAt(token, LONG_AGO);
  expect((await accounts.call("GET /oauth/relay-token", asBearer(token))).status).toBe(401);
});

test("a relay token names only the account, and its key outlives a rotation for a day", async () => {
  const verify = (token: string) =>
    jwtVerify(token, createRemoteJWKSet(new URL(`${accounts.url}/oauth/jwks`)), { algorithms: ["EdDSA"] });
  const first = await accounts.relayToken(owner.session);
  const { payload } = await verify(first);
  const iat = Number(payload.iat);
  expect(payload).toEqual({ iss: accounts.url, aud: "horon-relay", sub: owner.id, iat, exp: iat + 900 });
  expect(await isSignedIn(accounts, first)).toBe(false);

  await accounts.rotateKeys();
  const second = await accounts.relayToken(owner.session);
  const { kid } = decodeProtectedHeader(first);
  expect((await verify(second)).protectedHeader.kid).not.toBe(kid);
  await accounts.upkeep();
  await verify(first);

  await accounts.sql(`update "jwks" set "expiresAt" = ? where "id" = ?`, LONG_AGO, kid);
  await expect(verify(first)).rejects.toThrow("no applicable key");
  await accounts.upkeep();
  expect(await accounts.dump()).not.toContain(kid);
});
