// The site in Chromium, on the real worker, a real relay and a real OpenID provider.

import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, BrowserContextOptions, Page, Route } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Accounts, freePort, type Person, SESSION_COOKIE } from "../harness/account.ts";
import { addAuthenticator, axeFindings, launchChromium, PHONE, watchProblems } from "../harness/chromium.ts";
import { Relay } from "../harness/relay.ts";
import { passProvider, startOidc, UNVERIFIED } from "./oidc.ts";
import { connectDevice, isSignedIn, LONG_AGO, signInComputer, startGrant } from "./stage.ts";

const NEXT = "/app/?from=test&and=more";
const SIGN_IN = `/sign-in?${new URLSearchParams({ next: NEXT })}`;

const app = mkdtempSync(join(tmpdir(), "horon-app-"));
let accounts: Accounts;
let relay: Relay;
let oidc: Awaited<ReturnType<typeof startOidc>>;
let browser: Browser;

beforeAll(async () => {
  const port = await freePort();
  const issuer = `http://localhost:${port}`;
  writeFileSync(join(app, "index.html"), "<!doctype html><title>The phone's page</title>");
  [relay, oidc, browser] = await Promise.all([Relay.start({ issuer }), startOidc(issuer), launchChromium()]);
  accounts = await Accounts.start({ port, app, relay: relay.url, settings: oidc.settings });
});
afterAll(async () => {
  await Promise.all([browser?.close(), accounts?.close(), relay?.close(), oidc?.close()]);
  rmSync(app, { recursive: true });
});

/** A new browser, in which nothing may throw or break the content security policy. */
async function open(path: string, person?: Person, options?: BrowserContextOptions): Promise<Page> {
  await accounts.sql(`delete from "rateLimit"`);
  const context = await browser.newContext({ baseURL: accounts.url, ...options });
  if (person)
    await context.addCookies([{ name: SESSION_COOKIE, value: encodeURIComponent(person.session), url: accounts.url }]);
  const page = await context.newPage();
  const problems = watchProblems(page);
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  await page.goto(path);
  return page;
}

const click = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const see = (page: Page, text: string) => page.getByText(text).first().waitFor();
const arrive = (page: Page, path: string) => page.waitForURL((url) => url.href === accounts.url + path);

async function fill(page: Page, { email, password }: Partial<Person>, button: string): Promise<void> {
  if (email) await page.getByLabel("E-mail address").fill(email);
  if (password) await page.getByLabel("Password", { exact: true }).fill(password);
  await click(page, button);
}

/** Waits for a text, and then wants no finding of any weight and nothing wider than the screen. */
async function check(page: Page, text: string): Promise<void> {
  await see(page, text);
  expect(await axeFindings(page, ["minor", "moderate", "serious", "critical"])).toEqual([]);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(
    page.viewportSize()?.width ?? 0,
  );
}

test("a newcomer on a phone goes from a computer's link, through signing up and the mail, to approving it", async () => {
  const person = { email: `${randomUUID()}@example.com`, password: randomUUID() };
  const grant = await startGrant(accounts);
  const page = await open(grant.link, undefined, PHONE);
  await check(page, "Continue with Example ID");
  await page.getByRole("link", { name: "Create an account" }).click();
  await check(page, "Name (optional)");
  const mail = await accounts.mailAfter(person.email, () => fill(page, person, "Create account"));
  await check(page, "Check your mail");
  await page.goto("/sign-in");
  await fill(page, person, "Sign in");
  await see(page, "If you have just signed up, open the link");

  const fromMail = await open(mail.link, undefined, PHONE);
  await see(fromMail, "Confirm your address");
  await fill(fromMail, { password: "not the password" }, "Sign in");
  await check(fromMail, "The password is wrong, or the link has expired");
  await fill(fromMail, { password: person.password }, "Sign in");
  await check(fromMail, grant.code);
  await see(fromMail, person.email);
  expect(await accounts.sql(`select 1 from "deviceCode" where "status" != 'pending'`)).toEqual([]);
  await click(fromMail, "Approve");
  await check(fromMail, "Approved");
  expect(await isSignedIn(accounts, (await grant.poll()).access_token)).toBe(true);
});

test("a typed code can be denied, and one that is wrong, old, used or another's is explained and stays typed", async () => {
  const [person, other] = await Promise.all([accounts.signUp(), accounts.signUp()]);
  const grants = () => startGrant(accounts);
  const [good, expired, used, anothers] = await Promise.all([grants(), grants(), grants(), grants()]);
  await expired.expire();
  await accounts.approve(used.code, person.session);
  await accounts.call(`GET /api/auth/device?user_code=${anothers.code}`, { session: other.session });
  const page = await open("/device", person);
  const enter = (code: string) =>
    page
      .getByLabel("Code")
      .fill(code)
      .then(() => click(page, "Continue"));
  for (const [code, words] of [
    ["AAAA-AAAA", "No sign-in is waiting with this code"],
    [expired.code, "This code has expired"],
    [used.code, "This code was already used"],
    [anothers.code, "Another account has opened this code"],
  ] as const) {
    await enter(code);
    await see(page, words);
    expect(await page.getByLabel("Code").inputValue()).toBe(code);
  }
  await enter(` ${good.code.toLowerCase().replace("-", " ")}`);
  await see(page, good.code);
  await click(page, "Deny");
  await see(page, "nothing was signed in");
  expect(await good.poll()).toMatchObject({ error: "access_denied" });
});

test("a forgotten password is reset by a link that works once, which ends the other ways of signing in", async () => {
  const person = await accounts.signUp();
  const earlier = await open("/", person);
  await addAuthenticator(earlier);
  await click(earlier, "Add a passkey");
  await earlier.getByRole("button", { name: "Remove the passkey" }).waitFor();
  await click(earlier, "Link Example ID");
  await passProvider(earlier, person.email);
  await earlier.getByRole("button", { name: "Unlink Example ID" }).waitFor();

  const page = await open(SIGN_IN, undefined, { colorScheme: "dark" });
  await page.getByLabel("E-mail address").fill(person.email);
  await page.getByRole("link", { name: "Forgot your password?" }).click();
  const mail = await accounts.mailAfter(person.email, () => click(page, "Send the link"));
  await see(page, "Check your mail");
  await page.goto(mail.link);
  expect(mail.text).toContain("removes your passkeys and unlinks your providers");
  await check(page, "removes your passkeys and unlinks your providers");
  await fill(page, { password: "a new password" }, "Save the password");
  await check(page, "Your password is changed");
  await fill(page, { password: "a new password" }, "Sign in");
  await arrive(page, NEXT);

  await page.goto(mail.link);
  await fill(page, { password: "yet another one" }, "Save the password");
  await see(page, "This link has expired or was already used");

  await earlier.goto(SIGN_IN);
  await click(earlier, "Use a passkey");
  await see(earlier, "This passkey belongs to no account here");
  await click(earlier, "Continue with Example ID");
  await see(earlier, "is not linked to this provider");
});

test("a passkey is not kept if it is too large, overtaken by a sign-out, or one too many", async () => {
  const person = await accounts.signUp();
  const stored = () => accounts.sql(`select 1 from "passkey" where "userId" = ?`, person.id);
  const add = async (meanwhile: (body: { name: string; response: { response: object } }) => unknown, words: string) => {
    const change = async (route: Route) => {
      const postData = route.request().postDataJSON();
      await meanwhile(postData);
      await route.continue({ postData });
    };
    const page = await open("/", person);
    await addAuthenticator(page);
    await page.route("**/verify-registration", change);
    await click(page, "Add a passkey");
    await see(page, words);
  };
  const signedOutAt = (time: string) =>
    accounts.sql(`update "user" set "signedOutAt" = ? where "id" = ?`, time, person.id);
  await add((body) => Object.assign(body, { name: "n".repeat(101) }), "can have at most");
  await add(({ response }) => Object.assign(response.response, { transports: ["t".repeat(5000)] }), "can have at most");
  await add(() => signedOutAt("9999-01-01"), "signed out everywhere just now");
  await signedOutAt(LONG_AGO);
  expect(await stored()).toEqual([]);

  const twenty = `with recursive n(i) as (select 1 union all select i + 1 from n where i < 20)
    insert into "passkey" ("id", "credentialID", "userId", "publicKey", "counter", "deviceType", "backedUp", "createdAt")
    select ?1 || i, ?1 || i, ?1, '', 0, '', 0, ?2 from n`;
  await add(() => accounts.sql(twenty, person.id, LONG_AGO), "can have 20 passkeys");
  expect(await stored()).toHaveLength(20);
  expect((await accounts.call("GET /api/auth/passkey/generate-register-options", person)).status).toBe(400);
});

test("a passkey is added, signs in, and no longer does once it is removed", async () => {
  const person = await accounts.signUp();
  const page = await open("/", person);
  await addAuthenticator(page);
  await click(page, "Add a passkey");
  const remove = page.getByRole("button", { name: "Remove the passkey" });
  await remove.waitFor();
  await click(page, "Add a passkey");
  await see(page, "already has a passkey");
  const signOut = () => click(page, "Sign out").then(() => arrive(page, "/sign-in"));
  await signOut();
  expect(await isSignedIn(accounts, person.session)).toBe(false);

  await page.goto(SIGN_IN);
  await click(page, "Use a passkey");
  await arrive(page, NEXT);
  await page.goto("/dashboard");
  await see(page, person.email);
  await remove.click();
  await remove.waitFor({ state: "detached" });
  await signOut();
  await click(page, "Use a passkey");
  await see(page, "This passkey belongs to no account here");
});

async function signInByProvider(login: string): Promise<Page> {
  const page = await open(SIGN_IN);
  await click(page, "Continue with Example ID");
  await passProvider(page, login);
  return page;
}

test("a provider makes an account only for an address that it has verified, and its tokens are not kept", async () => {
  const email = `${randomUUID()}@example.com`;
  await see(await signInByProvider(UNVERIFIED + email), "The provider has not verified your e-mail address");
  expect(await accounts.dump()).not.toContain(email);

  const page = await signInByProvider(email);
  await arrive(page, NEXT);
  await page.goto("/");
  await click(page, "Unlink Example ID");
  await see(page, "Set a password or link another provider first");
  const dump = await accounts.dump();
  expect(dump).toContain(email);
  expect(oidc.issued.slice(-2).map((token) => dump.includes(token))).toEqual([false, false]);
});

test("an unconfirmed sign-up gives way to a provider that has verified the address", async () => {
  const early = { name: "", email: `${randomUUID()}@example.com`, password: randomUUID() };
  await accounts.call("POST /api/auth/sign-up/email", { body: early });
  await see(await signInByProvider(UNVERIFIED + early.email), "is not linked to this provider");
  await arrive(await signInByProvider(early.email), NEXT);
  expect((await accounts.call("POST /api/auth/sign-in/email", { body: early })).status).toBe(401);
});

test("a provider opens an account that exists only once its owner has linked it", async () => {
  const person = await accounts.signUp();
  await see(await signInByProvider(UNVERIFIED + person.email), "is not linked to this provider");
  const page = await signInByProvider(person.email);
  await see(page, "is not linked to this provider");
  await fill(page, person, "Sign in");
  await arrive(page, NEXT);

  await page.goto("/");
  const outdated = await open("/", person);
  await see(outdated, "Not linked");
  await click(page, "Link Example ID");
  const unlink = page.getByRole("button", { name: "Unlink Example ID" });
  await unlink.waitFor();
  await click(outdated, "Link Example ID");
  await passProvider(outdated, `second-${person.email}`);
  await see(outdated, "The provider was not linked");
  const second = await signInByProvider(person.email);
  await arrive(second, NEXT);
  expect((await (await second.request.get("/oauth/userinfo")).json()).sub).toBe(person.id);
  await unlink.click();
  await see(page, "Not linked");
});

test("signing in returns only to the site's own origin", async () => {
  const person = await accounts.signUp();
  const elsewhere = new URL(relay.url).host;
  const page = await open(`/sign-in?next=//${elsewhere}`);
  await fill(page, person, "Sign in");
  await arrive(page, "/");
  for (const [next, end] of [
    [relay.url, "/"],
    [`/\\${elsewhere}`, "/"],
    [`${accounts.url}@${elsewhere}`, "/"],
    ["javascript:document.write(1)", "/"],
    [`/.//${elsewhere}`, `//${elsewhere}`],
  ] as const) {
    await page.goto(`/sign-in?${new URLSearchParams({ next })}`, { waitUntil: "commit" });
    await arrive(page, end);
  }
  for (const [path, body] of Object.entries({
    "sign-in/social": { provider: "oidc", callbackURL: relay.url },
    "sign-in/email": { ...person, callbackURL: `//${elsewhere}` },
    "sign-up/email": { ...person, name: "", callbackURL: relay.url },
    "request-password-reset": { email: person.email, redirectTo: relay.url },
  })) {
    expect((await accounts.call(`POST /api/auth/${path}`, { body })).status, path).toBe(403);
  }

  await page.goto(`${SIGN_IN}&switch=1`);
  await fill(page, await accounts.signUp(), "Sign in");
  await arrive(page, NEXT);
});

test("the dashboard shows the account's own devices as text, removes one, and signs out", async () => {
  const [person, other] = await Promise.all([accounts.signUp(), accounts.signUp()]);
  const computer = await signInComputer(accounts, person.session);
  const token = await accounts.relayToken(computer);
  const name = `<img src=x onerror=alert(1)>${"w".repeat(80)}`;
  const [online, away] = [
    await connectDevice(relay.url, token, name),
    await connectDevice(relay.url, token, "Phone", []),
  ];
  const anothers = await connectDevice(relay.url, await accounts.relayToken(other.session), "Another's");
  away.close();
  const page = await open("/", person, { ...PHONE, colorScheme: "dark" });
  await see(page, name);
  await see(page, "Last seen");
  for (const words of ["Online", "There is no subscription", "no way to pay", "offers no download"])
    await see(page, words);
  expect(await page.locator("main img").count()).toBe(0);
  expect(await page.getByText("Another's").count()).toBe(0);
  anothers.close();

  await click(page, `Remove ${name}`);
  await check(page, "if it is lost, also sign it out under");
  await click(page, "Remove the device");
  expect(await online.ended).toBe("removed");
  await page.getByText(name).waitFor({ state: "detached" });

  await click(page, "Sign out Horon on Linux");
  await page.getByText("Horon on Linux").waitFor({ state: "detached" });
  expect(await isSignedIn(accounts, computer)).toBe(false);
  await click(page, "Sign out…");
  await click(page, "Sign out everywhere");
  await see(page, "You are signed out everywhere.");
  expect(await isSignedIn(accounts, person.session)).toBe(false);
});

test("the account is deleted after a fresh sign-in, also while the relay is down", async () => {
  const person = await accounts.signUp();
  await accounts.sql(`update "session" set "createdAt" = ? where "userId" = ?`, LONG_AGO, person.id);
  await relay.kill();
  onTestFinished(async () => void (await relay.restart()));
  const page = await open("/", person);
  await check(page, "The relay could not be asked");
  const remove = () => click(page, "Delete…").then(() => click(page, "Delete the account"));
  await click(page, "Link Example ID");
  await remove();
  await expect.poll(() => page.getByText("This needs a sign-in from within the last hour").count()).toBe(2);
  await page.getByRole("button", { name: "Sign in again" }).last().click();
  await fill(page, person, "Sign in");
  await remove();
  await see(page, "Your account is deleted. The relay could not be reached");
  expect(await accounts.dump()).not.toContain(person.email);
});

test("no page can be framed or run inline code, and only the phone's may open a socket to the relay", async () => {
  const policyOf = async (path: string, status = 200) => {
    const response = await accounts.call(`GET ${path}`);
    const policy = response.headers.get("content-security-policy");
    expect(response.status, path).toBe(status);
    expect(policy).toMatch(/^default-src 'none';.* frame-ancestors 'none'$/);
    return policy;
  };
  const [site, phone] = [await policyOf("/device"), await policyOf("/app/")];
  expect(site).toContain(`script-src 'self'; font-src 'self'; connect-src 'self' ${relay.url};`);
  expect(site).not.toContain("unsafe");
  expect(phone).toContain(
    `script-src 'self'; font-src 'self'; connect-src 'self' ${relay.url} ${relay.url.replace("http", "ws")};`,
  );
  await policyOf("/app", 307);
  await policyOf("/nowhere", 404);
  await policyOf("/api/account", 401);
});
