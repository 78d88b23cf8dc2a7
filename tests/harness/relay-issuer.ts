// An issuer of relay tokens and nothing else, whose keys and outages a test controls.

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { type CryptoKey, exportJWK, generateKeyPair, type JWK, type JWTPayload, SignJWT } from "jose";
import { closeServer, listen, portOf } from "./loopback.ts";

export interface SigningKey {
  kid: string;
  alg: string;
  privateKey: CryptoKey | Uint8Array;
  jwk: JWK;
}

export async function makeKey(alg = "EdDSA"): Promise<SigningKey> {
  const { privateKey, publicKey } = await generateKeyPair(alg);
  const kid = randomUUID();
  return { kid, alg, privateKey, jwk: { ...(await exportJWK(publicKey)), kid, alg } };
}

export class Issuer {
  url = "";
  /** Those that it publishes. The first signs. */
  keys: SigningKey[] = [];
  /** Replaces fields of its metadata. */
  metadata = {};
  down = false;
  /** How often its key set has been fetched. */
  fetches = 0;
  readonly #server = createServer(({ url }, response) => {
    if (this.down) response.writeHead(503).end();
    else if (url === "/.well-known/oauth-authorization-server") {
      response.end(JSON.stringify({ issuer: this.url, jwks_uri: `${this.url}/keys`, ...this.metadata }));
    } else if (url === "/keys") {
      this.fetches++;
      response.end(JSON.stringify({ keys: this.keys.map(({ jwk }) => jwk) }));
    } else response.writeHead(404).end();
  });

  static async start(): Promise<Issuer> {
    const issuer = new Issuer();
    issuer.keys.push(await makeKey());
    await listen(issuer.#server);
    issuer.url = `http://127.0.0.1:${portOf(issuer.#server)}`;
    return issuer;
  }

  /** A token that is good for 15 minutes, unless `claims` say otherwise. */
  token(account: string, claims: JWTPayload = {}, key = this.keys[0]): Promise<string> {
    if (!key) throw new Error("The issuer has no key.");
    const iat = Math.floor(Date.now() / 1000);
    const payload = { iss: this.url, aud: "horon-relay", sub: account, iat, exp: iat + 900, ...claims };
    return new SignJWT(payload).setProtectedHeader({ alg: key.alg, kid: key.kid }).sign(key.privateKey);
  }

  async close(): Promise<void> {
    await closeServer(this.#server);
  }
}
