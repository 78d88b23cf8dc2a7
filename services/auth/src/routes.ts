// Every address that the worker answers, with its rate limit. A route of Better Auth's is closed until it is listed.

import * as account from "./account.ts";
import { checkRoomForPasskey } from "./additions.ts";
import type { Limit } from "./limits.ts";
import * as oauth from "./oauth.ts";
import * as passwords from "./passwords.ts";
import type { Handler } from "./service.ts";
import { browserCaller, freshCaller } from "./sessions.ts";

interface Route {
  handle: Handler;
  /** Only a route that touches no table goes without. */
  limit?: Limit;
  /** It may talk to the OIDC provider. */
  discover?: boolean;
}

const betterAuth: Handler = (request, { auth }) => auth.handler(request);

function after(check: typeof browserCaller): Handler {
  return (request, service) => check(request, service).then(() => betterAuth(request, service));
}

/** It refuses before the authenticator has made a passkey that could not be stored. */
const startPasskey: Handler = async (request, service) => {
  await checkRoomForPasskey((await browserCaller(request, service)).user.id, service.db);
  return betterAuth(request, service);
};

export const ROUTES: Record<string, Route> = {
  "GET /.well-known/oauth-authorization-server": { handle: oauth.metadata },
  // Many clients look only here, as section 5 of RFC 8414 foresees.
  "GET /.well-known/openid-configuration": { handle: oauth.metadata },
  "POST /oauth/device": { handle: oauth.authorizeDevice, limit: "newCode" },
  "POST /oauth/token": { handle: oauth.token, limit: "other" },
  "POST /oauth/revoke": { handle: oauth.revoke, limit: "other" },
  "GET /oauth/userinfo": { handle: oauth.userinfo, limit: "other" },
  "GET /oauth/relay-token": { handle: oauth.relayToken, limit: "other" },
  "GET /oauth/jwks": { handle: oauth.keySet, limit: "other" },

  "GET /download": { handle: account.download, limit: "download" },
  "GET /api/deployment": { handle: account.deployment },
  "GET /api/account": { handle: account.account, limit: "other" },
  "DELETE /api/account": { handle: account.deleteAccount, limit: "other" },
  "DELETE /api/session": { handle: account.endSession, limit: "other" },
  "DELETE /api/sessions": { handle: account.signOutEverywhere, limit: "other" },

  "POST /api/auth/sign-up/email": { handle: passwords.signUp, limit: "mail" },
  "POST /api/auth/request-password-reset": { handle: betterAuth, limit: "mail" },
  "POST /api/auth/reset-password": { handle: betterAuth, limit: "signIn" },
  "POST /api/auth/sign-in/email": { handle: passwords.signIn, limit: "signIn" },
  "POST /api/auth/sign-out": { handle: betterAuth, limit: "other" },

  "POST /api/auth/sign-in/social": { handle: betterAuth, limit: "signIn", discover: true },
  "POST /api/auth/link-social": { handle: after(freshCaller), limit: "signIn", discover: true },
  "POST /api/auth/unlink-account": { handle: betterAuth, limit: "other" },
  "GET /api/auth/callback/oidc": { handle: betterAuth, limit: "signIn", discover: true },
  "GET /api/auth/callback/github": { handle: betterAuth, limit: "signIn" },
  "GET /api/auth/callback/google": { handle: betterAuth, limit: "signIn" },

  "GET /api/auth/passkey/generate-register-options": { handle: startPasskey, limit: "signIn" },
  "POST /api/auth/passkey/verify-registration": { handle: betterAuth, limit: "signIn" },
  "GET /api/auth/passkey/generate-authenticate-options": { handle: betterAuth, limit: "signIn" },
  "POST /api/auth/passkey/verify-authentication": { handle: betterAuth, limit: "signIn" },
  "POST /api/auth/passkey/delete-passkey": { handle: betterAuth, limit: "other" },

  "GET /api/auth/device": { handle: after(browserCaller), limit: "userCode" },
  "POST /api/auth/device/approve": { handle: after(browserCaller), limit: "userCode" },
  "POST /api/auth/device/deny": { handle: after(browserCaller), limit: "userCode" },
};
