// This device: its key, and its connection to the relay, which belongs to the tab that was looked at last.

import { del, get, update } from "idb-keyval";
import { create } from "zustand";
import { createIdentity, dialWith, type Identity, type Reason, Relay, RemoteError, reasonOf } from "../relay/index.ts";
import { access, leaveRegistry } from "./account.ts";
import { PLATFORM, usePaired } from "./paired.ts";

export interface Device {
  identity: Identity;
  relay: Relay;
}

/** Why nothing can be reached until the person acts. */
export const useHalt = create<Reason | undefined>(() => undefined);

const IDENTITY = "identity";
const TAB = crypto.randomUUID();
let joined: Promise<Device> | undefined;

const isReplaced = () => localStorage.getItem("tab") !== TAB;

/** Takes over from any other tab. One that was replaced may hold stale state, so it comes back only by loading anew. */
export function claimDevice(): void {
  localStorage.setItem("tab", TAB);
  addEventListener("storage", () => {
    if (isReplaced()) void joined?.then(({ relay }) => relay.halt("replaced"));
  });
  const onShown = () => {
    if (document.hidden) return;
    if (isReplaced()) location.reload();
    else void joined?.then(({ relay }) => (relay.state.reason === "removed" ? undefined : relay.resume()));
  };
  document.addEventListener("visibilitychange", onShown);
  addEventListener("online", () => void joined?.then(({ relay }) => relay.nudge()));
}

/** For a page with no reason to connect yet, which would add it to the account's devices. */
export async function checkAccount(): Promise<void> {
  await access().catch((error: unknown) => useHalt.setState(reasonOf(error), true));
}

/** Connects the first time that it is called. */
export function joinRelay(): Promise<Device> {
  joined ??= loadIdentity().then((identity) => {
    const relay = new Relay({
      device: { id: identity.id, name: usePaired.getState().name, platform: PLATFORM },
      access: () => (isReplaced() ? Promise.reject(new RemoteError("replaced")) : access()),
      dial: dialWith(WebSocket),
    });
    relay.store.subscribe(({ status, reason }) => {
      if (status === "online") useHalt.setState(undefined, true);
      else if (status === "halted" && reason !== "relay_away") useHalt.setState(reason, true);
    });
    return { identity, relay };
  });
  return joined;
}

/** Destroys the key, so that not even a computer which could not be told will ever hear from this device again. */
export async function retireDevice(): Promise<void> {
  const { identity, relay } = await joinRelay();
  relay.close();
  await del(IDENTITY);
  // If this fails, the account's page still lists the device, and can remove it.
  await leaveRegistry(identity.id).catch(() => {});
}

async function loadIdentity(): Promise<Identity> {
  const stored = await get<Identity>(IDENTITY);
  if (stored) return stored;
  const made = await createIdentity();
  // Another tab may have been quicker.
  await update<Identity>(IDENTITY, (other) => other ?? made);
  return (await get<Identity>(IDENTITY)) ?? made;
}
