// What the worker tells the relay. A notice is stored in the same transaction as the change that it reports, and is
// deleted only once the relay has taken it, so a relay that is down neither blocks a change nor misses it.

import { RELAY_TOKEN_SECONDS } from "./auth.ts";
import { logFailure } from "./log.ts";
import { DAY, fromNow, MINUTE, type Service } from "./service.ts";

const KINDS = {
  // Once the tokens from before it have run out, a sign-out has nothing left to end.
  "sign-out": { method: "POST", path: "/v1/account/sign-out", lasts: RELAY_TOKEN_SECONDS + 5 * MINUTE },
  delete: { method: "DELETE", path: "/v1/account", lasts: 100 * 365 * DAY },
};

interface Notice {
  kind: keyof typeof KINDS;
  account: string;
}

const PREFIX = "relay-notice:";
/** The condition that finds the notices in the table `verification`. */
export const IS_NOTICE = `"identifier" glob '${PREFIX}*'`;
const TIMEOUT_MS = 5_000;
const MOST_AT_ONCE = 10;

/** The scope lets a token sign the account out or delete it, so a token that has it goes to the relay alone. */
export async function signRelayToken(account: string, { auth }: Service, scope?: "account"): Promise<string> {
  const payload = { sub: account, iat: Math.floor(Date.now() / 1000), scope };
  return (await auth.api.signJWT({ body: { payload } })).token;
}

/** Makes a change and tells the relay of it. `pending` is true if that has to be tried again. */
export async function changeAndNotify(
  change: D1PreparedStatement[],
  notice: Notice,
  service: Service,
): Promise<{ pending: boolean }> {
  const { db, settings } = service;
  if (!settings.relay) {
    await db.batch(change);
    return { pending: false };
  }
  const id = PREFIX + crypto.randomUUID();
  const store = db
    .prepare(`insert into "verification" ("id", "identifier", "value", "expiresAt", "createdAt", "updatedAt")
      values (?1, ?1, ?2, ?3, ?4, ?4)`)
    .bind(id, JSON.stringify(notice), fromNow(KINDS[notice.kind].lasts), fromNow(0));
  await db.batch([...change, store]);
  return { pending: !(await deliver(id, notice, service)) };
}

/** The choice is random, so that notices which keep failing do not hold up the others. */
export async function deliverWaiting(service: Service): Promise<void> {
  if (!service.settings.relay) return;
  const { results } = await service.db
    .prepare(`select "id", "value" from "verification" where ${IS_NOTICE} order by random() limit ?`)
    .bind(MOST_AT_ONCE)
    .all<{ id: string; value: string }>();
  for (const { id, value } of results) await deliver(id, JSON.parse(value), service);
}

async function deliver(id: string, { kind, account }: Notice, service: Service): Promise<boolean> {
  const { method, path } = KINDS[kind];
  try {
    const response = await fetch(service.settings.relay + path, {
      method,
      headers: { authorization: `Bearer ${await signRelayToken(account, service, "account")}` },
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) throw new Error(`It answered ${response.status}.`);
    await service.db.prepare(`delete from "verification" where "id" = ?`).bind(id).run();
    return true;
  } catch (error) {
    logFailure(`The relay has not taken ${method} ${path}, which will be sent again.`, error);
    return false;
  }
}
