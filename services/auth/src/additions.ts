// Checks each session, passkey and provider's link that an account gains. Better Auth decides first and inserts later,
// so each is checked once its row is there, and taken back before the answer if it may not stay.

import type { RequestState } from "./hooks.ts";
import { Refusal } from "./refusal.ts";

const MOST_SESSIONS = 100;
const MOST_PASSKEYS = 20;
export const LONGEST_NAME = 100;
export const LONGEST_USER_AGENT = 300;
/** As JSON. The longest id that WebAuthn allows fits, together with an RSA key of 4096 bits. */
const LARGEST_PASSKEY = 4096;

type Table = "session" | "passkey" | "account";

interface Row {
  id: string;
  userId: string;
}

/** The sessions that have gone unused for longest make room, so that signing in is never refused. */
export async function checkNewSession(session: Row, state: RequestState): Promise<void> {
  await checkNotOvertaken("session", session, state);
  const oldest = `select "id" from "session" where "userId" = ? and "id" != ? order by "updatedAt" desc limit -1 offset ?`;
  const dropping = state.db.prepare(`delete from "session" where "id" in (${oldest})`);
  await dropping.bind(session.userId, session.id, MOST_SESSIONS - 1).run();
}

export async function checkNewPasskey(passkey: Row & { name?: string }, state: RequestState): Promise<void> {
  await checkNotOvertaken("passkey", passkey, state);
  try {
    await checkRoomForPasskey(passkey.userId, state.db, passkey.id);
    if ((passkey.name?.length ?? 0) > LONGEST_NAME || JSON.stringify(passkey).length > LARGEST_PASSKEY) {
      const message = `A passkey can have at most ${LARGEST_PASSKEY} characters, and its name ${LONGEST_NAME}.`;
      throw new Refusal(400, "invalid_request", message);
    }
  } catch (error) {
    await state.db.prepare(`delete from "passkey" where "id" = ?`).bind(passkey.id).run();
    throw error;
  }
}

/** `added` is the passkey in question, if it is already stored. */
export async function checkRoomForPasskey(user: string, db: D1Database, added = ""): Promise<void> {
  const others = db.prepare(`select count(*) as "count" from "passkey" where "userId" = ? and "id" != ?`);
  if (Number(await others.bind(user, added).first("count")) < MOST_PASSKEYS) return;
  throw new Refusal(400, "too_many_passkeys", `An account can have ${MOST_PASSKEYS} passkeys. Remove one first.`);
}

/** A request that began before a reset or a sign-out everywhere was allowed by something that has ended since. */
export async function checkNotOvertaken(table: Table, { id, userId }: Row, { db, began }: RequestState): Promise<void> {
  const overtaken = db.prepare(`select 1 from "user" where "id" = ? and "signedOutAt" >= ?`).bind(userId, began);
  if (!(await overtaken.first())) return;
  await db.prepare(`delete from "${table}" where "id" = ?`).bind(id).run();
  throw new Refusal(400, "invalid_grant", "The account was signed out everywhere just now. Sign in again.");
}
