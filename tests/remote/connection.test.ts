// The daemon's connection to a real relay, as it is when hosted: behind TLS and a proxy, with tokens that run out and a
// network that goes silent. The account service is scripted, so that its tokens can be short.

import { createServer } from "node:http";
import { connect, type Socket } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { selfSigned } from "../harness/certificate.ts";
import { signIn } from "../harness/deployment.ts";
import { serveWithNames } from "../harness/hosts.ts";
import { expect, json, test } from "../harness/index.ts";
import { listen, portOf } from "../harness/loopback.ts";
import { Relay } from "../harness/relay.ts";
import { Issuer } from "../harness/relay-issuer.ts";

const ENDPOINTS = ["device_authorization", "token", "revocation", "userinfo", "horon_relay_token"];

test("it goes through the proxy and TLS, renews its token, and notices a relay that has gone silent", async ({
  horon,
  endpoint,
  onTestFinished,
}) => {
  const issuer = await Issuer.start();
  const relay = await Relay.start({ issuer: issuer.url, flags: ["--heartbeat", "1s"] });
  const { key, cert, certFile } = selfSigned(horon.root, "DNS:relay.test");
  const sockets: Socket[] = [];
  const tls = createTlsServer({ key, cert }, (outer) => {
    const inner = connect(Number(new URL(relay.url).port), "127.0.0.1");
    sockets.push(outer, inner);
    for (const socket of [outer, inner]) socket.on("error", () => {});
    outer.pipe(inner).pipe(outer);
  });
  const tunnels: string[] = [];
  const proxy = createServer().on("connect", ({ url = "" }, client) => {
    tunnels.push(url);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    tls.emit("connection", client);
  });
  await listen(proxy);
  onTestFinished(async () => {
    for (const socket of sockets) socket.destroy();
    proxy.close();
    await Promise.all([relay.close(), issuer.close()]);
  });

  const { origin } = endpoint;
  const metadata = Object.fromEntries(ENDPOINTS.map((name) => [`${name}_endpoint`, `${origin}/${name}`]));
  const whole = { ...metadata, issuer: origin, horon_app: `${origin}/app/`, horon_relay: "https://relay.test" };
  endpoint.pages.set("/.well-known/oauth-authorization-server", json(whole));
  let tokens = 0;
  endpoint.pages.set("/horon_relay_token", async () => {
    tokens++;
    const iat = Math.floor(Date.now() / 1000);
    // The daemon goes by the span between the two times, and the relay by its clock. So this is renewed after 2 s.
    return json({ token: await issuer.token("me", { iat: iat + 3, exp: iat + 6 }) });
  });
  signIn(horon, origin, { id: "me", email: "me@example.com", session: "session" });
  horon.env.HTTPS_PROXY = `http://127.0.0.1:${portOf(proxy)}`;
  await serveWithNames(horon, ["relay.test"]);
  const client = await horon.client();
  const state = () => client.call("remote.get", {});
  expect((await client.call("remote.publish", {})).problem?.message).toMatch(/not trusted.*SSL_CERT_FILE/);

  horon.write(`${horon.user}/.profile`, `export SSL_CERT_FILE=${certFile}\n`);
  expect(await client.call("remote.publish", {})).toMatchObject({ online: true, problem: null });
  const [tunnelsBefore, tokensBefore] = [tunnels.length, tokens];
  await expect.poll(() => tokens).toBeGreaterThanOrEqual(tokensBefore + 4);
  expect([await state(), tunnels.length]).toMatchObject([{ online: true }, tunnelsBefore]);
  expect(new Set(tunnels)).toEqual(new Set(["relay.test:443"]));

  for (const socket of sockets) socket.unpipe().pause();
  await expect.poll(async () => JSON.stringify(await client.call("egress.list", {}))).toContain("it has gone silent");
  await expect.poll(state).toMatchObject({ online: true });
});
