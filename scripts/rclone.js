// The tests of cloud sync run `rclone serve s3`, which the rclone of Debian and Ubuntu is too old to have. Where the
// one on the path will not do, a newer one is put under `target/tools`.

import { chmodSync, copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { executable, fail, onPath, output, root, run, say } from "./run.js";

const VERSION = "v1.73.3";
const folder = join(root, "target/tools/rclone");
const own = join(folder, "bin", executable("rclone"));

/** @param {string} program */
const servesS3 = (program) => output([program, "serve", "s3", "--help"])?.includes("--auth-key");

export async function installRclone() {
  if (servesS3(own) || servesS3("rclone")) return;
  say("Installing a recent rclone for the tests of cloud sync");
  if (onPath("micromamba"))
    run(["micromamba", "create", "--yes", "--quiet", "-p", folder, "-c", "conda-forge", "rclone"]);
  else await download();
}

async function download() {
  const system = { darwin: "osx", win32: "windows" }[String(process.platform)] ?? process.platform;
  const name = `rclone-${VERSION}-${system}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const url = `https://downloads.rclone.org/${VERSION}/${name}.zip`;
  say(`Downloading ${url}`);
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) fail(`Could not download ${url}. Put rclone 1.65 or later on the path, then run this again.`);
  const archive = join(folder, "rclone.zip");
  mkdirSync(dirname(own), { recursive: true });
  writeFileSync(archive, Buffer.from(await response.arrayBuffer()));
  // Only GNU's tar cannot read a zip file.
  run(process.platform === "linux" ? ["unzip", "-oq", archive, "-d", folder] : ["tar", "-xf", archive, "-C", folder]);
  copyFileSync(join(folder, name, executable("rclone")), own);
  chmodSync(own, 0o755);
}
