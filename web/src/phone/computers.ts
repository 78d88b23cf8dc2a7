// Pairs this device with computers, gives them to the page, and forgets them.

import type { HoronError, SessionInfo, Transport } from "@horon/sdk";
import { delMany, get, keys, set } from "idb-keyval";
import { addComputer, removeComputer, renameComputer } from "../app/computers.ts";
import { connect } from "../app/connect.ts";
import { forgetUnsent } from "../changes/unsent.ts";
import { fromHex, toHex } from "../relay/bytes.ts";
import { channelTransport, type Invitation, pair, RemoteError, reasonOf } from "../relay/index.ts";
import { findComputer } from "../state/computers.ts";
import type { Connection, Explanation } from "../state/connection.ts";
import { listed } from "../state/sessions.ts";
import { openSettings, useView } from "../state/view.ts";
import { reportFailure } from "../ui/notices.ts";
import { joinRelay, retireDevice } from "./device.ts";
import { openPairing } from "./link.ts";
import { Outbox, outboxKey, readOutbox } from "./outbox.ts";
import { type PairedComputer, PLATFORM, usePaired } from "./paired.ts";
import { keepPushCurrent, setNotifications } from "./push.ts";

const KEPT_SESSIONS = 100;
/** A computer that has said `unpaired` is asked again only this rarely. */
const REFUSAL_MS = 60_000;

export const outboxes = new Map<string, Outbox>();

const sessionsKey = (computer: string) => `sessions:${computer}`;

export async function showComputer({ id, publicKey, name }: PairedComputer): Promise<void> {
  const [device, sessions = [], unsent] = await Promise.all([
    joinRelay(),
    get<SessionInfo[]>(sessionsKey(id)),
    readOutbox(id),
  ]);
  const { relay, identity } = device;
  const peer = { id, publicKey: fromHex(publicKey) };
  const computer = connect({
    id,
    name,
    kind: "paired",
    program: "horon-phone",
    transport: rememberingRefusal(channelTransport(relay, identity, peer)),
    prompt: (prompt) => outbox.add(prompt),
    explain: (error) => explain(findComputer(id)?.name ?? name, error),
  });
  const { connection } = computer;
  const outbox: Outbox = new Outbox(device, peer, connection, unsent);
  outboxes.set(id, outbox);
  keepSessions(connection, sessions);
  keepPushCurrent(connection);
  connection.client.onState(({ status }) => status === "connected" && void startInSharedProject(connection));
  addComputer(computer);
  const stop = relay.store.subscribe(({ status, devices }, before) => {
    if (connection.client.state.status === "closed") return stop();
    if (devices[id]) rename(id, devices[id].name);
    if (status !== before.status || devices[id] !== before.devices[id]) connection.client.retryNow();
  });
}

/** The list is kept on the device, so that a prompt can be written while the computer sleeps. */
function keepSessions({ id, client, sessions: { store } }: Connection, kept: SessionInfo[]): void {
  store.setState({ byId: Object.fromEntries(kept.map((session) => [session.id, session])) });
  store.subscribe(({ byId, loaded }) => {
    if (!loaded || client.state.status === "closed") return;
    set(sessionsKey(id), listed(byId).slice(0, KEPT_SESSIONS)).catch(reportFailure);
  });
}

/** Until there is a session, nothing else says where a new one should work. */
async function startInSharedProject({ id, call }: Connection): Promise<void> {
  // If this fails, the person is asked for a folder.
  const [project] = (await call("device.rights", {}).catch(() => undefined))?.projects ?? [];
  const { computer, folder } = useView.getState();
  if (computer === id && folder === null && project) useView.setState({ folder: project });
}

function rememberingRefusal(transport: Transport): Transport {
  let refusedAt = 0;
  return {
    async open(receiver, options) {
      if (Date.now() - refusedAt < REFUSAL_MS) throw new RemoteError("unpaired");
      return transport.open(receiver, options).catch((error: unknown) => {
        if (reasonOf(error) === "unpaired") refusedAt = Date.now();
        throw error;
      });
    },
  };
}

function explain(name: string, error: HoronError): Explanation | undefined {
  switch (reasonOf(error)) {
    case "asleep":
      return { text: `${name} is asleep or offline.`, presence: "Asleep" };
    case "relay_away":
      return { text: error.message, presence: "Offline" };
    case "unpaired": {
      const action = { label: "Pair again", run: openPairing };
      return { text: `${name} has revoked this device.`, presence: "Unpaired", action };
    }
    case "unknown_device": {
      const text = `${name} is no longer published in your account. Run \`horon remote publish\` there, or unpair it.`;
      return { text, presence: "Offline", action: { label: "Settings", run: () => openSettings("device") } };
    }
  }
}

function rename(id: string, name: string): void {
  if (findComputer(id)?.name === name) return;
  renameComputer(id, name);
  usePaired.setState(({ computers }) => ({
    computers: computers.map((computer) => (computer.id === id ? { ...computer, name } : computer)),
  }));
}

export async function pairWith(invitation: Invitation, name: string): Promise<void> {
  const { relay, identity } = await joinRelay();
  const { id, publicKey } = invitation.computer;
  relay.rename(name);
  usePaired.setState({ name });
  await pair(relay, identity, invitation, { name, platform: PLATFORM }).catch(async (error: unknown) => {
    if (reasonOf(error) !== "bad_code") throw error;
    // This device may have used the link itself, and missed the answer.
    const probe = channelTransport(relay, identity, invitation.computer);
    const channel = await probe.open({ line() {}, closed() {} }, { launch: false }).catch(() => Promise.reject(error));
    channel.close();
  });
  const computer = { id, publicKey: toHex(publicKey), name: relay.state.devices[id]?.name ?? "Computer" };
  usePaired.setState(({ computers }) => ({ computers: [...computers.filter((other) => other.id !== id), computer] }));
  // Without this, a browser that is short of space may drop the key.
  void navigator.storage?.persist?.();
  removeComputer(id);
  await showComputer(computer);
}

/** Tells the computer if it can be reached, and forgets it either way. */
export async function unpair(id: string): Promise<void> {
  const client = findComputer(id)?.connection.client;
  if (client?.state.status === "connected") {
    await client.call("device.unpair", {}).catch((error: HoronError) => {
      // The computer may hang up before it answers.
      if (error.code !== "disconnected") throw error;
    });
  }
  await forget([id]);
}

export async function forget(ids: string[]): Promise<void> {
  usePaired.setState(({ computers }) => ({ computers: computers.filter(({ id }) => !ids.includes(id)) }));
  const last = usePaired.getState().computers.length === 0;
  if (last) {
    await retireDevice();
    await setNotifications(false).catch(reportFailure);
    usePaired.setState({ notifications: null });
  }
  for (const id of ids) await eraseComputer(id);
  if (!last) return;
  useView.persist.clearStorage();
  location.reload();
}

async function eraseComputer(id: string): Promise<void> {
  const connection = findComputer(id)?.connection;
  for (const session of Object.keys(connection?.sessions.store.getState().byId ?? {})) forgetUnsent(`${id}/${session}`);
  removeComputer(id);
  outboxes.delete(id);
  const isDraft = (key: IDBValidKey) => String(key).startsWith(`draft:${id}/`);
  for (const key of Object.keys(localStorage).filter(isDraft)) localStorage.removeItem(key);
  await delMany([sessionsKey(id), outboxKey(id), ...(await keys()).filter(isDraft)]);
}
