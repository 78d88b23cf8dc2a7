// What a token says of itself. Only a server checks its signature.

import { fromBase64Url } from "./bytes.ts";

/** Throws if it is not a JWT. */
export function claimsOf<Claims>(token: string): Claims {
  return JSON.parse(new TextDecoder().decode(fromBase64Url(token.split(".")[1] ?? "")));
}

export function readToken(token: string): { account: string; lifetimeMs: number } {
  const { sub, iat, exp } = claimsOf<{ sub: string; iat: number; exp: number }>(token);
  // This device's clock may be wrong, so only the difference counts.
  return { account: sub, lifetimeMs: (exp - iat) * 1000 };
}
