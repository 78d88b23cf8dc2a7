// Sums up connections: those of commands, of which one install makes hundreds, and those to the relay and to devices.

import type { EgressEntry, EgressPage } from "@horon/sdk";
import { count, formatNumber } from "../text/format.ts";

export interface HostUse {
  host: string;
  connections: number;
  sent: number;
  received: number;
  open: number;
  /** How many the daemon's end cut off before their bytes were written down. */
  uncounted: number;
  /** How often each cause kept a connection from being made. */
  failures: Map<string, number>;
}

export interface CommandUse {
  purpose: string;
  /** For the purpose `device`, that device's name. */
  command: string;
  /** When its latest connection began. */
  time: number;
  /** In the order of first use. */
  hosts: HostUse[];
}

/** Such a connection belongs to no command, and so outlasts them all. */
export function isRemoteAccess(purpose: string): boolean {
  return purpose === "relay" || purpose === "device";
}

export function isUnclosed({ connection }: EgressEntry): boolean {
  return connection?.received === null && connection.failure === null;
}

/**
 * By command line, the latest to begin first, so that two which run together keep their places. `working` is whether
 * any command can still be running.
 */
export function byCommand(entries: EgressEntry[], working: boolean): CommandUse[] {
  const commands = new Map<string, Omit<CommandUse, "hosts"> & { hosts: Map<string, HostUse> }>();
  for (const entry of entries) {
    const { connection, purpose, host, time, bytes } = entry;
    if (!connection) continue;
    const { command } = connection;
    const key = `${purpose}:${command}`;
    const hosts = commands.get(key)?.hosts ?? new Map<string, HostUse>();
    commands.set(key, { purpose, command, time, hosts });
    const use = hosts.get(host) ?? unused(host);
    hosts.set(host, use);
    use.connections++;
    use.sent += bytes;
    use.received += connection.received ?? 0;
    if ((working || isRemoteAccess(purpose)) && isUnclosed(entry)) use.open++;
    else if (connection.received === null) use.uncounted++;
    else if (connection.failure) use.failures.set(connection.failure, (use.failures.get(connection.failure) ?? 0) + 1);
  }
  return [...commands.values()].map((use) => ({ ...use, hosts: [...use.hosts.values()] })).reverse();
}

function unused(host: string): HostUse {
  return { host, connections: 0, sent: 0, received: 0, open: 0, uncounted: 0, failures: new Map() };
}

/** A request, or all the connections that began between two requests. */
export type Step = EgressEntry | { id: number; connections: number; hosts: Set<string> };

export function stepsOf(entries: EgressEntry[]): Step[] {
  const steps: Step[] = [];
  for (const entry of entries) {
    const last = steps.at(-1);
    if (!entry.connection) steps.push(entry);
    else if (last && "connections" in last) {
      last.connections++;
      last.hosts.add(entry.host);
    } else steps.push({ id: entry.id, connections: 1, hosts: new Set([entry.host]) });
  }
  return steps;
}

/**
 * Words the number of entries that connected, for one host or for all. The daemon's totals count requests and connections as one, so
 * they can be told apart only where every entry is held. Elsewhere, those that are held tell the kind.
 */
export function describeAmount({ entries, hosts }: EgressPage, host?: string): string {
  const isMeant = (it: { host: string }) => host === undefined || it.host === host;
  const total = hosts.filter(isMeant).reduce((sum, { requests }) => sum + requests, 0);
  const held = entries.filter((entry) => isMeant(entry) && !entry.unsent);
  const connections = held.filter(({ connection }) => connection).length;
  const requests = held.length - connections;
  if (held.length === 0) return count(total, "time");
  if (connections === 0) return count(total, "request");
  if (requests === 0) return count(total, "connection");
  if (held.length < total) return `${formatNumber(total)} requests and connections`;
  return `${count(requests, "request")} and ${count(connections, "connection")}`;
}
