// Reads a pairing link, and proves its secret to the computer that made it.

import { type Bytes, concat, fromBase64Url, utf8 } from "./bytes.ts";
import { closedBy, RemoteError } from "./errors.ts";
import { Exchange, KIND } from "./exchange.ts";
import { type Identity, importKey, KEY_BYTES, type Peer, peerOf, sealFirst, suite } from "./keys.ts";
import type { Relay } from "./relay.ts";

export interface Invitation {
  computer: Peer;
  secret: Bytes;
}

const LABEL = utf8("horon pair 1");

/** Takes the link, or its part from `#` on. */
export async function readLink(link: string): Promise<Invitation> {
  try {
    // A terminal or a mail may have broken the line.
    const code = /#pair=([\w-]{130})$/.exec(link.replace(/\s/g, ""))?.[1];
    const bytes = fromBase64Url(code ?? "");
    const publicKey = bytes.slice(0, KEY_BYTES);
    await importKey(publicKey);
    return { computer: await peerOf(publicKey), secret: bytes.slice(KEY_BYTES) };
  } catch {
    throw new RemoteError("bad_link");
  }
}

/** Returns once the computer has said that it knows this device. */
export async function pair(
  relay: Relay,
  identity: Identity,
  { computer, secret }: Invitation,
  self: { name: string; platform: string },
): Promise<void> {
  const context = await suite.createSenderContext({
    recipientPublicKey: await importKey(computer.publicKey),
    senderKey: identity.keys,
    psk: { id: LABEL, key: secret },
    info: LABEL,
  });
  const sealed = await sealFirst(context, utf8(JSON.stringify({ name: self.name, platform: self.platform })));
  await relay.settled();
  const exchange = new Exchange(relay, computer.id);
  exchange.send(KIND.pair, concat(identity.publicKey, sealed));
  const { kind, body } = await exchange.receive().finally(() => exchange.end());
  const reason = kind === KIND.close ? new TextDecoder().decode(body) : "broken";
  if (reason !== "paired") throw closedBy(reason);
}
