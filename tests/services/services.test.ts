// `npm run services`, on what `npm test` has built.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/run.js";
import { until } from "../harness/until.ts";
import { connectDevice } from "./stage.ts";

function start(data: string) {
  const child = spawn("npm", ["run", "services", "--", "--no-build", "--data", data], { cwd: root });
  // The relay shares these pipes, so they close only once it has ended too.
  const ended = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (piece) => {
      output += piece;
    });
  }
  const stop = () => child.kill() && ended;
  onTestFinished(async () => void (await stop()));
  const url = () =>
    until("the line to sign in with", () => {
      if (child.exitCode !== null) throw new Error(output);
      return /^horon login (\S+)\n/m.exec(output)?.[1];
    });
  return { url, stop, output: () => output };
}

test("it starts all three, writes mail to a folder, ends its children, and comes back as it was", async () => {
  const data = mkdtempSync(join(tmpdir(), "horon-services-"));
  onTestFinished(() => rmSync(data, { recursive: true }));
  const first = start(data);
  const url = await first.url();
  const { horon_relay, horon_app } = await (await fetch(`${url}/.well-known/oauth-authorization-server`)).json();
  for (const page of [url, horon_app]) expect(await (await fetch(page)).text()).toContain("<title>Horon");

  const person = { name: "", email: "someone@example.com", password: "a long password" };
  const post = (path: string, body: object) =>
    fetch(`${url}/api/auth/${path}`, {
      method: "POST",
      headers: { "content-type": "application/json", origin: url },
      body: JSON.stringify(body),
    });
  await post("sign-up/email", person);
  const file = await until("the mail", () => /^New mail: (.*)\n/m.exec(first.output())?.[1]);
  expect(readdirSync(join(data, "mail"))).toHaveLength(1);
  const token = /#token=(.*)/.exec(readFileSync(file, "utf8"))?.[1];
  const [cookie = ""] = (await post("sign-in/email", { ...person, token })).headers.getSetCookie()[0]?.split(";") ?? [];
  const relayToken = async () =>
    (await (await fetch(`${url}/oauth/relay-token`, { headers: { cookie } })).json()).token;
  await connectDevice(horon_relay, await relayToken(), "Kept");

  const twin = start(data);
  await expect(twin.url()).rejects.toThrow(`The services already run on ${data}`);
  await first.stop();
  for (const address of [url, horon_relay]) {
    await until(`${address} to close`, () =>
      fetch(address).then(
        () => false,
        () => true,
      ),
    );
  }

  writeFileSync(join(data, "settings.env"), "DOWNLOAD_URL=https://example.com/horon\n");
  expect(await start(data).url()).toBe(url);
  expect(await (await fetch(`${url}/api/deployment`)).json()).toMatchObject({ relay: horon_relay, download: true });
  const devices = await fetch(`${horon_relay}/v1/devices`, {
    headers: { authorization: `Bearer ${await relayToken()}` },
  });
  expect(await devices.json()).toMatchObject({ devices: [{ name: "Kept" }] });
});
