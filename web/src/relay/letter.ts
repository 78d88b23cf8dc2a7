// A prompt that waits in the relay's log for a computer that is asleep.

import type { Prompt } from "@horon/sdk";
import { concat, utf8 } from "./bytes.ts";
import { RemoteError } from "./errors.ts";
import { KIND, newExchangeId } from "./exchange.ts";
import { type Identity, importKey, KEY_BYTES, type Peer, sealFirst, suite } from "./keys.ts";
import type { Relay } from "./relay.ts";

export interface Letter {
  /** The computer takes a letter only if this is later than in the one before. */
  time: number;
  prompt: Prompt;
}

/** A payload's 64 KiB, less its kind, its exchange id, `enc` and the cipher's tag. */
const TEXT_BYTES = 64 * 1024 - 1 - 8 - KEY_BYTES - 16;

const textOf = ({ time, prompt }: Letter) => utf8(JSON.stringify({ time, prompt }));

export const fitsInLetter = (letter: Letter): boolean => textOf(letter).length <= TEXT_BYTES;

/** Returns once the relay has stored it. */
export async function sendLetter(relay: Relay, identity: Identity, computer: Peer, letter: Letter): Promise<void> {
  if (!fitsInLetter(letter)) throw new RemoteError("too_large");
  const context = await suite.createSenderContext({
    recipientPublicKey: await importKey(computer.publicKey),
    senderKey: identity.keys,
    info: utf8("horon letter 1"),
  });
  const sealed = await sealFirst(context, textOf(letter));
  await relay.settled();
  await relay.post(computer.id, concat([KIND.letter], newExchangeId(), sealed));
}
