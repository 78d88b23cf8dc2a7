// `npm run test:wine`: builds `horon-agent` for Windows with MinGW, and tries it under Wine. Arguments go to Cargo.

import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { folder, prepareToolchain } from "./platforms/toolchain.js";
import { fail, run } from "./run.js";
import { setUp } from "./setup.js";

const TARGET = "x86_64-pc-windows-gnu";

if (process.platform !== "linux") fail("This runs on Linux. On Windows, use `npm test`.");
setUp(["daemon", "window", "wine"]);
const { flags, sysroot } = prepareToolchain([TARGET]);
if (sysroot) buildStartFiles(sysroot);
run(["cargo", "build", "--package", "horon-agent", "--target", TARGET, ...flags, ...process.argv.slice(2)]);

const built = join(folder, TARGET, "debug");
const git = join(folder, "Git");
for (const part of ["bin", "cmd"]) mkdirSync(join(git, part), { recursive: true });
const cc = ["x86_64-w64-mingw32-gcc", "-o"];
run([...cc, join(built, "bcryptprimitives.dll"), "-shared", "scripts/platforms/random.c"]);
run([...cc, join(built, "stranger.exe"), "scripts/platforms/stranger.c"]);
for (const program of ["bin/bash.exe", "cmd/git.exe"]) run([...cc, join(git, program), "scripts/platforms/shell.c"]);

Object.assign(process.env, { WINEPREFIX: join(folder, "wine"), HORON_AGENT_BIN: join(built, "horon-agent.exe") });
run([process.execPath, "--import", "tsx", "scripts/platforms/trial.ts", join(git, "cmd")]);

/**
 * The two objects that every MinGW program links, which Cargo does not build with the standard library.
 * @param {string} sysroot
 */
function buildStartFiles(sysroot) {
  const libraries = join(sysroot, "lib/rustlib", TARGET, "lib");
  mkdirSync(libraries, { recursive: true });
  for (const name of ["rsbegin", "rsend"]) {
    const object = join(libraries, `${name}.o`);
    const source = join(sysroot, "lib/rustlib/src/rust/library/rtstartup", `${name}.rs`);
    if (!existsSync(object)) run(["rustc", "--target", TARGET, "--emit=obj", "-o", object, source]);
  }
}
