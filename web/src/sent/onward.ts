// Words where requests went on to from a router. Until the router has said, a request may have gone anywhere.

import type { EgressEntry, HostTotal, Onward } from "@horon/sdk";
import { revealHidden } from "../text/hidden.ts";

function nameOnward({ account, host }: Onward): string {
  return revealHidden(`${account} (${host})`);
}

/** Undefined for a request that did not go to a router. */
export function describeOnward({ router, sent_to }: EgressEntry): string | undefined {
  if (!router) return undefined;
  if (!sent_to) return "May have gone on: the router has not said where";
  if (sent_to.length === 0) return "The router answered by itself";
  return `Went on to ${sent_to.map(nameOnward).join(", then ")}`;
}

/** Every host that is known to have got the request. */
export function hostsOf({ host, sent_to }: Pick<EgressEntry, "host" | "sent_to">): string[] {
  return [host, ...(sent_to ?? []).map(({ host }) => revealHidden(host))];
}

/** Whether the ledger may yet learn where the request went on to. */
export function awaitsRouter({ host, connection, sent_to, unsent }: EgressEntry, hosts: HostTotal[]): boolean {
  return !connection && !unsent && !sent_to && hosts.some((total) => total.router && total.host === host);
}
