// What the .deb holds. Small programs that start the built ones stand in for them, as those take long to compress.

import { readdirSync } from "node:fs";
import { onPath } from "../../scripts/run.js";
import { desktopBinary, expect, filesIn, REPOSITORY, test } from "../harness/index.ts";
import { Router } from "../harness/router.ts";

test.runIf(onPath("apt-get"))("the .deb has all three programs, the alias and its dependencies", async ({ horon }) => {
  const programs = {
    "horon-agent": horon.binary,
    "horon-desktop": desktopBinary(),
    horonrouter: new Router(horon).binary,
  };
  for (const [name, binary] of Object.entries(programs)) {
    horon.writeProgram(name, `#!/bin/sh\nexec "${binary}" "$@"\n`);
  }
  const stdout = async (program: string, ...args: string[]) => (await horon.spawn(program, args).finished).stdout;
  // Rust's tools are found through the real home.
  const env = { ...process.env, CARGO_TARGET_DIR: horon.root };
  const script = horon.spawn(process.execPath, [`${REPOSITORY}/scripts/package.js`, "--from", horon.project], { env });
  const { code, stderr } = await script.finished;
  expect(code, stderr).toBe(0);

  const deb = `${horon.root}/package/${readdirSync(`${horon.root}/package`).join()}`;
  const depends = await stdout("dpkg-deb", "--field", deb, "Depends");
  expect(depends).toMatch(/bubblewrap, git, .*libwebkit2gtk/);
  expect(depends).not.toContain("appindicator");
  const tree = `${horon.root}/tree`;
  await stdout("dpkg-deb", "--extract", deb, tree);
  expect(filesIn(`${tree}/usr/share`)).toEqual(
    expect.arrayContaining(["applications/Horon.desktop", "bash-completion/completions/horon"]),
  );
  const version = (await stdout("dpkg-deb", "--field", deb, "Version")).trim();
  expect(await stdout(`${tree}/usr/bin/horon`, "--version")).toBe(`horon-agent ${version}\n`);
  expect(await stdout(`${tree}/usr/bin/horon-desktop`, "--version")).toBe(`horon-desktop ${version}\n`);
  expect(await stdout(`${tree}/usr/bin/horonrouter`, "--version")).toBe(`horonrouter ${version}\n`);
});
