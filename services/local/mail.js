// A mail API on loopback that delivers into a folder, as one text file a mail.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";

/**
 * @param {string} folder
 * @param {(file: string) => void} [onMail]
 */
export async function startMailFolder(folder, onMail) {
  const token = randomUUID();
  let count = 0;
  /** @param {unknown} mail */
  const deliver = (mail) => {
    const { from, to, subject, text } = /** @type {Record<string, string>} */ (mail);
    count += 1;
    const file = join(folder, `${new Date().toISOString().replaceAll(":", "-")}-${count}.txt`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, `From: ${from}\nTo: ${to}\nSubject: ${subject}\n\n${text}`, { mode: 0o600 });
    onMail?.(file);
  };
  const server = createServer((request, response) => {
    if (request.headers.authorization !== `Bearer ${token}`) return void response.writeHead(401).end();
    json(request)
      .then(deliver)
      .then(
        () => response.end(),
        () => response.writeHead(500).end(),
      );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${port}`, token, folder, close };
}
