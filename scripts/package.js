// `npm run package`: builds a release, and of it this system's native package, with the daemon and the router inside.

import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { place } from "./install/files.js";
import { completions } from "./install/layout.js";
import { obtain, obtainRouter } from "./install/programs.js";
import { executable, fail, flags, onPath, output, root, run, say } from "./run.js";
import { setUp, targetFolder } from "./setup.js";

const { from } = flags({ from: { type: "string" } }, "npm run package -- [--from FOLDER]");
const format = nativeFormat();
setUp(["daemon", "window"]);
const built = {
  "horon-agent": obtain("horon-agent", from),
  "horon-desktop": obtain("horon-desktop", from),
  horonrouter: obtainRouter(from),
};

// Tauri's bundler gets a project of copies. In the real one it would rewrite the built program, and would take the
// tray for a reason to depend on libappindicator, which Horon does not use.
const folder = join(targetFolder(), "package");
const stage = join(folder, "stage");
rmSync(folder, { recursive: true, force: true });
mkdirSync(join(stage, "release"), { recursive: true });
const target = output(["rustc", "--print", "host-tuple"])?.trim() ?? fail("`rustc` does not tell its target.");
/** @type {import("./install/layout.js").Program[]} */
const externalBin = built.horonrouter ? ["horon-agent", "horonrouter"] : ["horon-agent"];
for (const program of externalBin) copyFileSync(built[program], join(stage, executable(`${program}-${target}`)));
copyFileSync(built["horon-desktop"], join(stage, "release", executable("horon-desktop")));

const { version, license } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const config = JSON.parse(readFileSync(join(root, "tauri.conf.json"), "utf8"));
const icon = config.bundle.icon.map((/** @type {string} */ file) => join(root, file));
const bundle = { ...config.bundle, active: true, icon, license, externalBin, ...linuxExtras() };
writeFileSync(join(stage, "tauri.conf.json"), JSON.stringify({ ...config, bundle }));
const manifest = `workspace = {}
package = { name = "horon-desktop", version = "${version}" }
bin = [{ name = "horon-desktop", path = "main.rs" }]`;
writeFileSync(join(stage, "Cargo.toml"), manifest);
Object.assign(process.env, { TAURI_APP_PATH: stage, CARGO_TARGET_DIR: stage });
run(["npx", "tauri", "bundle", "--bundles", format]);

const made = join(stage, "release/bundle", format);
const name = readdirSync(made).find((it) => /\.(deb|rpm|dmg|exe)$/.test(it)) ?? fail(`${made} holds no package.`);
copyFileSync(join(made, name), join(folder, name));
rmSync(stage, { recursive: true });
say(`The package is ${join(folder, name)}`);

function nativeFormat() {
  if (process.platform === "darwin") return "dmg";
  if (process.platform === "win32") return "nsis";
  if (onPath("apt-get")) return "deb";
  return onPath("rpm") ? "rpm" : fail("This system takes neither a .deb nor an .rpm. Use `npm run install:local`.");
}

function linuxExtras() {
  if (format !== "deb" && format !== "rpm") return {};
  const usr = join(stage, "usr");
  const zsh = format === "deb" ? "vendor-completions" : undefined;
  const entries = ["horon", "horon-agent"].flatMap((name) => completions(name, `${usr}/share`, zsh));
  // Of a link, the bundler would make a second copy.
  place([{ path: `${usr}/bin/horon`, text: '#!/bin/sh\nexec "$(readlink -f "$0")-agent" "$@"\n' }, ...entries], built);
  chmodSync(`${usr}/bin/horon`, 0o755);
  // The bundler adds WebKitGTK and GTK. A program needs a C library as new as the one that it was built with.
  const libc = output(["getconf", "GNU_LIBC_VERSION"])?.match(/[\d.]+/)?.[0];
  const libraries = format === "deb" ? [libc ? `libc6 (>= ${libc})` : "libc6", "libdbus-1-3"] : ["dbus-libs"];
  const depends = ["bubblewrap", "git", "ca-certificates", ...libraries];
  const ofDeb = { section: "devel", postInstallScript: join(root, "scripts/install/after-deb.sh") };
  return { linux: { [format]: { depends, files: { "/usr": usr }, ...(format === "deb" ? ofDeb : {}) } } };
}
