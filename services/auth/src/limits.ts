// How often a client may call, and how much it may send. Better Auth's own limiter counts on until a client has been
// silent for a whole window, so it would in the end refuse any device that polls. These windows end on time.

import { getIP } from "better-auth/api";
import { makeSignature } from "better-auth/crypto";
import { Refusal } from "./refusal.ts";
import { HOUR, MINUTE } from "./service.ts";

interface Rate {
  most: number;
  seconds: number;
}

/** Requests from one address in one window. The routes that name the same limit share its count. */
const LIMITS = {
  signIn: { most: 30, seconds: 5 * MINUTE },
  mail: { most: 10, seconds: 10 * MINUTE },
  newCode: { most: 60, seconds: 10 * MINUTE },
  userCode: { most: 20, seconds: 10 * MINUTE },
  download: { most: 20, seconds: 10 * MINUTE },
  other: { most: 600, seconds: MINUTE },
};

export type Limit = keyof typeof LIMITS;

const TO_ONE_RECIPIENT: Rate = { most: 10, seconds: HOUR };
const FOR_ONE_ADDRESS: Rate = { most: 20, seconds: HOUR };
const LARGEST_BODY = 16 * 1024;

const COUNT = `
  insert into "rateLimit" ("key", "count", "endsAt") values (?1, 1, ?3)
  on conflict do update set "count" = iif("endsAt" <= ?2, 1, "count" + 1), "endsAt" = iif("endsAt" <= ?2, ?3, "endsAt")
  returning "count", "endsAt"`;

export async function countRequest(request: Request, limit: Limit, db: D1Database, secret: string): Promise<void> {
  // Cloudflare sets this header, whatever a client sends. An IPv6 client is its /64.
  const ipAddress = { ipAddressHeaders: ["cf-connecting-ip"], ipv6Subnet: 64 };
  const wait = await count(`${limit} ${getIP(request, { advanced: { ipAddress } })}`, LIMITS[limit], db, secret);
  if (wait > 0) throw tooMany(wait, "from your network");
}

/** Counts a password that is tried for an e-mail address, from any network and whether or not it has an account. */
export async function countGuess(email: string, db: D1Database, secret: string): Promise<void> {
  const wait = await count(`guess ${email}`, FOR_ONE_ADDRESS, db, secret);
  if (wait > 0) throw tooMany(wait, "for this address", ", sign in another way, or reset the password");
}

function tooMany(wait: number, where: string, otherwise = ""): Refusal {
  const words = wait > MINUTE ? `${Math.ceil(wait / MINUTE)} minutes` : "a minute";
  const message = `There have been too many attempts ${where}. Try again in ${words}${otherwise}.`;
  return new Refusal(429, "rate_limited", message, { "retry-after": String(wait) });
}

/** Each subject is counted apart, so that a flood of one kind of mail cannot keep another from its recipient. */
export async function mayMail(to: string, subject: string, db: D1Database, secret: string): Promise<boolean> {
  return (await count(`${subject} ${to}`, TO_ONE_RECIPIENT, db, secret)) === 0;
}

/** Gives the seconds to wait, which are 0 within the limit. */
async function count(what: string, { most, seconds }: Rate, db: D1Database, secret: string): Promise<number> {
  const now = Date.now();
  const counting = db.prepare(COUNT).bind(await makeSignature(`limit ${what}`, secret), now, now + seconds * 1000);
  const window = await counting.first<{ count: number; endsAt: number }>();
  return window && window.count > most ? Math.ceil((window.endsAt - now) / 1000) : 0;
}

/** The same request with its body read, which stops at the limit whatever length was declared. */
export async function withBoundedBody(request: Request): Promise<Request> {
  if (!request.body) return request;
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of request.body) {
    size += piece.length;
    if (size > LARGEST_BODY) throw new Refusal(413, "invalid_request", "The request is larger than 16 KiB.");
    pieces.push(piece);
  }
  return new Request(request, { body: await new Blob(pieces).arrayBuffer() });
}
