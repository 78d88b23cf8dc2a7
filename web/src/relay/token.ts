// What a relay token says of itself. Only the relay checks its signature.

import { fromBase64Url } from "./bytes.ts";

export function readToken(token: string): { account: string; lifetimeMs: number } {
  const { sub, iat, exp } = JSON.parse(new TextDecoder().decode(fromBase64Url(token.split(".")[1] ?? "")));
  // This device's clock may be wrong, so only the difference counts.
  return { account: sub, lifetimeMs: (exp - iat) * 1000 };
}
