// The other computers of the desktop window: the hosts that it reaches by SSH, and those that its daemon has paired with.

import type { HoronError, PairedComputer, Transport } from "@horon/sdk";
import { createStore } from "zustand";
import { persist } from "zustand/middleware";
import { addComputer, removeComputer, renameComputer } from "../app/computers.ts";
import { connect } from "../app/connect.ts";
import type { Ssh } from "../native/context.ts";
import { type Computer, findComputer, idOfHost, useComputers } from "../state/computers.ts";
import type { Connection, Explanation } from "../state/connection.ts";
import { revealHidden } from "../text/hidden.ts";
import { reportFailure } from "../ui/notices.ts";
import { attachedTransport } from "./attach.ts";

interface Known {
  hosts: string[];
  /** A copy of the daemon's list, so that the window opens where it was before the daemon has answered. */
  paired: PairedComputer[];
}

const known = createStore(persist((): Known => ({ hosts: [], paired: [] }), { name: "computers" }));

const PAIRED = "paired:";

/** Adds those that the window had, and from then on follows the daemon's list of paired ones. */
export function restoreComputers(local: Connection, transport: Transport, ssh: Ssh | undefined): void {
  const { hosts, paired } = known.getState();
  if (ssh) {
    for (const host of hosts) addComputer(connectHost(ssh, host));
    ssh.follow(hosts).catch(reportFailure);
  }
  showPaired(paired, transport);

  const { client } = local;
  const read = () =>
    client.call("remote.get", {}).then(
      ({ computers }) => showPaired(computers, transport),
      // The list stays as it was. The banner or the settings say what is wrong.
      () => {},
    );
  client.onState(({ status }) => status === "connected" && void read());
  client.watch(({ type }) => type === "remote" && void read());
}

/** Keeps the host only if a Horon has answered there, and it is still `wanted` then. */
export async function addHost(ssh: Ssh, host: string, wanted: () => boolean): Promise<void> {
  if (findComputer(idOfHost(host))) throw new Error(`${host} is in the sidebar already.`);
  const computer = connectHost(ssh, host);
  const { client } = computer.connection;
  // The shell holds its connection to a host until it hears that the host is not among those kept.
  const giveUp = () => {
    client.close();
    return ssh.follow(known.getState().hosts);
  };
  try {
    await client.call("folders.list", {});
  } catch (error) {
    await giveUp();
    throw error;
  }
  if (!wanted()) return giveUp();
  addComputer(computer);
  await keepHosts(ssh, [...known.getState().hosts, host]);
}

export async function removeHost(ssh: Ssh, host: string): Promise<void> {
  removeComputer(idOfHost(host));
  await keepHosts(
    ssh,
    known.getState().hosts.filter((other) => other !== host),
  );
}

export async function leavePaired({ call }: Connection, { id }: Computer): Promise<void> {
  await call("remote.leave", { computer: id.slice(PAIRED.length) });
}

function connectHost(ssh: Ssh, host: string): Computer {
  return connect({ id: idOfHost(host), name: host, kind: "ssh", transport: ssh.transport(host) });
}

function keepHosts(ssh: Ssh, hosts: string[]): Promise<void> {
  known.setState({ hosts });
  return ssh.follow(hosts);
}

function explain({ code, message }: HoronError): Explanation | undefined {
  const text = `${message} Your draft is kept.`;
  if (code === "forbidden") return { text, presence: "Unpaired" };
  return code === "asleep" ? { text, presence: "Asleep" } : undefined;
}

function showPaired(paired: PairedComputer[], local: Transport): void {
  known.setState({ paired });
  for (const { id, kind } of useComputers.getState()) {
    if (kind === "paired" && !paired.some((computer) => PAIRED + computer.id === id)) removeComputer(id);
  }
  for (const computer of paired) {
    const id = PAIRED + computer.id;
    const name = revealHidden(computer.name);
    if (findComputer(id)) renameComputer(id, name);
    else addComputer(connect({ id, name, kind: "paired", transport: attachedTransport(local, computer.id), explain }));
  }
}
