// The account service, in workerd on D1, with people who sign up and read their mail.

import { randomInt, randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startAccounts } from "../../services/local/accounts.js";
import { freePort } from "../../services/local/ports.js";
import { until } from "./until.ts";

export { freePort };

export const SESSION_COOKIE = "horon.session_token";

export interface Person {
  email: string;
  password: string;
  id: string;
  /** A browser's session: the value of its cookie. It also serves as a bearer token. */
  session: string;
}

export interface Mail {
  to: string;
  subject: string;
  text: string;
  link: string;
}

interface Options {
  relay?: string;
  port?: number;
  /** A folder to serve at /app/, in place of the phone's page as it was built. */
  app?: string;
  /** More of the worker's variables, or other values for them. */
  settings?: Record<string, string>;
}

interface Call {
  session?: string;
  body?: unknown;
  /** The client's address. Each call has another unless this is given, so that only tests of the limits meet them. */
  from?: string;
  headers?: Record<string, string>;
}

export class Accounts {
  readonly #data = mkdtempSync(join(tmpdir(), "horon-accounts-"));
  readonly #lines: string[] = [];
  readonly #mails: Mail[] = [];
  #running!: Awaited<ReturnType<typeof startAccounts>>;

  static async start({ port, ...options }: Options = {}): Promise<Accounts> {
    const accounts = new Accounts();
    accounts.#running = await startAccounts({
      ...options,
      data: accounts.#data,
      port: port ?? (await freePort()),
      log: (line) => accounts.#lines.push(line),
      onMail: (file) => accounts.#mails.push(readMail(file)),
    });
    return accounts;
  }

  get url(): string {
    return this.#running.url;
  }

  /** Calls a route, such as "GET /api/account", as the site's pages would. */
  call(route: string, { session, body, from = anyAddress(), headers }: Call = {}): Promise<Response> {
    const [method, path] = route.split(" ");
    return fetch(this.url + path, {
      method,
      redirect: "manual",
      body: body === undefined ? undefined : JSON.stringify(body),
      headers: {
        origin: this.url,
        "cf-connecting-ip": from,
        ...(body !== undefined && { "content-type": "application/json" }),
        ...(session && { cookie: `${SESSION_COOKIE}=${encodeURIComponent(session)}` }),
        ...headers,
      },
    });
  }

  /** Signs up, follows the mail's link and signs in. */
  async signUp(email = `${randomUUID()}@example.com`): Promise<Person> {
    const password = randomUUID();
    const mail = await this.mailAfter(email, () =>
      this.#succeed("POST /api/auth/sign-up/email", { body: { name: "", email, password } }),
    );
    return this.signIn({ email, password }, tokenOf(mail));
  }

  async signIn({ email, password }: Pick<Person, "email" | "password">, token?: string): Promise<Person> {
    const response = await this.#succeed("POST /api/auth/sign-in/email", { body: { email, password, token } });
    const cookie = response.headers.getSetCookie().find((line) => line.startsWith(`${SESSION_COOKIE}=`)) ?? "";
    const session = decodeURIComponent(/=([^;]*)/.exec(cookie)?.[1] ?? "");
    return { email, password, session, id: (await response.json()).user.id };
  }

  /** Takes a browser's session or a device's access token. */
  async relayToken(session: string): Promise<string> {
    const response = await this.#succeed("GET /oauth/relay-token", { headers: { authorization: `Bearer ${session}` } });
    return (await response.json()).token;
  }

  async approve(userCode: string, session: string, choice: "approve" | "deny" = "approve"): Promise<void> {
    await this.#succeed(`GET /api/auth/device?user_code=${userCode}`, { session });
    await this.#succeed(`POST /api/auth/device/${choice}`, { session, body: { userCode } });
  }

  async signOutEverywhere(session: string): Promise<void> {
    await this.#succeed("DELETE /api/sessions", { session });
  }

  async deleteAccount(session: string): Promise<void> {
    await this.#succeed("DELETE /api/account", { session });
  }

  /** Ends the signing key's time, so that the next token is signed with a new one. */
  async rotateKeys(): Promise<void> {
    await this.sql(`update "jwks" set "expiresAt" = ?`, new Date(Date.now() - 1000).toISOString());
  }

  /** Runs what the worker does once a minute. */
  upkeep(): Promise<void> {
    return this.#running.upkeep();
  }

  mails(): Mail[] {
    return [...this.#mails];
  }

  /** The mail to an address that an action leads to. */
  async mailAfter(to: string, action: () => Promise<unknown>): Promise<Mail> {
    const before = this.#mails.length;
    await action();
    return until(`a mail to ${to}`, () => this.#mails.slice(before).find((mail) => mail.to === to.toLowerCase()));
  }

  async sql(query: string, ...values: unknown[]): Promise<Record<string, unknown>[]> {
    const statement = this.#running.db.prepare(query).bind(...values);
    return (await statement.all()).results;
  }

  /** All but the bookkeeping of SQLite, D1 and Wrangler. */
  async tables(): Promise<string[]> {
    const rows = await this.sql("select name from sqlite_master where type = 'table' order by name");
    return rows.map(({ name }) => String(name)).filter((name) => !/^(sqlite_|_cf_|d1_migrations$)/.test(name));
  }

  /** Every row of every table, as text. */
  async dump(): Promise<string> {
    const tables = await this.tables();
    return JSON.stringify(
      await Promise.all(tables.map(async (name) => [name, await this.sql(`select * from "${name}"`)])),
    );
  }

  logs(): string {
    return this.#lines.join("\n");
  }

  async close(): Promise<void> {
    await this.#running.close();
    rmSync(this.#data, { recursive: true, force: true });
  }

  async #succeed(route: string, call: Call): Promise<Response> {
    const response = await this.call(route, call);
    if (!response.ok) throw new Error(`${route} gave ${response.status}: ${await response.text()}\n${this.logs()}`);
    return response;
  }
}

/** The token in a mail's link. */
export function tokenOf(mail: Mail): string {
  return new URL(mail.link).hash.replace("#token=", "");
}

function readMail(file: string): Mail {
  const text = readFileSync(file, "utf8");
  const find = (pattern: RegExp) => pattern.exec(text)?.[1] ?? "";
  return { to: find(/^To: (.*)/m), subject: find(/^Subject: (.*)/m), link: find(/^(http.*)/m), text };
}

/** One of the range that is kept for documentation. It is only ever a header's value. */
function anyAddress(): string {
  return `2001:db8:${randomInt(1, 0xffff).toString(16)}:${randomInt(1, 0xffff).toString(16)}::1`;
}
