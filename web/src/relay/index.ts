// A device's side of docs/remote-protocol.md. It uses neither the DOM nor any storage, so it also runs in Node.

export { channelTransport } from "./channel.ts";
export { type Reason, RemoteError, reasonOf } from "./errors.ts";
export { KIND } from "./exchange.ts";
export { createIdentity, type Identity, type Peer } from "./keys.ts";
export { fitsInLetter, sendLetter } from "./letter.ts";
export { type Invitation, pair, readLink } from "./pairing.ts";
export { Relay } from "./relay.ts";
export { readToken } from "./token.ts";
export { type Dial, dialWith } from "./wire.ts";
