// Which tokens the relay takes, and how it follows its issuer's keys.

import { base64url, type JWTPayload } from "jose";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Relay } from "../harness/relay.ts";
import { Device } from "../harness/relay-device.ts";
import { Issuer, makeKey, type SigningKey } from "../harness/relay-issuer.ts";
import { until } from "../harness/until.ts";
import { Account, count, refusal, relayForTest, request } from "./relay-account.ts";

let issuer: Issuer;
let relay: Relay;
let key: SigningKey;
let otherKind: SigningKey;

beforeAll(async () => {
  issuer = await Issuer.start();
  [key, otherKind] = await Promise.all([makeKey(), makeKey("ES256")]);
  issuer.keys = [key, otherKind];
  relay = await Relay.start({ issuer: issuer.url });
});
afterAll(() => Promise.all([relay?.close(), issuer.close()]));

const now = () => Math.floor(Date.now() / 1000);
const part = (value: object) => base64url.encode(JSON.stringify(value));
const claiming = (claims: JWTPayload) => issuer.token("someone", claims);
const signedBy = (signer: SigningKey) => issuer.token("someone", {}, signer);

async function ownIssuer(...flags: string[]) {
  const issuer = await Issuer.start();
  onTestFinished(() => issuer.close());
  return { issuer, relay: await relayForTest({ issuer: issuer.url, flags }) };
}

test.each<[string, () => Promise<string>, RegExp]>([
  ["has expired", () => claiming({ exp: now() - 1 }), /expired/],
  ["has no end", () => claiming({ exp: undefined }), /needs/],
  ["lasts for days", () => claiming({ exp: now() + 200_000 }), /longer than a day/],
  ["is from the future", () => claiming({ iat: now() + 600 }), /not valid yet/],
  ["is not valid yet", () => claiming({ nbf: now() + 600 }), /not valid yet/],
  ["is from another issuer", () => claiming({ iss: "https://other.invalid" }), /another issuer/],
  ["is for another audience", () => claiming({ aud: ["other"] }), /audience/],
  ["names no account", () => claiming({ sub: "" }), /subject/],
  ["is guessed", async () => "0123456789abcdef", /not an EdDSA JWT/],
  [
    "is signed by another key of the same id",
    async () => signedBy({ ...(await makeKey()), kid: key.kid }),
    /signature/,
  ],
  ["is signed by a published key of another kind", () => signedBy(otherKind), /not an EdDSA JWT/],
  [
    "uses the public key as a secret",
    () => signedBy({ ...key, alg: "HS256", privateKey: base64url.decode(key.jwk.x ?? "") }),
    /not an EdDSA JWT/,
  ],
  [
    "is unsigned",
    async () => `${part({ alg: "none", kid: key.kid })}.${(await claiming({})).split(".")[1]}.`,
    /not an EdDSA JWT/,
  ],
  [
    "was altered to be someone else's",
    async () => {
      const [own, other] = await Promise.all([claiming({}), claiming({ sub: "someone else" })]);
      return own.replace(/\..*\./, `.${other.split(".")[1]}.`);
    },
    /signature/,
  ],
])("a token that %s is refused, on a connection and in a request", async (_, make, reason) => {
  const token = await make();
  const expected = { code: "unauthorized", message: expect.stringMatching(reason) };
  expect(await refusal(relay, token)).toMatchObject(expected);
  const response = await request(relay, token);
  expect([response.status, await response.json()]).toEqual([401, expected]);
  expect(relay.logs()).not.toContain(token);
});

test.each([
  "GET /v1/devices",
  `DELETE /v1/devices/${"0".repeat(32)}`,
  "POST /v1/account/sign-out",
  "DELETE /v1/account",
])("%s needs a token", async (route) => {
  const [method, path] = route.split(" ");
  expect((await fetch(relay.url + path, { method })).status).toBe(401);
});

test("a connection ends when its token does, unless it has sent a newer one", async () => {
  const account = new Account(issuer);
  const brief = await issuer.token(account.id, { exp: now() + 4 });
  const renewed = await Device.connect(relay.url, brief);
  renewed.say({ type: "token", token: await account.token() });
  const lapsed = await Device.connect(relay.url, brief);
  expect(await lapsed.ending()).toMatchObject({ code: "unauthorized", message: expect.stringMatching(/expired/) });
  await renewed.first("presence", ({ device }) => !device.online);
  await renewed.say({ type: "ping" }).first("pong");

  renewed.say({ type: "token", token: await new Account(issuer).token() });
  expect(await renewed.ending()).toMatchObject({ code: "unauthorized", message: expect.stringMatching(/another/) });
});

test("only the issuer's pages may use the relay from a browser", async () => {
  const authorization = `Bearer ${await claiming({})}`;
  const from = (origin: string, method: string) =>
    fetch(`${relay.url}/v1/devices`, { method, headers: { origin, authorization } });
  const preflight = await from(issuer.url, "OPTIONS");
  expect(preflight.headers.get("access-control-allow-headers")).toContain("authorization");
  expect(preflight.headers.get("access-control-allow-methods")).toContain("DELETE");
  for (const response of [preflight, await from(issuer.url, "GET")]) {
    expect([response.ok, response.headers.get("access-control-allow-origin")]).toEqual([true, issuer.url]);
  }
  await (await Device.open(relay.url, { origin: issuer.url })).hello(await claiming({})).first("welcome");

  const foreign = `${issuer.url}.other.invalid`;
  for (const response of [await from(foreign, "OPTIONS"), await from(foreign, "GET")]) {
    expect([response.status, response.headers.get("access-control-allow-origin")]).toEqual([403, null]);
  }
  await expect(Device.open(relay.url, { origin: foreign })).rejects.toThrow("403");
});

test("a new key works at its first use, and unknown keys share their fetches", async () => {
  const [fresh, unknown] = await Promise.all([makeKey(), makeKey()]);
  issuer.keys.push(fresh);
  const guesses = await Promise.all(count(40).map((index) => signedBy({ ...unknown, kid: `guess ${index}` })));
  const tokens = [...guesses, await signedBy(fresh)];
  const [fetches, began] = [issuer.fetches, Date.now()];
  const responses = await Promise.all(tokens.map((token) => request(relay, token)));
  expect(responses.map(({ status }) => status)).toEqual([...guesses.map(() => 401), 200]);
  expect(issuer.fetches - fetches).toBeLessThanOrEqual(1 + (Date.now() - began) / 2000);
});

test("known keys outlast an issuer that is down, and a retired key stops working", async () => {
  const { issuer, relay } = await ownIssuer("--key-refresh", "100ms");
  const old = await issuer.token("someone");
  issuer.down = true;
  expect(await refusal(relay, old)).toMatchObject({ code: "unavailable" });
  issuer.down = false;
  expect((await request(relay, old)).status).toBe(200);

  issuer.down = true;
  const errors = await relay.metric("key_errors_total");
  await until("a failed refresh", async () => (await relay.metric("key_errors_total")) > errors);
  await Device.connect(relay.url, old);

  issuer.keys = [await makeKey()];
  issuer.down = false;
  await expect.poll(async () => (await request(relay, old)).status).toBe(401);
  await Device.connect(relay.url, await issuer.token("someone"));
});

test("metadata of another issuer is not believed", async () => {
  const { issuer, relay } = await ownIssuer();
  issuer.metadata = { issuer: "https://other.invalid" };
  expect((await request(relay, await issuer.token("someone"))).status).toBe(503);
  await relay.program.printed(/names the issuer "https:..other.invalid". Check --issuer/, "stderr");
  expect(issuer.fetches).toBe(0);
});
