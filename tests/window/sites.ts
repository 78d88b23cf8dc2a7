// Servers on this computer that stand for hosts, and the commands that reach them through the sandbox's proxy.

import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";

export interface Site {
  /** With its port. */
  host: string;
  /** An empty `--noproxy` sends even a loopback address to the proxy. */
  curl(path?: string): string;
  close(): Promise<void>;
}

export async function startSite(serve: RequestListener = (_, response) => response.end("page")): Promise<Site> {
  const server = createServer(serve).listen(0, "127.0.0.1");
  await once(server, "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    host,
    curl: (path = "/") => `curl -fsS --noproxy '' 'http://${host}${path}'`,
    close: async () => {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
