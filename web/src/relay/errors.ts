// Why another device cannot be reached, in words for the person.

import { HoronError } from "@horon/sdk";

const MESSAGES = {
  relay_away: "The relay cannot be reached. Check this device's network.",
  signed_out: "This device is signed out. Sign in again.",
  other_account: "Another account is signed in on this device. Sign in to the one that it was paired with.",
  no_relay: "This deployment has no relay, so no computer can be reached through it.",
  replaced: "Horon is open in another tab.",
  removed: "This device was removed from your account.",
  too_many_devices: "Your account has too many devices. Remove one on its page.",
  unknown_device: "Your account has no such computer. Sign both in to the same account, and publish the computer.",
  queue_full: "The relay holds too many messages for the computer. Wake it, and try again.",
  too_large: "The message is too large to wait at the relay.",
  asleep: "The computer is asleep or offline.",
  silent: "The computer did not answer. Check that it is awake, and try again.",
  off: "The computer is not published. Run `horon remote publish` there.",
  unpaired: "The computer no longer accepts this device. Pair it again.",
  busy: "The computer has had too many attempts. Try again in a minute.",
  broken: "A message was damaged on its way, so the connection was ended.",
  done: "The computer ended the connection.",
  bad_link: "This is not a whole pairing link. Copy all of it, or scan its code again.",
  bad_code: "This link was used already, or is more than ten minutes old. Make a new one on the computer.",
};

export type Reason = keyof typeof MESSAGES;

export class RemoteError extends HoronError {
  readonly reason: Reason;

  constructor(reason: Reason) {
    super("unavailable", MESSAGES[reason]);
    this.reason = reason;
  }
}

export function reasonOf(error: unknown): Reason | undefined {
  return error instanceof RemoteError ? error.reason : undefined;
}

/** A `close` is not sealed, so its words are never shown. */
export function closedBy(reason: string): RemoteError {
  const known = (["broken", "unpaired", "off", "busy", "bad_code"] as const).find((each) => each === reason);
  return new RemoteError(known ?? "done");
}
