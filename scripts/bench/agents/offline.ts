// Keeps the other agents from the network: they run only in a namespace that has nothing but loopback.

import { networkInterfaces } from "node:os";
import { fail, run } from "../../run.js";
import { installPeers } from "./install.ts";

/** Installs the peers, and runs a script in namespaces of its own. No process in them outlives the script. */
export async function withPeers(script: string): Promise<void> {
  installPeers();
  const namespaces = ["--unshare-net", "--unshare-pid", "--die-with-parent"];
  // The sockets under /run lead out, such as the resolver's.
  const mounts = ["--dev-bind", "/", "/", "--proc", "/proc", "--tmpfs", "/run"];
  run(["bwrap", ...namespaces, ...mounts, process.execPath, "--import", "tsx", script]);
}

export function requireOffline(): void {
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.every((address) => address?.internal)) return;
  fail("The other agents could reach the network here. Run this through `npm run bench`.");
}
