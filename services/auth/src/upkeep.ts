// What the worker does once a minute: it deletes what has run out, and sends the relay what it has missed.

import { KEY_GRACE_SECONDS } from "./auth.ts";
import { deliverWaiting } from "./relay.ts";
import { DAY, fromNow, HOUR, type Service } from "./service.ts";

export async function upkeep(service: Service): Promise<void> {
  const { db } = service;
  const expired = (table: string, seconds: number) =>
    db.prepare(`delete from "${table}" where "expiresAt" < ?`).bind(fromNow(-seconds));
  await db.batch([
    expired("session", 0),
    expired("verification", 0),
    // For a while, a late device is told that its code has expired, and not that it is unknown.
    expired("deviceCode", HOUR),
    expired("jwks", KEY_GRACE_SECONDS),
    db.prepare(`delete from "rateLimit" where "endsAt" < ?`).bind(Date.now()),
    db.prepare(`delete from "user" where "emailVerified" = 0 and "createdAt" < ?`).bind(fromNow(-DAY)),
  ]);
  await deliverWaiting(service);
}
