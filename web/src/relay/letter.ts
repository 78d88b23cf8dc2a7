// A prompt that waits in the relay's log for a computer that is asleep.

import type { Prompt } from "@horon/sdk";
import { concat, utf8 } from "./bytes.ts";
import { KIND, newExchangeId } from "./exchange.ts";
import { type Identity, importKey, type Peer, sealFirst, suite } from "./keys.ts";
import type { Relay } from "./relay.ts";

export interface Letter {
  /** The computer takes a letter only if this is later than in the one before. */
  time: number;
  prompt: Prompt;
}

/** Returns once the relay has stored it. */
export async function sendLetter(relay: Relay, identity: Identity, computer: Peer, letter: Letter): Promise<void> {
  const context = await suite.createSenderContext({
    recipientPublicKey: await importKey(computer.publicKey),
    senderKey: identity.keys,
    info: utf8("horon letter 1"),
  });
  const sealed = await sealFirst(context, utf8(JSON.stringify({ time: letter.time, prompt: letter.prompt })));
  await relay.settled();
  await relay.post(computer.id, concat([KIND.letter], newExchangeId(), sealed));
}
