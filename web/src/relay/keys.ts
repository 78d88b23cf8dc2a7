// The devices' keys, and the HPKE suite that seals what they say to each other.

import { Aes128Gcm, CipherSuite, DhkemP256HkdfSha256, HkdfSha256, type SenderContext } from "@hpke/core";
import { type Bytes, concat, toHex } from "./bytes.ts";

/** The length of a public key, and of HPKE's `enc`. */
export const KEY_BYTES = 65;

export const suite = new CipherSuite({ kem: new DhkemP256HkdfSha256(), kdf: new HkdfSha256(), aead: new Aes128Gcm() });

/** Another device, as far as this one must know it. */
export interface Peer {
  id: string;
  publicKey: Bytes;
}

/** It can be stored in IndexedDB as it is. */
export interface Identity extends Peer {
  keys: CryptoKeyPair;
}

/** No script can read the private key, so it cannot be carried off the device. */
export async function createIdentity(): Promise<Identity> {
  const keys = await crypto.subtle.generateKey({ name: "ECDH", namedCurve: "P-256" }, false, ["deriveBits"]);
  return { ...(await peerOf(new Uint8Array(await crypto.subtle.exportKey("raw", keys.publicKey)))), keys };
}

export async function peerOf(publicKey: Bytes): Promise<Peer> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", publicKey));
  return { id: toHex(digest.subarray(0, 16)), publicKey };
}

/** Throws if the bytes are not a point of the curve. */
export const importKey = (publicKey: Bytes): Promise<CryptoKey> => suite.kem.deserializePublicKey(publicKey);

/** Gives `enc`, followed by the first text that the context seals. */
export async function sealFirst(context: SenderContext, text: Bytes): Promise<Bytes> {
  return concat(new Uint8Array(context.enc), new Uint8Array(await context.seal(text)));
}
