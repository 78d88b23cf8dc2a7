// A phone: the built page in a Chromium of that size, used by touch. Only the browser's push service is scripted.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "@horon/sdk";
import type { Browser, BrowserContext, Locator, Page, Worker } from "playwright-core";
import { type Person, SESSION_COOKIE } from "../harness/account.ts";
import { axeFindings, launchChromium, PHONE, watchProblems } from "../harness/chromium.ts";
import type { Deployment } from "../harness/deployment.ts";
import { expect, until } from "../harness/index.ts";
import { type Pushed, PushServer } from "../harness/push.ts";
import { test as base } from "./stage.ts";

/** Chromium's own push service is on the internet. Like the real method, this gives one subscription for one key. */
const SUBSCRIBE = `
  PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
    const { endpoint, ...keys } = await subscribeAtTestServer([...applicationServerKey]);
    return { toJSON: () => ({ endpoint, keys }) };
  };
`;

/** Runs in the service worker. Asking the browser for its notifications can lose one that is just being shown. */
const WATCH_NOTIFICATIONS = `
  self.shown = new Promise((resolve) => {
    const show = registration.showNotification.bind(registration);
    registration.showNotification = (title, options) => show(title, options).then(() => resolve({ title, options }));
  }), undefined
`;

/** Runs in the page. A control may widen its target with `::after`, and one in running text or a diff cannot. */
function layoutFindings(): string[] {
  const findings: string[] = [];
  const top = [...document.querySelectorAll(".dialog, .menu")].at(-1) ?? document.body;
  for (const element of top.querySelectorAll<HTMLElement>(
    "button, a, input, textarea, [role^=menuitem], [role=option]",
  )) {
    if (element.closest("[inert], .diff, .attachments, .menu-anchor") || !element.checkVisibility()) continue;
    const { width, height, left, right } = element.getBoundingClientRect();
    const name = element.outerHTML.slice(0, 120);
    const reach = Math.max(height, Number.parseFloat(getComputedStyle(element, "::after").height) || 0);
    // A tap anywhere on a terminal's screen reaches its unseen field.
    const isTarget = !element.matches(".xterm-helper-textarea");
    if (isTarget && (width < 43.5 || reach < 43.5)) findings.push(`${width} by ${reach} px: ${name}`);
    if ((left < 0 || right > innerWidth) && !element.closest(".tab-list")) findings.push(`off the screen: ${name}`);
    const zooms = element.matches("input, textarea") && Number.parseFloat(getComputedStyle(element).fontSize) < 16;
    if (zooms) findings.push(`iOS would zoom in: ${name}`);
  }
  if ([...document.querySelectorAll("kbd")].some((hint) => hint.checkVisibility())) findings.push("a keyboard hint");
  if (document.documentElement.scrollWidth > innerWidth) findings.push("the page is wider than the screen");
  return findings;
}

export class Phone {
  readonly context: BrowserContext;
  readonly push: PushServer;
  /** Each request's address, headers and body. */
  readonly requests: string[] = [];
  readonly #deployment: Deployment;
  readonly #problems: string[][] = [];
  page!: Page;

  private constructor(context: BrowserContext, push: PushServer, deployment: Deployment) {
    this.context = context;
    this.push = push;
    this.#deployment = deployment;
  }

  static async start(browser: Browser, deployment: Deployment): Promise<Phone> {
    const context = await browser.newContext({ ...PHONE, permissions: ["notifications"] });
    const phone = new Phone(context, await PushServer.start(), deployment);
    const subscriptions = new Map<string, unknown>();
    await context.exposeFunction("subscribeAtTestServer", (bytes: number[]) => {
      const key = Buffer.from(bytes).toString("base64url");
      return subscriptions.get(key) ?? subscriptions.set(key, phone.push.subscribe(key)).get(key);
    });
    await context.addInitScript(SUBSCRIBE);
    context.on("request", (request) => {
      phone.requests.push(JSON.stringify([request.url(), request.headers(), request.postData()]));
    });
    return phone;
  }

  /** Opens an address in a new tab, which the other methods then use. */
  async open(url = `${this.#deployment.url}/app/`): Promise<Page> {
    this.page = await this.context.newPage();
    this.#problems.push(watchProblems(this.page));
    await this.page.goto(url, { waitUntil: "commit" });
    return this.page;
  }

  /** As if the person had signed in before. */
  async setSession({ session }: Person): Promise<void> {
    const cookie = { name: SESSION_COOKIE, value: encodeURIComponent(session), url: this.#deployment.url };
    await this.context.addCookies([cookie]);
  }

  async signIn({ email, password }: Pick<Person, "email" | "password">, button = "Sign in"): Promise<void> {
    await this.page.getByLabel("E-mail address").fill(email);
    await this.page.getByLabel("Password", { exact: true }).fill(password);
    await this.tap(button);
  }

  /** Opens a new link of the computer's, and ends on the list of sessions. */
  async pair(desk: Client, person: Person): Promise<void> {
    await this.setSession(person);
    await this.open((await desk.call("remote.pair", {})).link);
    await this.tap("Pair");
    await this.see("desk · Connected");
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true }).and(this.page.locator(":not([inert] *)"));
  }

  tap(name: string | RegExp): Promise<void> {
    return this.button(name).first().tap();
  }

  openSession(title: string): Promise<void> {
    return this.page.locator(".sidebar .session", { hasText: title }).tap();
  }

  /** Waits for a text that no other screen covers. */
  see(text: string | RegExp): Promise<void> {
    return this.page.getByText(text).and(this.page.locator(":not([inert] *):visible")).first().waitFor();
  }

  get composer(): Locator {
    return this.page.getByLabel("Message", { exact: true });
  }

  async send(text: string): Promise<void> {
    await this.composer.fill(text);
    await this.tap("Send");
    await expect.poll(() => this.composer.inputValue()).toBe("");
  }

  /** Wants the screen to be accessible and fit for a finger. With `HORON_SCREENSHOTS`, it is saved in that folder. */
  async check(name: string): Promise<void> {
    const { page } = this;
    const folder = process.env.HORON_SCREENSHOTS;
    for (const colorScheme of folder ? (["dark", "light"] as const) : []) {
      mkdirSync(String(folder), { recursive: true });
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(String(folder), `${name}-${colorScheme}.png`), animations: "disabled" });
    }
    expect.soft([...(await axeFindings(page)), ...(await page.evaluate(layoutFindings))], name).toEqual([]);
  }

  async worker(): Promise<Worker> {
    await this.page.evaluate("navigator.serviceWorker.ready.then(() => {})");
    return until("the service worker", () => this.context.serviceWorkers()[0]);
  }

  /** Hands a push to the service worker as the browser would, and gives the notification that it shows. */
  async deliver({ text }: Pushed): Promise<{ title: string; body: string }> {
    const devtools = await this.context.newCDPSession(this.page);
    const registered = new Promise<string>((resolve) =>
      devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [first] }) => {
        if (first) resolve(first.registrationId);
      }),
    );
    await devtools.send("ServiceWorker.enable");
    const message = { origin: this.#deployment.url, registrationId: await registered, data: text };
    const worker = await this.worker();
    await worker.evaluate(WATCH_NOTIFICATIONS);
    await devtools.send("ServiceWorker.deliverPushMessage", message);
    return worker.evaluate("shown.then(({ title, options }) => ({ title, body: options.body }))");
  }

  /** No tool can tap a real notification, so the event is made. */
  async tapNotification(): Promise<void> {
    await (await this.worker()).evaluate(`shown.then(({ options: { data } }) => {
      const parts = { notification: { data, close() {} }, waitUntil: (work) => work.catch(() => {}) };
      dispatchEvent(Object.assign(new Event("notificationclick"), parts));
    })`);
  }

  /** All that the page has stored, as text. */
  async storage(): Promise<string> {
    return JSON.stringify((await this.context.storageState({ indexedDB: true })).origins);
  }

  async close(): Promise<void> {
    await Promise.all([this.context.close(), this.push.close()]);
    expect(this.#problems.flat()).toEqual([]);
  }
}

export const test = base.extend<{ browser: Browser; mobile: Phone }>({
  browser: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads what a fixture needs from this pattern.
    async ({}, use) => {
      const browser = await launchChromium();
      await use(browser);
      await browser.close();
    },
    { scope: "file" },
  ],
  mobile: async ({ browser, deployment, task }, use) => {
    const phone = await Phone.start(browser, deployment);
    await use(phone);
    if (task.result?.state === "fail") console.error(`The page says:\n${await phone.page.innerText("body")}`);
    await phone.close();
  },
});

/** Fails if any of the words is in what the services keep or have logged, as text or in a common encoding. */
export function expectAbsent(words: string[], kept: (string | Buffer)[]): void {
  const all = Buffer.concat(kept.map((part) => Buffer.from(part)));
  const forms = (word: string) => {
    // In base64, a word has three forms, by where it starts. Its ends mix with its neighbours.
    const shifted = [0, 1, 2].map((skip) => Buffer.from(word).subarray(skip).toString("base64").slice(0, -4));
    return [word, encodeURIComponent(word), Buffer.from(word).toString("hex"), ...shifted];
  };
  expect(words.flatMap(forms).filter((form) => all.includes(form))).toEqual([]);
}
