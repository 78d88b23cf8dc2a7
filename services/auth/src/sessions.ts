// Who is calling. A browser shows its session as a cookie, and a device as a bearer token. The two are signed
// differently, so that a token taken from a computer cannot manage the account, and a copy of the database gives neither.

import { constantTimeEqual, makeSignature } from "better-auth/crypto";
import { FRESH_SECONDS } from "./auth.ts";
import { Refusal } from "./refusal.ts";
import type { Service } from "./service.ts";

export async function bearerToken(session: string, { settings }: Service): Promise<string> {
  return `${session}.${await makeSignature(`bearer ${session}`, settings.secret)}`;
}

/** The session that a bearer token stands for. Asking keeps it alive. */
export async function sessionOfToken(token: string, service: Service) {
  const [session = ""] = token.split(".");
  const ours = constantTimeEqual(token, await bearerToken(session, service));
  const value = ours ? `${session}.${await makeSignature(session, service.settings.secret)}` : token;
  const { name } = (await service.auth.$context).authCookies.sessionToken;
  return service.auth.api.getSession({ headers: new Headers({ cookie: `${name}=${encodeURIComponent(value)}` }) });
}

/** A device or a browser. `headers` renews a browser's cookie, and belongs on the answer. */
export async function anyCaller(request: Request, service: Service) {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (!token) return browserCaller(request, service);
  const found = await sessionOfToken(token, service);
  if (!found) throw signedOut();
  return { ...found, headers: new Headers() };
}

export async function browserCaller(request: Request, { auth, settings }: Service) {
  if (request.method !== "GET" && request.headers.get("origin") !== settings.url) {
    throw new Refusal(403, "wrong_origin", `This can only be done on the pages of ${settings.url}.`);
  }
  const { response, headers } = await auth.api.getSession({ headers: request.headers, returnHeaders: true });
  if (!response) throw signedOut();
  return { ...response, headers };
}

/** A browser that has signed in lately, which one that was merely left open has not. */
export async function freshCaller(request: Request, service: Service) {
  const caller = await browserCaller(request, service);
  if (Date.now() - caller.session.createdAt.getTime() < FRESH_SECONDS * 1000) return caller;
  throw new Refusal(403, "SESSION_NOT_FRESH", "Sign in again to do this.");
}

function signedOut(): Refusal {
  const challenge = { "www-authenticate": 'Bearer error="invalid_token"' };
  return new Refusal(
    401,
    "invalid_token",
    "You are not signed in, or the session has ended. Sign in again.",
    challenge,
  );
}
