// Keeps the other agents from the network: they run only in a namespace that has nothing but loopback.

import { networkInterfaces } from "node:os";
import { fail, run } from "../../run.js";
import { installPeers } from "./install.ts";

/** Installs the peers, and runs a script in namespaces of its own. No process in them outlives the script. */
export async function withPeers(script: string): Promise<void> {
  installPeers();
  // bubblewrap would cover parts of its `/proc` for root, and an agent's own sandbox could then mount none.
  const processes = ["unshare", "--map-current-user", "--pid", "--mount-proc", "--kill-child"];
  // The sockets under /run lead out, such as the resolver's.
  const network = ["bwrap", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/run"];
  run([...processes, ...network, process.execPath, "--import", "tsx", script]);
}

export function requireOffline(): void {
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.every((address) => address?.internal)) return;
  fail("The other agents could reach the network here. Run this through `npm run bench`.");
}
