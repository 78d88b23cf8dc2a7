// Servers on this computer that stand for hosts, and the commands that reach them through the sandbox's proxy.

import { createServer, type RequestListener } from "node:http";
import { closeServer, listen, portOf } from "../harness/loopback.ts";

export interface Site {
  /** With its port. */
  host: string;
  /** An empty `--noproxy` sends even a loopback address to the proxy. */
  curl(path?: string): string;
  close(): Promise<void>;
}

export async function startSite(serve: RequestListener = (_, response) => response.end("page")): Promise<Site> {
  const server = createServer(serve);
  await listen(server);
  const host = `127.0.0.1:${portOf(server)}`;
  return {
    host,
    curl: (path = "/") => `curl -fsS --noproxy '' 'http://${host}${path}'`,
    close: () => closeServer(server),
  };
}
