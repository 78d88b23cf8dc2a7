// The SDK's transport to a paired computer: a sealed stream of lines each way, which neither end can flood.

import type { Connection, Receiver, Transport } from "@horon/sdk";
import type { RecipientContext, SenderContext } from "@hpke/core";
import { type Bytes, concat, uint32, utf8, viewOf } from "./bytes.ts";
import { closedBy, RemoteError } from "./errors.ts";
import { Exchange, KIND } from "./exchange.ts";
import { createIdentity, type Identity, importKey, KEY_BYTES, type Peer, sealFirst, suite } from "./keys.ts";
import type { Relay } from "./relay.ts";

const PIECE = { stream: 0, credit: 1 };
const PIECE_BYTES = 32 * 1024;
const PIECE_COST = 256;
const FIRST_CREDIT = 1024 * 1024;
const RETURN_AT = 256 * 1024;

/** Opening fails with a `RemoteError`. */
export function channelTransport(relay: Relay, identity: Identity, computer: Peer): Transport {
  return {
    async open(receiver) {
      await relay.settled();
      const exchange = new Exchange(relay, computer.id);
      try {
        return new Channel(exchange, await shakeHands(exchange, identity, computer), receiver);
      } catch (error) {
        throw hangUp(exchange, error);
      }
    },
  };
}

interface Contexts {
  sending: SenderContext;
  receiving: RecipientContext;
}

async function shakeHands(exchange: Exchange, identity: Identity, computer: Peer): Promise<Contexts> {
  const ours = await createIdentity();
  exchange.send(KIND.open, ours.publicKey);
  const body = await expect(exchange, KIND.accept);
  const theirs = body.slice(0, KEY_BYTES);
  const info = concat(utf8("horon channel 1"), exchange.id, ours.publicKey, theirs);
  const receiving = await suite.createRecipientContext({
    recipientKey: ours.keys,
    senderPublicKey: await importKey(computer.publicKey),
    enc: body.slice(KEY_BYTES, 2 * KEY_BYTES),
    info,
  });
  await receiving.open(body.slice(2 * KEY_BYTES));
  const recipientPublicKey = await importKey(theirs);
  const sending = await suite.createSenderContext({ recipientPublicKey, senderKey: identity.keys, info });
  exchange.send(KIND.start, await sealFirst(sending, new Uint8Array()));
  return { sending, receiving };
}

async function expect(exchange: Exchange, wanted: number): Promise<Bytes> {
  const { kind, body } = await exchange.receive();
  if (kind === wanted) return body;
  if (kind !== KIND.close) throw new RemoteError("broken");
  exchange.end();
  throw closedBy(new TextDecoder().decode(body));
}

/** Tells the computer, unless the exchange has ended already. Whatever else was thrown, something did not open. */
function hangUp(exchange: Exchange, cause: unknown): RemoteError {
  const error = cause instanceof RemoteError ? cause : new RemoteError("broken");
  exchange.send(KIND.close, utf8(error.reason === "broken" ? "broken" : "done"));
  exchange.end(error);
  return error;
}

class Channel implements Connection {
  readonly #exchange: Exchange;
  readonly #contexts: Contexts;
  /** What waits for credit, cut to size. */
  readonly #unsent: Bytes[] = [];
  #credit = FIRST_CREDIT;
  /** Sealing takes time, and the pieces must leave in the order of their numbers. */
  #sealed = Promise.resolve();

  constructor(exchange: Exchange, contexts: Contexts, receiver: Receiver) {
    this.#exchange = exchange;
    this.#contexts = contexts;
    this.#read(receiver).catch((error: unknown) => {
      hangUp(exchange, error);
      receiver.closed();
    });
  }

  send(line: string): void {
    const bytes = utf8(`${line}\n`);
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) this.#unsent.push(bytes.subarray(at, at + PIECE_BYTES));
    this.#spend();
  }

  close(): void {
    void this.#sealed.then(() => hangUp(this.#exchange, new RemoteError("done")));
  }

  #spend(): void {
    for (let next = this.#unsent[0]; next && next.length + PIECE_COST <= this.#credit; next = this.#unsent[0]) {
      this.#credit -= next.length + PIECE_COST;
      this.#unsent.shift();
      this.#seal(concat([PIECE.stream], next));
    }
  }

  #seal(piece: Bytes): void {
    this.#sealed = this.#sealed
      .then(async () => this.#exchange.send(KIND.data, new Uint8Array(await this.#contexts.sending.seal(piece))))
      .catch((error: unknown) => void hangUp(this.#exchange, error));
  }

  /** Ends only by throwing. Each piece is handed on as it opens, so what the computer has spent is soon given back. */
  async #read(receiver: Receiver): Promise<never> {
    const decoder = new TextDecoder();
    let unfinished = "";
    let read = 0;
    for (;;) {
      const piece = new Uint8Array(await this.#contexts.receiving.open(await expect(this.#exchange, KIND.data)));
      const body = piece.subarray(1);
      if (piece[0] === PIECE.credit && body.length === 4) {
        this.#credit += viewOf(body).getUint32(0);
        this.#spend();
        continue;
      }
      if (piece[0] !== PIECE.stream || body.length > PIECE_BYTES) throw new RemoteError("broken");
      const lines = decoder.decode(body, { stream: true }).split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) receiver.line(line);
      read += body.length + PIECE_COST;
      if (read >= RETURN_AT) {
        this.#seal(concat([PIECE.credit], uint32(read)));
        read = 0;
      }
    }
  }
}
