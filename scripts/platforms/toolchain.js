// A Cargo that builds for other systems, in a target folder of its own. Where rustup cannot add a target, a copy of the
// toolchain gets the standard library's source from conda-forge, and Cargo builds the library too.

import { copyFileSync, existsSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { attempt, fail, onPath, output, root, run, say } from "../run.js";

export const folder = join(root, "target/platforms");

/**
 * Sets this process's environment so that `cargo` builds for `targets`, and gives the flags that it needs for that.
 * @param {string[]} targets
 * @returns {{ flags: string[], sysroot?: string }} the sysroot only if it is the copy
 */
export function prepareToolchain(targets) {
  Object.assign(process.env, { CARGO_TARGET_DIR: folder, CARGO_PROFILE_DEV_DEBUG: "false" });
  const version = output(["rustc", "--version"])?.split(" ")[1] ?? fail("`rustc --version` failed.");
  const sysroot = join(folder, `rust-${version}`);
  if (!existsSync(sysroot)) {
    if (onPath("rustup") && attempt(["rustup", "target", "add", ...targets])) return { flags: [] };
    copyWithSource(sysroot, version);
  }
  Object.assign(process.env, { PATH: join(sysroot, "bin") + delimiter + process.env.PATH, RUSTC_BOOTSTRAP: "1" });
  return { flags: ["-Zbuild-std"], sysroot };
}

/**
 * @param {string} sysroot
 * @param {string} version
 */
function copyWithSource(sysroot, version) {
  if (!onPath("micromamba")) fail("rustup could not add the targets. Mend that, or install micromamba, and try again.");
  say("rustup could not add the targets, so the standard library is built from conda-forge's source");
  const own = output(["rustc", "--print", "sysroot"])?.trim() ?? fail("`rustc --print sysroot` failed.");
  const draft = `${sysroot}.draft`;
  rmSync(draft, { recursive: true, force: true });
  run([
    "micromamba",
    "create",
    "--yes",
    "--quiet",
    "--no-deps",
    "-p",
    draft,
    "-c",
    "conda-forge",
    `rust-src=${version}`,
  ]);
  for (const part of ["bin", "lib"]) mirror(join(own, part), join(draft, part));
  renameSync(draft, sysroot);
}

/**
 * Hard links, since rustc finds its library beside its own real path. What `to` already holds stays.
 * @param {string} from
 * @param {string} to
 */
function mirror(from, to) {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, copy] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) mirror(source, copy);
    else if (!existsSync(copy)) {
      try {
        linkSync(source, copy);
      } catch {
        copyFileSync(source, copy);
      }
    }
  }
}
