// A real OpenID provider on loopback. The name that is typed into its page is the person's address.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import type { Page } from "playwright-core";
import { listen, portOf } from "../harness/loopback.ts";

/** It vouches for every address but those that begin with this. */
export const UNVERIFIED = "unverified-";

export async function startOidc(site: string) {
  const server = createServer();
  await listen(server);
  const issuer = `http://127.0.0.1:${portOf(server)}`;
  const client = { client_id: "site", client_secret: randomUUID(), redirect_uris: [`${site}/api/auth/callback/oidc`] };
  const provider = new Provider(issuer, {
    clients: [client],
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    claims: { email: ["email", "email_verified"], profile: ["name"] },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: sub.replace(UNVERIFIED, ""), email_verified: !sub.startsWith(UNVERIFIED) }),
    }),
    pkce: { required: () => true },
    ttl: Object.fromEntries(["AccessToken", "IdToken", "Grant", "Interaction", "Session"].map((kind) => [kind, 600])),
  });
  // Its pages would load a font from the internet.
  provider.use(async (context, next) => {
    await next();
    if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/g, "");
  });
  const issued: string[] = [];
  provider.on("access_token.saved", ({ jti }) => issued.push(jti));
  server.on("request", provider.callback());
  return {
    issued,
    settings: {
      OIDC_ISSUER: issuer,
      OIDC_NAME: "Example ID",
      OIDC_CLIENT_ID: client.client_id,
      OIDC_CLIENT_SECRET: client.client_secret,
    },
    close: () => server.close().closeAllConnections(),
  };
}

/** Signs in and consents on the provider's own pages. */
export async function passProvider(page: Page, login: string): Promise<void> {
  await page.locator("[name=login]").fill(login);
  await page.locator("[name=password]").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue", exact: true }).click();
}
