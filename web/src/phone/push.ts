// Web Push. A browser keeps one subscription, tied to one VAPID key, so this device makes that key and gives it to each
// of its computers.

import type { PushSubscription } from "@horon/sdk";
import { del, get, set } from "idb-keyval";
import { create } from "zustand";
import type { Bytes } from "../relay/bytes.ts";
import { useComputers } from "../state/computers.ts";
import type { Connection } from "../state/connection.ts";
import { messageOf } from "../ui/notices.ts";
import { IN_SAFARI, usePaired } from "./paired.ts";

interface Vapid {
  publicKey: Bytes;
  /** In base64url. */
  privateKey: string;
}

const VAPID = "vapid";

/** By computer, why it could not be told where to send them. */
export const usePushProblems = create<Record<string, string | undefined>>(() => ({}));

/** Why notifications cannot be turned on, if they cannot. */
export function pushObstacle(): string | undefined {
  if (IN_SAFARI) return "Add Horon to the Home Screen, from Safari's Share menu, and turn them on there.";
  if (!("PushManager" in window && "Notification" in window)) return "This browser has no push notifications.";
  if (Notification.permission === "denied")
    return "They are blocked. Allow them for this site in the browser's settings.";
}

/** Turning them on must follow a tap at once. */
export async function setNotifications(on: boolean): Promise<void> {
  if (on && (await Notification.requestPermission()) !== "granted") {
    throw new Error(pushObstacle() ?? "Notifications were not allowed.");
  }
  const worker = await navigator.serviceWorker?.getRegistration();
  await (await worker?.pushManager?.getSubscription())?.unsubscribe();
  await (on ? set(VAPID, await createVapid()) : del(VAPID));
  if (on) await subscribe();
  usePaired.setState({ notifications: on });
  await Promise.all(useComputers.getState().map(({ connection }) => tell(connection)));
}

/** A subscription can change, and a computer may have been away when it did. */
export function keepPushCurrent(connection: Connection): void {
  connection.client.onState(() => void tell(connection));
}

/** The endpoint that each connection's computer was last given, or null for none. */
const told = new WeakMap<Connection, string | null>();

async function tell(connection: Connection): Promise<void> {
  const { id, client, call } = connection;
  if (client.state.status !== "connected") return;
  try {
    const subscription = usePaired.getState().notifications && !pushObstacle() ? await subscribe() : null;
    const endpoint = subscription?.endpoint ?? null;
    if (told.get(connection) !== endpoint) await call("device.push", { subscription });
    told.set(connection, endpoint);
    usePushProblems.setState({ [id]: undefined });
  } catch (error) {
    usePushProblems.setState({ [id]: messageOf(error) });
  }
}

/** The browser gives the subscription that it has, if it has one. */
async function subscribe(): Promise<PushSubscription> {
  const vapid = await get<Vapid>(VAPID);
  if (!vapid) throw new Error("The browser has dropped this device's key for notifications. Turn them off and on.");
  await navigator.serviceWorker.register(`${import.meta.env.BASE_URL}sw.js`);
  const { pushManager } = await navigator.serviceWorker.ready;
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: vapid.publicKey });
  const { endpoint = "", keys: { p256dh = "", auth = "" } = {} } = subscription.toJSON();
  return { endpoint, p256dh, auth, vapid_key: vapid.privateKey };
}

async function createVapid(): Promise<Vapid> {
  const keys = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, true, ["sign"]);
  const { d = "" } = await crypto.subtle.exportKey("jwk", keys.privateKey);
  return { publicKey: new Uint8Array(await crypto.subtle.exportKey("raw", keys.publicKey)), privateKey: d };
}
