// What happens before Better Auth's own sign-up and sign-in, so that nobody can take an address that is not theirs.

import { APIError, createAuthMiddleware } from "better-auth/api";
import { verifyJWT } from "better-auth/crypto";

export function beforeRoutes(db: D1Database) {
  return createAuthMiddleware(async ({ path, body, context }) => {
    const { email, password, token, idToken } = body ?? {};
    // The site never sends one, and an ID token that had leaked could be played again here.
    if (idToken) throw new APIError("BAD_REQUEST", { message: "Sign in on the provider's own pages." });
    if (typeof email !== "string" || typeof password !== "string") return;

    // An unconfirmed sign-up holds no claim to its address, so a later one replaces it.
    if (path === "/sign-up/email") {
      await db.prepare(`delete from "user" where "email" = ? and "emailVerified" = 0`).bind(email.toLowerCase()).run();
    }

    // Confirming takes the mail's token and the password together. Were the link enough, someone could sign up with
    // another's address and own the account as soon as that person, or their mail scanner, opened it.
    if (path === "/sign-in/email" && typeof token === "string") {
      const claims = await verifyJWT<{ email?: string; userId?: string }>(token, context.secret);
      if (!claims?.userId || claims.email !== email.toLowerCase()) return;
      const hash = (await context.internalAdapter.findCredentialAccount(claims.userId))?.password;
      if (hash && (await context.password.verify({ hash, password }))) {
        await context.internalAdapter.updateUser(claims.userId, { emailVerified: true });
      }
    }
  });
}
