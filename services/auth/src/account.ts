// What the dashboard reads and does beyond Better Auth's own routes.

import { Refusal } from "./refusal.ts";
import { changeAndNotify, IS_NOTICE } from "./relay.ts";
import { fromNow, type Handler, type Service } from "./service.ts";
import { browserCaller, freshCaller } from "./sessions.ts";
import type { Account, Deployment, Ended } from "./shapes.ts";

export const deployment: Handler = (_, { settings: { github, google, oidc, relay, download } }) => {
  const providers = [
    ...(github ? [{ id: "github", name: "GitHub" }] : []),
    ...(google ? [{ id: "google", name: "Google" }] : []),
    ...(oidc ? [{ id: "oidc", name: oidc.name }] : []),
  ];
  return Response.json({ providers, relay, download: download !== undefined } satisfies Deployment);
};

export const account: Handler = async (request, service) => {
  const { user, session, headers } = await browserCaller(request, service);
  const rows = async <Row>(query: string, ...more: string[]) => {
    const statement = service.db.prepare(`${query} order by "createdAt"`).bind(user.id, ...more);
    return (await statement.all<Row>()).results;
  };
  const [logins, passkeys, sessions] = await Promise.all([
    rows<Account["logins"][0]>(`select "id", "providerId" from "account" where "userId" = ?`),
    rows<Account["passkeys"][0]>(`select "id", "name", "createdAt" from "passkey" where "userId" = ?`),
    rows<Account["sessions"][0]>(
      `select "id", "userAgent", "createdAt" from "session" where "userId" = ? and "expiresAt" > ?`,
      fromNow(0),
    ),
  ]);
  const { name, email } = user;
  return Response.json({ name, email, session: session.id, logins, passkeys, sessions } satisfies Account, { headers });
};

export const endSession: Handler = async (request, service) => {
  const { user } = await browserCaller(request, service);
  const id = new URL(request.url).searchParams.get("id");
  const ending = service.db.prepare(`delete from "session" where "id" = ? and "userId" = ?`).bind(id, user.id);
  if (!(await ending.run()).meta.changes) throw new Refusal(404, "not_found", "That session has already ended.");
  return Response.json({});
};

export const signOutEverywhere: Handler = async (request, service) => {
  const { user } = await browserCaller(request, service);
  return Response.json(await endAllSessions(user.id, service));
};

export const deleteAccount: Handler = async (request, service) => {
  const { user } = await freshCaller(request, service);
  // The other tables' rows go with the user's, by their foreign keys.
  const change = [forgetLinks(user.id, service), service.db.prepare(`delete from "user" where "id" = ?`).bind(user.id)];
  return Response.json((await changeAndNotify(change, { kind: "delete", account: user.id }, service)) satisfies Ended);
};

/** For a reset. Whoever knew the old password may have added a passkey or linked a provider. */
export function endAllButPassword(user: string, service: Service): Promise<Ended> {
  return endAllSessions(user, service, [
    service.db.prepare(`delete from "passkey" where "userId" = ?`).bind(user),
    service.db.prepare(`delete from "account" where "userId" = ? and "providerId" != 'credential'`).bind(user),
  ]);
}

/** Also ends what could still become a session: an approved code, a link that was sent, and a sign-in under way. */
function endAllSessions(user: string, service: Service, more: D1PreparedStatement[] = []): Promise<Ended> {
  const clear = (table: string) => service.db.prepare(`delete from "${table}" where "userId" = ?`).bind(user);
  // The database takes the time, since the change may reach it much later than it was sent.
  const mark = service.db.prepare(`update "user" set "signedOutAt" = strftime('%Y-%m-%dT%H:%M:%fZ') where "id" = ?`);
  const change = [...more, clear("session"), clear("deviceCode"), forgetLinks(user, service), mark.bind(user)];
  return changeAndNotify(change, { kind: "sign-out", account: user }, service);
}

/** This table has no column for the user, but each value that concerns one holds the id. */
function forgetLinks(user: string, { db }: Service): D1PreparedStatement {
  return db.prepare(`delete from "verification" where instr("value", ?) and not ${IS_NOTICE}`).bind(user);
}

export const download: Handler = async (_, { settings, db }) => {
  if (!settings.download) throw new Refusal(404, "no_download", "This deployment offers no download.");
  const count = `insert into "download" values (date(), 1) on conflict do update set "count" = "count" + 1`;
  await db.prepare(count).run();
  return Response.redirect(settings.download);
};
