// Each stored form of `remote.json` still opens, and the phone that was paired with it still gets in.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { peerOf } from "../../web/src/relay/keys.ts";
import { expect, REPOSITORY } from "../harness/index.ts";
import { test } from "./stage.ts";

const FIXTURES = join(REPOSITORY, "tests/fixtures/remote");
const CURVE = { name: "ECDH", namedCurve: "P-256" };

test.for(readdirSync(FIXTURES))("format %s", async (format, { horon, deployment, person, newDevice }) => {
  const read = (name: string) => JSON.parse(readFileSync(join(FIXTURES, format, name), "utf8"));
  const [saved, { key, computer }] = [read("remote.json"), read("phone.json")];
  saved.account.url = deployment.url;
  saved.account.session.token = person.session;
  horon.write(join(horon.home, "remote.json"), JSON.stringify(saved));
  expect(await (await horon.client()).call("remote.get", {})).toMatchObject({
    published: true,
    devices: [
      { name: "phone", administer: false, push: true },
      { name: "laptop", administer: true, push: false },
    ],
    computers: [{ name: "laptop" }],
  });

  const publicKey = await crypto.subtle.importKey("jwk", { ...key, d: undefined }, CURVE, true, []);
  const privateKey = await crypto.subtle.importKey("jwk", key, CURVE, false, ["deriveBits"]);
  const own = await peerOf(new Uint8Array(await crypto.subtle.exportKey("raw", publicKey)));
  const phone = await newDevice(person, { ...own, keys: { publicKey, privateKey } });
  phone.computer = await peerOf(new Uint8Array(Buffer.from(computer, "base64url")));
  await phone.sees(true);
  expect(await phone.client().call("device.rights", {})).toMatchObject({ computer: "desk", projects: ["/src/shop"] });
});
