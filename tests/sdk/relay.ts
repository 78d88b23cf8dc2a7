// Stands between a client and the daemon's socket, so that a test can break the connection, or change what is heard.

import { once } from "node:events";
import { createConnection, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { findLocations } from "@horon/sdk/node";
import { onTestFinished } from "vitest";
import type { Installation } from "../harness/index.ts";

export async function relay(horon: Installation, rewrite = (line: string) => line) {
  const sockets: Socket[] = [];
  let passed = "";
  const server = createServer((client) => {
    const daemon = createConnection(findLocations(horon.env).apiSocket);
    const lines = createInterface(daemon).on("error", () => {});
    lines.on("close", () => client.end());
    lines.on("line", (line) => {
      passed += line;
      client.write(`${rewrite(line)}\n`);
    });
    sockets.push(...[client, daemon].map((socket) => socket.on("error", () => socket.destroy())));
    client.pipe(daemon);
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
