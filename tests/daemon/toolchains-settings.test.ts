// What package managers find in the person's settings: their registries, and neither logins nor ways around the proxy.

import { mkdirSync, symlinkSync } from "node:fs";
import { serveWithNames } from "../harness/hosts.ts";
import { expect, play } from "../harness/index.ts";
import { test } from "./toolchains-stage.ts";

const MIRROR = "https://me:hush@mirror.test/packages";
const WITH_LOGINS = {
  ".npmrc": `registry=${MIRROR}\n//mirror.test/:_authToken=hush\n`,
  ".config/pnpm/rc": `registry=${MIRROR}\n_auth=hush\n`,
  ".yarnrc": `registry "${MIRROR}"\n`,
  ".yarnrc.yml": `npmRegistryServer: "${MIRROR}"\nnpmAuthToken: hush\n`,
  ".bunfig.toml": `[install]\nregistry = { url = "${MIRROR}", token = "hush" }\n`,
  ".config/pip/pip.conf": `[global]\n# password = hush\nindex-url = ${MIRROR}\n`,
  ".config/uv/uv.toml": `[[index]]\nurl = "${MIRROR}"\n`,
  ".config/pypoetry/config.toml": `[repositories.own]\nurl = "${MIRROR}"\n[pypi-token]\nown = "hush"\n`,
  ".cargo/config.toml": `[registries.own]\nindex = "sparse+${MIRROR}"\ntoken = "hush"\n`,
  ".config/go/env": `GOPROXY=${MIRROR}\n`,
  ".m2/settings.xml": `<settings><mirrors><mirror><url>${MIRROR}</url></mirror></mirrors>
    <servers><server><password>hush</password></server></servers></settings>`,
};
const count = (word: string) => `cd && find . ! -type d 2>/dev/null | xargs grep -ls ${word} | wc -l`;

test("each tool's settings keep their registry and lose their logins", async ({ horon, endpoint, person }) => {
  person.keeps(WITH_LOGINS);
  const files = Object.keys(WITH_LOGINS);
  const look = `cd && grep -l https://mirror.test/packages ${files.join(" ")}; ${count("hush")}`;
  const results = await play(
    { horon, endpoint },
    [look, ["bash", { command: look, access: "network" }]],
    ["--allow", "network"],
  );
  expect(results).toEqual(Array(2).fill(`${files.join("\n")}\n0\n`));
});

test("so they do behind a link, unless the person opens the file or denies it", async ({ horon, endpoint }) => {
  const [cargo, uv] = [".cargo/config.toml", ".config/uv/uv.toml"] as const;
  mkdirSync(`${horon.user}/.cargo`);
  symlinkSync(horon.write(`${horon.user}/dotfiles/cargo`, WITH_LOGINS[cargo]), `${horon.user}/${cargo}`);
  horon.write(`${horon.user}/dotfiles/config/uv/uv.toml`, WITH_LOGINS[uv]);
  symlinkSync(`${horon.user}/dotfiles/config`, `${horon.user}/.config`);
  horon.write(`${horon.user}/.npmrc`, "registry=https://denied.test\n");
  const look = [`cd && grep -l mirror.test ${cargo} ${uv}`, count("hush"), count("denied.test")];
  const deny = '[permissions]\ndeny = ["read(~/.npmrc)"]\n';
  horon.configure({ tables: deny });
  expect(await play({ horon, endpoint }, look)).toEqual([`${cargo}\n${uv}\n`, "0\n", "0\n"]);
  horon.configure({ tables: `${deny}[sandbox]\nread = ["~/${uv}"]` });
  expect(await play({ horon, endpoint }, [`grep -c hush ~/${uv}`])).toEqual(["1\n"]);
});

test("a proxy in a tool's own settings is reached by way of the session's", async ({ horon, registry, person }) => {
  const proxy = registry.server.origin;
  const origin = "http://mirror.test";
  registry.origin = origin;
  for (const kind of ["npm", "wheel", "crate"] as const) registry[kind]("first");
  person.keeps({
    ".npmrc": `registry=${origin}/npm/\naudit=false\nproxy=${proxy}\nhttps-proxy=${proxy}\n`,
    ".config/pip/pip.conf": `[global]\nindex-url = ${origin}/simple\ntrusted-host = mirror.test\nproxy = ${proxy}\n`,
    ".config/uv/uv.toml": `http-proxy = "${proxy}"\n[[index]]\nurl = "${origin}/simple"\ndefault = true\n`,
    ".cargo/config.toml": `http.proxy = "${proxy}"\nregistries.own.index = "sparse+${origin}/cargo/"\n`,
  });
  horon.write("pnpm/.npmrc", `proxy=${proxy}\n`);
  for (const folder of ["npm", "pnpm"]) horon.write(`${folder}/package.json`, "{}");
  await serveWithNames(horon, []);
  const { outputs, asked } = await person.asks(
    "cd npm && npm install first",
    "cd pnpm && pnpm add first",
    "pip install --target pip first",
    "uv pip install --target uv first",
    "cargo new --vcs none app && cd app && cargo add --registry own first@1 && cargo fetch",
  );
  const signs = [/added 1 package/, /\+ first 1/, /installed first/, /\+ first==/, /Downloaded first/];
  expect(outputs).toEqual(signs.map((sign) => expect.stringMatching(sign)));
  expect(asked).toMatchObject([{ subject: { host: "mirror.test" } }]);
});

test("Maven's settings name the session's proxy in place of the person's", async ({ horon, endpoint }) => {
  const own = "<proxies><proxy><host>own.test</host></proxy></proxies><offline>true</offline>";
  horon.write(`${horon.user}/.m2/settings.xml`, `<settings>${own}</settings>`);
  const read = `import os, xml.etree.ElementTree as xml
settings = xml.parse(os.path.expanduser("~/.m2/settings.xml"))
for proxy in settings.iterfind("proxies/proxy"):
    address = "http://" + proxy.findtext("host") + ":" + proxy.findtext("port")
    print(proxy.findtext("protocol"), address == os.environ["https_proxy"], settings.findtext("offline"))`;
  expect(await play({ horon, endpoint }, [`python3 -c '${read}'`])).toEqual(["http True true\nhttps True true\n"]);
});

test("only the Node that warns of its proxy is given the option that older ones refuse", async ({
  horon,
  endpoint,
}) => {
  const prefix = `${horon.user}/node`;
  horon.writeProgram(`${prefix}/bin/node`, "#!/bin/sh\necho $NODE_USE_ENV_PROXY $NODE_OPTIONS\n");
  Object.assign(horon.env, { PATH: `${prefix}/bin:${horon.env.PATH}`, NODE_OPTIONS: "--own" });
  const seen = [];
  for (const version of [18, 22]) {
    horon.write(`${prefix}/include/node/node_version.h`, `#define NODE_MAJOR_VERSION ${version}\n`);
    seen.push(...(await play({ horon, endpoint }, ["node"])));
  }
  expect(seen).toEqual(["1 --own\n", "1 --own --disable-warning=UNDICI-EHPA\n"]);
});
