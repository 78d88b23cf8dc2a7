// Better Auth as Horon sets it up. An instance serves one request, since a worker may not share pending work among requests.

import { passkey } from "@better-auth/passkey";
import { betterAuth } from "better-auth";
import { deviceAuthorization } from "better-auth/plugins/device-authorization";
import { genericOAuth } from "better-auth/plugins/generic-oauth";
import { jwt } from "better-auth/plugins/jwt";
import { checkNewSession, checkNotOvertaken, LONGEST_NAME, LONGEST_USER_AGENT } from "./additions.ts";
import { afterRoutes, beforeRoutes, dropUnconfirmed, type RequestState } from "./hooks.ts";
import { mayMail } from "./limits.ts";
import { logFailure } from "./log.ts";
import { confirmationMail, existingAccountMail, type Mail, resetMail, sendMail } from "./mail.ts";
import { DAY, fromNow, HOUR, MINUTE } from "./service.ts";
import type { Settings } from "./settings.ts";

export const CLIENT_ID = "horon";
export const RELAY_TOKEN_SECONDS = 15 * MINUTE;
/** How long a signing key stays published after it has signed its last token. */
export const KEY_GRACE_SECONDS = DAY;
/** For how long after signing in a person may add a way of signing in, or delete the account. */
export const FRESH_SECONDS = HOUR;

// A provider only says who someone is. Its tokens would open that person's account there, so they are not kept.
const withoutTokens = async () => ({ data: { accessToken: null, refreshToken: null, idToken: null } });

interface AuthOptions {
  settings: Settings;
  db: D1Database;
  /** Whether to set up the OIDC provider. That fetches its metadata, which other routes must not wait for. */
  discover: boolean;
  inBackground: (work: Promise<unknown>) => void;
  afterReset: (user: string) => Promise<unknown>;
  /** Passes a request to the instance that is being made. */
  handle: (request: Request) => Promise<Response>;
}

export type Auth = ReturnType<typeof createAuth>;

export function createAuth({ settings, db, discover, inBackground, afterReset, handle }: AuthOptions) {
  const { url, oidc, github, google } = settings;
  const state: RequestState = { db, began: fromNow(0) };
  // The token goes after the #, which a browser sends to no server and so to no log.
  const link = (page: string, original: string, token: string) => {
    const next = new URL(original).searchParams.get("callbackURL") || "/";
    return `${url}${page}?${new URLSearchParams({ next })}#token=${token}`;
  };
  const send = async (to: string, mail: Mail) => {
    if (await mayMail(to, mail.subject, db, settings.secret)) await sendMail(settings, to, mail);
  };
  return betterAuth({
    appName: "Horon",
    baseURL: url,
    secret: settings.secret,
    database: db,
    telemetry: { enabled: false },
    logger: { level: "error", log: (_, message, ...causes) => logFailure(message, ...causes) },
    onAPIError: { throw: true, errorURL: `${url}/sign-in` },
    // limits.ts does this for every route, also for those that are not Better Auth's.
    rateLimit: { enabled: false },
    advanced: {
      cookiePrefix: "horon",
      ipAddress: { disableIpTracking: true },
      database: { validateSchema: false },
      // Mail is sent after the answer, so that the time taken does not tell whether an address has an account.
      backgroundTasks: { handler: inBackground },
    },
    session: { expiresIn: 30 * DAY, updateAge: DAY, freshAge: FRESH_SECONDS },
    verification: { storeIdentifier: "hashed" },
    emailAndPassword: {
      enabled: true,
      requireEmailVerification: true,
      minPasswordLength: 10,
      revokeSessionsOnPasswordReset: true,
      onExistingUserSignUp: async ({ user }, request) => {
        // Only a sign-up that has passed every check gets here, so one that is refused replaces nothing.
        if (user.emailVerified) await send(user.email, existingAccountMail(url));
        else if (request && (await dropUnconfirmed(user.email, db))) await handle(request);
      },
      sendResetPassword: ({ user, url, token }) => send(user.email, resetMail(link("/reset", url, token))),
      onPasswordReset: async ({ user }) => {
        // The link came by mail, so it proves the address too.
        await db.prepare(`update "user" set "emailVerified" = 1 where "id" = ?`).bind(user.id).run();
        await afterReset(user.id);
        state.reset = user.email;
      },
    },
    emailVerification: {
      sendOnSignIn: true,
      sendVerificationEmail: ({ user, url, token }) => send(user.email, confirmationMail(link("/sign-in", url, token))),
    },
    socialProviders: { github, google },
    // A provider's word on an address never opens an account that exists. Its owner links the provider while signed in.
    account: { accountLinking: { disableImplicitLinking: true, allowDifferentEmails: true } },
    user: {
      validateUserInfo: ({ user, source }) =>
        source.method === "oauth" && !user.emailVerified ? { error: "unverified_address" } : undefined,
    },
    databaseHooks: {
      user: { create: { before: async ({ name }) => ({ data: { name: name.slice(0, LONGEST_NAME), image: null } }) } },
      account: {
        create: {
          before: async ({ userId, providerId }) => {
            // The dashboard shows one link for each provider, so a second would be hidden from the account's owner.
            const linked = db.prepare(`select 1 from "account" where "userId" = ? and "providerId" = ?`);
            return (await linked.bind(userId, providerId).first()) ? false : withoutTokens();
          },
          after: (account) => checkNotOvertaken("account", account, state),
        },
        update: { before: withoutTokens },
      },
      session: {
        create: {
          before: async ({ userAgent }) => ({ data: { userAgent: userAgent?.slice(0, LONGEST_USER_AGENT) } }),
          after: (session) => checkNewSession(session, state),
        },
      },
    },
    hooks: { before: beforeRoutes(state), after: afterRoutes(state) },
    plugins: [
      passkey({ origin: url, authenticatorSelection: { residentKey: "required", userVerification: "required" } }),
      deviceAuthorization({
        expiresIn: "10m",
        interval: "2s",
        verificationUri: `${url}/device`,
        validateClient: (id) => id === CLIENT_ID,
      }),
      jwt({
        disableSettingJwtHeader: true,
        jwks: { rotationInterval: 30 * DAY, gracePeriod: KEY_GRACE_SECONDS },
        jwt: { issuer: url, audience: "horon-relay", expirationTime: `${RELAY_TOKEN_SECONDS}s` },
      }),
      genericOAuth({
        config:
          oidc && discover
            ? [
                {
                  providerId: "oidc",
                  discoveryUrl: `${oidc.issuer}/.well-known/openid-configuration`,
                  clientId: oidc.clientId,
                  clientSecret: oidc.clientSecret,
                  authentication: "basic",
                  scopes: ["openid", "email", "profile"],
                  requireIdTokenVerification: true,
                  // Should OIDC_ISSUER change, the new provider's people must not inherit the old one's accounts.
                  accountSubject: ({ profile }) => `${oidc.issuer} ${profile.sub}`,
                },
              ]
            : [],
      }),
    ],
  });
}
