// What happens around Better Auth's own routes: nobody can take or block an address that is not theirs, or guess its
// password freely.

import { APIError, createAuthMiddleware } from "better-auth/api";
import { verifyJWT } from "better-auth/crypto";
import { checkNewPasskey } from "./additions.ts";
import { countGuess } from "./limits.ts";
import { HOUR } from "./service.ts";

const LONGEST_ADDRESS = 254;
/** It holds the time until which it counts, and the address whose password this browser has reset. */
const RESET_COOKIE = "reset";

/** What the hooks know of the one request that they serve. */
export interface RequestState {
  db: D1Database;
  /** When it began, as the tables hold times. */
  began: string;
  /** The address whose password it has reset. */
  reset?: string;
}

export function beforeRoutes({ db }: RequestState) {
  return createAuthMiddleware(async ({ path, body, context, getSignedCookie }) => {
    const { email, password, token, idToken, createSession } = body ?? {};
    // The site never sends one, and an ID token that had leaked could be played again here.
    if (idToken) throw new APIError("BAD_REQUEST", { message: "Sign in on the provider's own pages." });
    if (createSession) throw new APIError("BAD_REQUEST", { message: "Adding a passkey does not sign in." });

    // Better Auth has no hook between asking a provider who someone is and looking for that address.
    if (path === "/callback/:id") {
      for (const provider of context.socialProviders) {
        const ask = provider.getUserInfo.bind(provider);
        provider.getUserInfo = async (tokens) => {
          const info = await ask(tokens);
          if (info?.user.email && info.user.emailVerified === true) await dropUnconfirmed(info.user.email, db);
          return info;
        };
      }
    }

    if (typeof email !== "string") return;
    if (email.length > LONGEST_ADDRESS)
      throw new APIError("BAD_REQUEST", { code: "INVALID_EMAIL", message: "Invalid email" });
    if (path !== "/sign-in/email" || typeof password !== "string") return;

    const address = email.toLowerCase();
    const claims = typeof token === "string" ? await verifyJWT<Record<string, string>>(token, context.secret) : null;
    const confirming = claims?.email === address ? claims.userId : undefined;
    const cookie = await getSignedCookie(context.createAuthCookie(RESET_COOKIE).name, context.secret);
    const [until, reset] = cookie ? cookie.split(" ") : [];
    // Whoever has just shown that they read the address's mail is not counted, so a stranger cannot lock them out.
    if (!confirming && !(reset === address && Number(until) > Date.now()))
      await countGuess(address, db, context.secret);

    // Confirming takes the mail's token and the password together. Were the link enough, someone could sign up with
    // another's address and own the account as soon as that person, or their mail scanner, opened it.
    if (confirming) {
      const hash = (await context.internalAdapter.findCredentialAccount(confirming))?.password;
      if (hash && (await context.password.verify({ hash, password }))) {
        await context.internalAdapter.updateUser(confirming, { emailVerified: true });
      }
    }
  });
}

export function afterRoutes(state: RequestState) {
  return createAuthMiddleware(async ({ path, context, setSignedCookie }) => {
    if (state.reset) {
      const { name, attributes } = context.createAuthCookie(RESET_COOKIE, { maxAge: HOUR });
      await setSignedCookie(name, `${Date.now() + HOUR * 1000} ${state.reset}`, context.secret, attributes);
    }
    if (path === "/passkey/verify-registration" && !(context.returned instanceof Error)) {
      await checkNewPasskey(context.returned as Parameters<typeof checkNewPasskey>[0], state);
    }
  });
}

/** An unconfirmed sign-up holds no claim to its address, so a later one replaces it. Says whether there was one. */
export async function dropUnconfirmed(email: string, db: D1Database): Promise<boolean> {
  const dropping = db.prepare(`delete from "user" where "email" = ? and "emailVerified" = 0`).bind(email.toLowerCase());
  return (await dropping.run()).meta.changes > 0;
}
