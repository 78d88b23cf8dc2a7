// Commands that make the sandbox ask for a host or hold a port, for tests of how clients show that.

import type { Endpoint } from "./endpoint.ts";
import type { Installation } from "./installation.ts";
import { type Call, json } from "./replies.ts";
import { until } from "./until.ts";

/** The scripted endpoint as a host that sandboxed commands ask for. It answers `"fetched"`. */
export function hostOf(endpoint: Endpoint) {
  endpoint.pages.set("/page", json("fetched"));
  const address = endpoint.origin.replace("http://", "");
  // Without this flag a loopback address would not go to the proxy.
  const fetch = `curl -sS --noproxy "" ${endpoint.origin}/page`;
  /** It connects once the project has a file `go`, and then moves the answer or the error to `got`. */
  const command = `until [ -e go ]; do sleep 0.05; done; ${fetch} > part 2>&1; mv part got`;
  return { address, fetch, job: ["bash", { command, background: true }] as Call };
}

const serve = `require("http").createServer((_, to) => to.end("served")).listen(0, "127.0.0.1", () => console.log("listening"))`;
/** A job that answers `served` on a free port. */
export const SERVER: Call = ["bash", { command: `node -e '${serve}'`, background: true }];

/** Starts a daemon that knows no name server, and for which these names lead to 127.0.0.1. It needs Linux. */
export async function serveWithNames(horon: Installation, names: string[]): Promise<void> {
  const hosts = horon.write(`${horon.root}/hosts`, names.map((name) => `127.0.0.1 ${name}\n`).join(""));
  const sources = horon.write(`${horon.root}/nsswitch.conf`, "passwd: files\nhosts: files\n");
  const mounts = ["--dev-bind", "/", "/", "--bind", hosts, "/etc/hosts", "--bind", sources, "/etc/nsswitch.conf"];
  horon.spawn("bwrap", [...mounts, horon.binary, "serve"], { group: true });
  await until("the daemon", () => horon.daemonPid());
}
