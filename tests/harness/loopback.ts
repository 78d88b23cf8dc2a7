// Starts and ends the tests' own servers, each on a port of 127.0.0.1 that the system chooses.

import { once } from "node:events";
import type { Server as HttpServer } from "node:http";
import type { AddressInfo, Server } from "node:net";

/** Returns once the server listens. */
export async function listen(server: Server): Promise<void> {
  await once(server.listen(0, "127.0.0.1"), "listening");
}

export function portOf(server: Server): number {
  return (server.address() as AddressInfo).port;
}

/** Also ends the connections that clients keep open. Closing a server twice does no harm. */
export async function closeServer(server: HttpServer): Promise<void> {
  const closed = new Promise((resolve) => server.close(resolve));
  server.closeAllConnections();
  await closed;
}
