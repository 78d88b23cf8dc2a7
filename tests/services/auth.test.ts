// The account service's tables, settings, mails and links, and what it tells the relay.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { decodeJwt, SignJWT } from "jose";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Accounts, freePort, type Person, tokenOf } from "../harness/account.ts";
import { closeServer } from "../harness/loopback.ts";
import { Relay } from "../harness/relay.ts";
import { until } from "../harness/until.ts";
import { connectDevice, isSignedIn, LONG_AGO, signInComputer, startGrant } from "./stage.ts";

const SECRET = randomUUID();
const DOWNLOAD = "https://example.com/horon";

let accounts: Accounts;
let relay: Relay;

beforeAll(async () => {
  const port = await freePort();
  relay = await Relay.start({ issuer: `http://localhost:${port}` });
  const clients = {
    GITHUB_CLIENT_ID: "hub",
    GOOGLE_CLIENT_ID: "goo",
    GITHUB_CLIENT_SECRET: "s",
    GOOGLE_CLIENT_SECRET: "s",
  };
  const settings = { AUTH_SECRET: SECRET, DOWNLOAD_URL: DOWNLOAD, ...clients };
  accounts = await Accounts.start({ port, relay: relay.url, settings });
});
afterAll(() => Promise.all([accounts?.close(), relay?.close()]));

const post = (path: string, body: object, from?: string) => accounts.call(`POST /api/auth/${path}`, { body, from });
const codeOf = async (answer: Promise<Response>) => (await (await answer).json()).code;
const someone = () => ({ name: "", email: `${randomUUID()}@example.com`, password: randomUUID() });
const startSignUp = async (person: ReturnType<typeof someone>) =>
  tokenOf(await accounts.mailAfter(person.email, () => post("sign-up/email", person)));
const askForReset = async ({ email }: { email: string }) =>
  tokenOf(await accounts.mailAfter(email, () => post("request-password-reset", { email })));

async function startAnother(settings: Record<string, string>): Promise<Accounts> {
  const another = await Accounts.start({ settings });
  onTestFinished(() => another.close());
  return another;
}

test("the migrations give exactly nine tables", async () => {
  const nine = "account deviceCode download jwks passkey rateLimit session user verification";
  expect(await accounts.tables()).toEqual(nine.split(" "));
});

test("wrong settings close every route, and are named without their values", async () => {
  const broken = await startAnother({
    AUTH_SECRET: "hunter2",
    MAIL_TOKEN: "",
    RELAY_URL: "http://relay.example.com",
    GITHUB_CLIENT_ID: "hub",
  });
  for (const route of ["GET /", "GET /oauth/jwks", "POST /api/auth/sign-up/email"]) {
    const response = await broken.call(route);
    expect(response.status).toBe(503);
    expect((await response.json()).error_description).toBe(
      "This service is not set up: MAIL_TOKEN is not set; RELAY_URL must be an https URL; GITHUB_CLIENT_SECRET is not set; AUTH_SECRET must have at least 32 characters. See Horon's docs/hosting.md.",
    );
  }
});

test("a deployment that lacks something says so: a download, a mail API that works, or its tables", async () => {
  const bare = await startAnother({ MAIL_TOKEN: "refused" });
  expect((await bare.call("GET /download")).status).toBe(404);
  expect(await bare.sql(`select * from "download"`)).toEqual([]);

  const person = someone();
  await bare.call("POST /api/auth/sign-up/email", { body: person });
  await until("the failure in the log", () => bare.logs().includes("The mail API answered 401"));
  // Better Auth quotes an address that it refuses to return to.
  await bare.call("POST /api/auth/sign-in/email", {
    body: { ...person, callbackURL: `//example.com/${person.email}` },
  });
  await until("the refusal in the log", () => bare.logs().includes("Invalid callbackURL"));
  expect(bare.logs()).not.toContain(person.email);
  await bare.call("POST /api/auth/sign-out", { body: { callbackURL: `${"x".repeat(16_000)}@example.com` } });
  await until("the shortened refusal in the log", () => bare.logs().includes("Invalid callbackURL: …"));
  expect(bare.logs()).not.toContain("xxx");

  await bare.sql(`drop table "rateLimit"`);
  expect(await (await bare.call("GET /oauth/jwks")).text()).toContain("migrations have not been applied");
});

test("the download is counted by day, and leads to the configured address", async () => {
  for (const response of await Promise.all([accounts.call("GET /download"), accounts.call("GET /download")])) {
    expect([response.status, response.headers.get("location")]).toEqual([302, DOWNLOAD]);
  }
  expect(
    await accounts.sql(`select sum("count") as total from "download" where "day" >= date('now', '-1 day')`),
  ).toEqual([{ total: 2 }]);
});

test.for([
  ["github", "github.com", "hub"],
  ["google", "accounts.google.com", "goo"],
])("%s needs only its client's id and secret", async ([provider, host, client_id]) => {
  const url = new URL((await (await post("sign-in/social", { provider, disableRedirect: true })).json()).url);
  expect(url.host).toBe(host);
  const redirect_uri = `${accounts.url}/api/auth/callback/${provider}`;
  expect(Object.fromEntries(url.searchParams)).toMatchObject({ client_id, redirect_uri });
});

test("routes that are not listed are closed, and bodies are bounded", async () => {
  const { session } = await accounts.signUp();
  for (const route of ["GET /api/auth/list-sessions", "GET /api/auth/verify-email", "POST /api/auth/update-user"]) {
    expect((await accounts.call(route, { session })).status, route).toBe(404);
  }
  expect((await post("sign-up/email", { ...someone(), name: "n".repeat(20_000) })).status).toBe(413);
  const withIdToken = await post("sign-in/social", { provider: "github", idToken: { token: "leaked" } });
  expect(await withIdToken.json()).toEqual({ message: "Sign in on the provider's own pages." });
  for (const body of [
    null,
    [],
    { email: 1, password: {} },
    ...["nobody", `${"n".repeat(250)}@example.com`].map((email) => ({ ...someone(), email })),
  ]) {
    expect((await accounts.call("POST /api/auth/sign-up/email", { body })).status).toBe(400);
  }
});

test("one network can ask for ten mails in ten minutes, and try thirty sign-ins in five", async () => {
  const statuses = async (path: string, body: object, times: number) => {
    const answers = await Promise.all(Array.from({ length: times }, () => post(path, body, "192.0.2.1")));
    return answers.filter(({ status }) => status === 429).length;
  };
  expect(await statuses("request-password-reset", someone(), 12)).toBe(2);
  expect(await statuses("sign-in/email", {}, 31)).toBe(1);
});

test("one recipient gets ten mails of a kind in an hour, from however many networks", async () => {
  const person = await accounts.signUp();
  await Promise.all(Array.from({ length: 12 }, () => post("request-password-reset", person)));
  const resets = () => accounts.mails().filter(({ to, link }) => to === person.email && link.includes("/reset"));
  await until("ten mails", () => resets().length >= 10);
  await accounts.mailAfter(person.email, () => post("sign-up/email", { ...person, name: "" }));
  expect(resets()).toHaveLength(10);
});

test("one address takes twenty passwords in an hour from all networks, and its mail still lets its owner in", async () => {
  const [owner, other] = await Promise.all([accounts.signUp(), accounts.signUp()]);
  const newcomer = someone();
  const confirmation = await startSignUp(newcomer);
  for (const { email } of [owner, newcomer]) {
    // A password this long is counted, and refused without the time that hashing takes.
    const guess = () => post("sign-in/email", { email: email.toUpperCase(), password: "p".repeat(200) });
    const answers = await Promise.all(Array.from({ length: 22 }, guess));
    expect(answers.filter(({ status }) => status === 429)).toHaveLength(2);
  }
  expect((await (await post("sign-in/email", owner)).json()).error_description).toContain("or reset the password");
  await accounts.signIn(other);
  await accounts.signIn(newcomer, confirmation);

  const reset = await post("reset-password", { token: await askForReset(owner), newPassword: owner.password });
  const headers = { cookie: reset.headers.get("set-cookie")?.split(";")[0] ?? "" };
  const fromThatBrowser = async (body: object) =>
    (await accounts.call("POST /api/auth/sign-in/email", { body, headers })).status;
  expect([await fromThatBrowser(owner), await fromThatBrowser(newcomer)]).toEqual([200, 429]);
  expect((await post("sign-in/email", owner)).status).toBe(429);
});

test("an account keeps its hundred latest sessions, each with a short User-Agent", async () => {
  const person = await accounts.signUp();
  await accounts.sql(
    `with recursive n(i) as (select 1 union all select i + 1 from n where i < 99)
      insert into "session" ("id", "token", "userId", "expiresAt", "createdAt", "updatedAt")
      select ?1 || i, ?1 || i, ?1, '9999', ?2, ?2 from n`,
    person.id,
    LONG_AGO,
  );
  await accounts.call("POST /api/auth/sign-in/email", { body: person, headers: { "user-agent": "u".repeat(5000) } });
  const stored = `select count(*) as count, max(length("userAgent")) as longest from "session" where "userId" = ?`;
  expect(await accounts.sql(stored, person.id)).toEqual([{ count: 100, longest: 300 }]);
  expect(await isSignedIn(accounts, person.session)).toBe(true);
});

describe("confirming an address", () => {
  test("is not disturbed by a sign-up that is refused", async () => {
    const person = someone();
    const token = await startSignUp(person);
    for (const fault of [{ password: "" }, { password: "short" }, { name: 1 }, { callbackURL: "//example.com" }]) {
      expect((await post("sign-up/email", { ...person, ...fault })).ok).toBe(false);
    }
    await accounts.signIn(person, token);
  });

  test("gives the same answers whether or not the address has an account", async () => {
    const read = async (answer: Response) => [answer.status, [...answer.headers.keys()], await answer.text()];
    const answersFor = async ({ email }: { email: string }) => {
      const body = { ...someone(), email, name: "n".repeat(101), image: "https://example.com/me.png" };
      const twice = await Promise.all([post("sign-up/email", body), post("sign-up/email", body)]);
      return Promise.all([...twice, await post("sign-in/email", body)].map(read));
    };
    const taken = await answersFor(await accounts.signUp());
    expect(taken.map(([status]) => status)).toEqual([200, 200, 401]);
    expect(await answersFor(someone())).toEqual(taken);
    // The trigger stands for another sign-up that replaces this one halfway.
    await accounts.sql(`create trigger "replaced" after insert on "user" when new."email" = 'replaced@example.com'
      begin delete from "user" where "id" = new."id"; end`);
    expect(await answersFor({ email: "replaced@example.com" })).toEqual(taken);
  });

  test("takes its own link, in time, together with the password", async () => {
    const person = someone();
    const [token, anothers] = [await startSignUp(person), await startSignUp(someone())];
    const sign = (expiry: string, secret: string) =>
      new SignJWT(decodeJwt(token))
        .setProtectedHeader({ alg: "HS256" })
        .setExpirationTime(expiry)
        .sign(Buffer.from(secret));
    for (const wrong of [undefined, anothers, await sign("1 minute ago", SECRET), await sign("1 hour", "guessed")]) {
      expect(await codeOf(post("sign-in/email", { ...person, token: wrong }))).toBe("INVALID_EMAIL_OR_PASSWORD");
    }
    const withoutPassword = () => codeOf(post("sign-in/email", { ...person, password: "another one", token }));
    expect(await withoutPassword()).toBe("INVALID_EMAIL_OR_PASSWORD");
    expect(await codeOf(post("sign-in/email", person))).toBe("INVALID_EMAIL_OR_PASSWORD");

    await accounts.signIn(person, await sign("1 hour", SECRET));
    await accounts.signIn(person);
    expect(await withoutPassword()).toBe("INVALID_EMAIL_OR_PASSWORD");
  });

  test("is not forestalled by someone who signed up with it first", async () => {
    const early = someone();
    const token = await startSignUp(early);
    await accounts.signUp(early.email);
    expect(await codeOf(post("sign-in/email", { ...early, token }))).toBe("INVALID_EMAIL_OR_PASSWORD");
  });

  test("that has an account changes nothing, and tells only its owner", async () => {
    const owner = await accounts.signUp();
    const mail = await accounts.mailAfter(owner.email, async () => {
      const response = await post("sign-up/email", { ...someone(), email: owner.email.toUpperCase() });
      expect(response.status).toBe(200);
      expect(await response.text()).not.toContain(owner.id);
    });
    expect(mail.subject).toBe("You already have a Horon account");
    expect((await accounts.signIn(owner)).id).toBe(owner.id);
  });

  test("is given up after a day", async () => {
    const [late, recent] = [someone(), someone()];
    const confirmed = await accounts.signUp();
    await Promise.all([startSignUp(late), startSignUp(recent)]);
    await accounts.sql(
      `update "user" set "createdAt" = ? where "email" in (?, ?)`,
      LONG_AGO,
      late.email,
      confirmed.email,
    );
    await accounts.upkeep();
    const dump = await accounts.dump();
    expect([late, recent, confirmed].map(({ email }) => dump.includes(email))).toEqual([false, true, true]);
  });
});

test("a reset link works once and in time, and ends every session and every other link", async () => {
  const person = await accounts.signUp();
  const reset = (token: string) => post("reset-password", { token, newPassword: "a new password" });
  const expired = await askForReset(person);
  await accounts.sql(`update "verification" set "expiresAt" = ? where "value" = ?`, LONG_AGO, person.id);
  const [older, token] = [await askForReset(person), await askForReset(person)];
  const computer = await signInComputer(accounts, person.session);
  const device = await connectDevice(relay.url, await accounts.relayToken(computer));
  const approved = await startGrant(accounts);
  await accounts.approve(approved.code, person.session);
  expect(await accounts.dump()).not.toContain(token);
  for (const wrong of [expired, "guessed"]) expect(await codeOf(reset(wrong))).toBe("INVALID_TOKEN");

  expect((await reset(token)).status).toBe(200);
  for (const spent of [token, older]) expect(await codeOf(reset(spent))).toBe("INVALID_TOKEN");
  expect([await isSignedIn(accounts, person.session), await isSignedIn(accounts, computer)]).toEqual([false, false]);
  expect(await device.ended).toBe("unauthorized");
  expect(await approved.poll()).toMatchObject({ error: "invalid_grant" });
  expect(await codeOf(post("sign-in/email", person))).toBe("INVALID_EMAIL_OR_PASSWORD");
  await accounts.signIn({ ...person, password: "a new password" });
});

describe("leaving", () => {
  const leave = async (route: string, { session }: Person) => (await accounts.call(route, { session })).json();
  const devicesOf = async (token: string) => {
    const response = await fetch(`${relay.url}/v1/devices`, { headers: { authorization: `Bearer ${token}` } });
    return response.ok ? (await response.json()).devices.length : response.status;
  };

  test("signing out everywhere ends sessions, approved codes and connections, of that account alone", async () => {
    const [person, other] = await Promise.all([accounts.signUp(), accounts.signUp()]);
    const computer = await signInComputer(accounts, person.session);
    const approved = await startGrant(accounts);
    await accounts.approve(approved.code, person.session);
    const token = await accounts.relayToken(computer);
    const device = await connectDevice(relay.url, token);

    const { session: id } = await leave("GET /api/account", person);
    expect(await leave(`DELETE /api/session?id=${id}`, other)).toMatchObject({ error: "not_found" });
    const fromElsewhere = { session: person.session, headers: { origin: "https://example.com" } };
    expect((await accounts.call("DELETE /api/sessions", fromElsewhere)).status).toBe(403);
    expect(await isSignedIn(accounts, person.session)).toBe(true);

    expect(await leave("DELETE /api/sessions", person)).toEqual({ pending: false });
    expect(await device.ended).toBe("unauthorized");
    expect(await devicesOf(token)).toBe(401);
    expect(await approved.poll()).toMatchObject({ error: "invalid_grant" });
    const signedIn = [person.session, computer, other.session].map((session) => isSignedIn(accounts, session));
    expect(await Promise.all(signedIn)).toEqual([false, false, true]);
  });

  test("a sign-in or a code's exchange that began before signing out everywhere leaves no session", async () => {
    const person = await accounts.signUp();
    await accounts.signOutEverywhere(person.session);
    const grant = await startGrant(accounts);
    await accounts.approve(grant.code, (await accounts.signIn(person)).session);
    // With the sign-out moved a minute on, each request that follows has begun before it.
    const later = `strftime('%Y-%m-%dT%H:%M:%fZ', "signedOutAt", '+1 minute')`;
    await accounts.sql(`update "user" set "signedOutAt" = ${later} where "id" = ?`, person.id);
    const refusal = { error: "invalid_grant", error_description: expect.stringContaining("signed out everywhere") };
    expect(await grant.poll()).toMatchObject(refusal);
    expect(await (await post("sign-in/email", person)).json()).toEqual(refusal);
    expect(await accounts.sql(`select 1 from "session" where "userId" = ?`, person.id)).toHaveLength(1);
  });

  test("only the worker's own notices have the scope that the relay asks of them", async () => {
    const scopes: unknown[] = [];
    const port = await freePort();
    const listener = createServer(({ headers }, response) => {
      scopes.push(decodeJwt(headers.authorization?.replace("Bearer ", "") ?? "").scope);
      response.end();
    });
    await once(listener.listen(port, "127.0.0.1"), "listening");
    onTestFinished(() => closeServer(listener));
    const another = await startAnother({ RELAY_URL: `http://127.0.0.1:${port}` });
    const person = await another.signUp();
    const { token } = await (await another.call("GET /oauth/relay-token?scope=account", person)).json();
    expect(decodeJwt(token)).not.toHaveProperty("scope");
    await another.signOutEverywhere(person.session);
    await another.deleteAccount((await another.signIn(person)).session);
    expect(scopes).toEqual(["account", "account"]);
  });

  test("deleting needs a recent sign-in, and leaves no row of the account", async () => {
    const person = await accounts.signUp();
    const device = await connectDevice(relay.url, await accounts.relayToken(person.session));
    await accounts.approve((await startGrant(accounts)).code, person.session);
    await askForReset(person);
    await accounts.call("GET /api/auth/passkey/generate-register-options", { session: person.session });
    await accounts.sql(`update "session" set "createdAt" = ? where "userId" = ?`, LONG_AGO, person.id);
    expect(await leave("DELETE /api/account", person)).toMatchObject({ error: "SESSION_NOT_FRESH" });

    expect(await leave("DELETE /api/account", await accounts.signIn(person))).toEqual({ pending: false });
    expect(await device.ended).toBe("unauthorized");
    const dump = await accounts.dump();
    for (const trace of [person.id, person.email]) expect(dump).not.toContain(trace);
  });

  test("a relay that is down stops neither, and is told when it is back", async () => {
    const [signedOut, deleted] = await Promise.all([accounts.signUp(), accounts.signUp()]);
    const tokens = await Promise.all([signedOut, deleted].map(({ session }) => accounts.relayToken(session)));
    for (const token of tokens) await connectDevice(relay.url, token);
    await relay.kill();

    expect(await leave("DELETE /api/sessions", signedOut)).toEqual({ pending: true });
    expect(await leave("DELETE /api/account", deleted)).toEqual({ pending: true });
    expect(await isSignedIn(accounts, signedOut.session)).toBe(false);
    expect(await accounts.dump()).not.toContain(deleted.email);
    await accounts.upkeep();
    await until("the failure in the log", () => accounts.logs().includes("The relay has not taken DELETE /v1/account"));

    await relay.restart();
    expect(await Promise.all(tokens.map(devicesOf))).toEqual([1, 1]);
    await accounts.upkeep();
    expect(await Promise.all(tokens.map(devicesOf))).toEqual([401, 401]);
    expect(await accounts.dump()).not.toMatch(new RegExp(`relay-notice|${deleted.id}`));
    expect(accounts.logs()).not.toContain("@example.com");
  });
});
