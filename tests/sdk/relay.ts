// Stands between a client and the daemon's socket, so that a test can break the connection and nothing else.

import { once } from "node:events";
import { createConnection, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { findLocations } from "@horon/sdk/node";
import { onTestFinished } from "vitest";
import type { Installation } from "../harness/index.ts";

export async function relay(horon: Installation) {
  const sockets: Socket[] = [];
  let passed = "";
  const server = createServer((client) => {
    const daemon = createConnection(findLocations(horon.env).apiSocket).on("data", (data) => {
      passed += data;
    });
    sockets.push(...[client, daemon].map((socket) => socket.on("error", () => socket.destroy())));
    client.pipe(daemon).pipe(client);
  });
  const path = join(process.platform === "win32" ? "\\\\.\\pipe" : "", horon.runtime, "relay");
  await once(server.listen(path), "listening");
  const cut = () => {
    for (const socket of sockets.splice(0)) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  return { path, cut, timesPassed: (text: string) => passed.split(text).length - 1 };
}
