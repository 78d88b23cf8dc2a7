// Which of the person's tool folders a command finds, wherever variables, settings and links have put them.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { link } from "../harness/files.ts";
import { call, expect, type Installation, play, say, test } from "../harness/index.ts";

function program(horon: Installation, path: string, says: string) {
  horon.writeProgram(path, `#!/bin/sh\necho ${says}\n`);
}

test("what holds tokens beside a tool's cache stays out of sight", async ({ horon, endpoint }) => {
  const shown = [".npm/_cacache/a", ".cache/uv/a", ".local/share/uv/python/a", ".gradle/caches/a", ".m2/repository/a"];
  const hidden = [
    ".npm/_logs/a",
    ".cache/huggingface/token",
    ".local/share/uv/credentials/credentials.toml",
    ".gradle/gradle.properties",
    ".m2/settings-security.xml",
    ".config/pypoetry/auth.toml",
    ".config/pnpm/auth.ini",
    ".cargo/credentials.toml",
  ];
  for (const path of [...shown, ...hidden]) horon.write(join(horon.user, path), "marked");
  const [found] = await play({ horon, endpoint }, ["cd && grep -rl marked . 2>/dev/null | cut -c3-"]);
  expect(found?.trim().split("\n").sort()).toEqual(shown.sort());
});

test("a cache is found where a variable or a setting has moved it", async ({ horon, endpoint }) => {
  const disk = join(horon.root, "disk");
  Object.assign(horon.env, { XDG_CACHE_HOME: `${disk}/cache`, XDG_CONFIG_HOME: `${disk}/config` });
  Object.assign(horon.env, { UV_CACHE_DIR: `${disk}/uv`, PNPM_HOME: `${disk}/pnpm` });
  horon.write(`${horon.user}/.npmrc`, `cache = ${disk}/npm\nstore-dir=~/packages\n`);
  horon.write(`${disk}/config/pypoetry/config.toml`, `[virtualenvs]\npath = "${disk}/environments"\n`);
  const maven = (path: string) => `<localRepository>${path}</localRepository>\n`;
  horon.write(
    `${horon.user}/.m2/settings.xml`,
    `<settings><!--\n${maven("/old")}-->\n${maven(`${disk}/m2`)}</settings>`,
  );
  const moved = ["cache/pip", "uv", "npm/_cacache", "environments", "m2", "../user/packages"].map((it) =>
    join(disk, it),
  );
  for (const folder of [...moved, `${disk}/cache/other`]) horon.write(`${folder}/old`, "marked");
  const [added, found] = await play({ horon, endpoint }, [
    moved.map((folder) => `cp ${folder}/old ${folder}/new`).join(" && "),
    `cd ${disk} && grep -rl marked "$PWD" ~/packages`,
  ]);
  expect(added).not.toContain("Exit code");
  expect(found?.trim().split("\n").sort()).toEqual(moved.flatMap((it) => [`${it}/new`, `${it}/old`]).sort());
  expect(moved.map((folder) => readdirSync(folder))).toEqual(moved.map(() => ["old"]));
});

test("folders behind links work in every command, and deny rules hold in them", async ({ horon, endpoint }) => {
  const disk = join(horon.root, "disk");
  for (const path of ["m2/repository", "poetry/artifacts"]) {
    horon.write(`${disk}/${path}/open`, "open words\n");
    horon.write(`${disk}/${path}/company/a`, "shut words\n");
  }
  program(horon, `${disk}/yarn/tool`, "ran");
  link(`${disk}/m2`, `${horon.user}/.m2`);
  // These two lie in folders that are the project's own.
  link(`${disk}/poetry`, `${horon.user}/.cache/pypoetry`);
  link(`${disk}/yarn`, `${horon.user}/.yarn/bin`);
  horon.env.PATH += `:${horon.user}/.yarn/bin`;
  const folders = ["~/.m2/repository", "~/.cache/pypoetry/artifacts"];
  horon.configure({ tables: `[permissions]\ndeny = ${JSON.stringify(folders.map((it) => `read(${it}/company)`))}` });
  const add = `tool && ${folders.map((folder) => `cat ${folder}/open | tee -a ${folder}/new`).join(" && ")}`;
  const search = `cd ${disk} && grep -rhs words . ${folders.join(" ")} | sort -u`;
  const worked = "ran\nopen words\nopen words\n";
  expect(await play({ horon, endpoint }, [add, add, search])).toEqual([worked, worked, "open words\n"]);
  expect(readdirSync(`${disk}/poetry/artifacts`)).toEqual(["company", "open"]);
});

test("a home that is a link has its programs, caches and settings", async ({ horon, endpoint }) => {
  const named = join(horon.root, "home/me");
  link(horon.user, named);
  program(horon, `${horon.user}/.local/bin/tool`, "ran");
  horon.write(`${horon.user}/.cache/pip/a`, "cached\n");
  horon.write(`${horon.user}/.npmrc`, "fund=false\n");
  Object.assign(horon.env, {
    HOME: named,
    XDG_CACHE_HOME: `${named}/.cache`,
    npm_config_userconfig: `${named}/.npmrc`,
  });
  horon.env.PATH += `:${named}/.local/bin`;
  const lines = ["tool && cat ~/.cache/pip/a ~/.npmrc && echo kept > ~/.cache/b", "cat ~/.cache/b"];
  expect(await play({ horon, endpoint }, lines)).toEqual(["ran\ncached\nfund=false\n", "kept\n"]);
});

test("the Python of a project's environment is lent, and a command cannot have more lent", async ({
  horon,
  endpoint,
}) => {
  const [python, papers] = [`${horon.user}/pythons/3`, `${horon.user}/papers`];
  program(horon, `${python}/bin/python`, "ran");
  horon.write(`${python}/lib/python3.11/os.py`, "");
  horon.write(".venv/pyvenv.cfg", `home = ${python}/bin\n`);
  link(`${python}/bin/python`, `${horon.project}/.venv/bin/python`);
  for (const path of ["a", "bin/a", "lib/a", "pip.conf"]) horon.write(`${papers}/${path}`, "words = private");
  horon.env.UV_CACHE_DIR = `${horon.project}/cache`;
  mkdirSync(`${horon.project}/pip`);
  link(`${horon.project}/pip`, `${horon.user}/.config/pip`);
  const [ran, , found] = await play({ horon, endpoint }, [
    ".venv/bin/python",
    `echo home = ${papers}/bin > .venv/pyvenv.cfg && rmdir pip && ln -s ${papers} pip && ln -s ${papers} cache`,
    "grep -Rs private ~ . | wc -l",
  ]);
  expect([ran, found]).toEqual(["ran\n", expect.stringMatching(/^0\n/)]);
});

test("a command that may change nothing leaves stores and environments as they are", async ({ horon, endpoint }) => {
  const files = [".virtualenvs/app/a.py", ".cargo/registry/a.rs"].map((path) => join(horon.user, path));
  for (const file of [...files, `${horon.user}/.cache/uv/.lock`]) horon.write(file, "own\n");
  const lines = [
    ...files.map((file) => `echo patched > ${file}`),
    `echo > ~/.cache/uv/.lock && cat ${files.join(" ")}`,
  ];
  const results = await play({ horon, endpoint }, lines, ["--mode", "read-only"]);
  expect(results).toEqual([...files.map(() => expect.stringContaining("Read-only file system")), "own\nown\n"]);
});

test("an ordinary user has the layers in every turn, and can remove them", async ({ horon, endpoint }) => {
  horon.write(`${horon.user}/.m2/repository/own`, "own\n");
  copyFileSync(horon.binary, join(horon.root, "horon-agent"));
  const isRoot = process.getuid?.() === 0;
  if (isRoot) execFileSync("chown", ["-R", "65534:65534", horon.root]);
  const asUser = (...words: string[]) => {
    const switching = isRoot ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];
    return horon.spawn("env", [...switching, ...words], { env: { PATH: "/usr/bin:/bin" } }).finished;
  };
  for (const seen of ["own\n", "own\nown\n"]) {
    endpoint.script(call("bash", { command: "cd ~/.m2/repository && cat own >> new && cat new" }), say("Done"));
    expect(await asUser(join(horon.root, "horon-agent"), "run", "go")).toMatchObject({ code: 0 });
    expect(endpoint.turns.at(-1)?.results.at(-1)).toBe(seen);
  }
  await asUser(join(horon.root, "horon-agent"), "stop");
  expect(await asUser("rm", "-rf", join(horon.home, "cache"))).toMatchObject({ code: 0, stderr: "" });
});
