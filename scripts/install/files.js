// Puts an installation's files in place and takes them away. A file is replaced by renaming, so a program that is
// running keeps its own, and nobody sees half a file.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fail, root } from "../run.js";
import { layoutFor } from "./layout.js";

/**
 * @typedef {import("./layout.js").Entry} Entry
 * @typedef {import("./layout.js").Layout} Layout
 * @typedef {Record<import("./layout.js").Program, string>} Built
 */

const WINDOWS = process.platform === "win32";
const SHORTCUT =
  "$it = (New-Object -ComObject WScript.Shell).CreateShortcut($env:LINK); $it.TargetPath = $env:TARGET; $it.Save()";

/** @returns {Layout} */
export function ownLayout() {
  const { version } = JSON.parse(fs.readFileSync(join(root, "package.json"), "utf8"));
  return layoutFor({ platform: process.platform, home: homedir(), env: process.env, version });
}

/**
 * Whether some other program has the name `horon`. It is then left alone.
 * @param {Layout} layout
 */
export function aliasIsTaken({ alias, agent }) {
  const path = alias[0]?.path ?? "";
  const found = fs.lstatSync(path, { throwIfNoEntry: false });
  if (WINDOWS || !found) return false;
  return !found.isSymbolicLink() || resolve(dirname(path), fs.readlinkSync(path)) !== agent;
}

/**
 * Writes all the files before it replaces any, so that a full disk or a broken build leaves the old installation.
 * @param {Entry[]} entries
 * @param {Built} built
 */
export function place(entries, built) {
  // The extension stays, as Windows asks it of a shortcut.
  const draftOf = (/** @type {string} */ path) => join(dirname(path), `.new-${basename(path)}`);
  let current = "";
  try {
    for (const entry of entries) {
      current = entry.path;
      fs.mkdirSync(dirname(current), { recursive: true });
      fs.rmSync(draftOf(current), { force: true });
      // A symbolic link takes a privilege on Windows.
      if (WINDOWS && "link" in entry) fs.linkSync(draftOf(entry.link), draftOf(current));
      else write(draftOf(current), entry, built);
    }
    for ({ path: current } of entries) {
      if (WINDOWS && current.endsWith(".exe")) remove(current);
      fs.renameSync(draftOf(current), current);
    }
  } catch (error) {
    for (const { path } of entries) discard(draftOf(path));
    fail(`${current} could not be installed: ${/** @type {Error} */ (error).message}`);
  }
}

/**
 * @param {string} path
 * @param {Entry} entry
 * @param {Built} built
 */
function write(path, entry, built) {
  if ("link" in entry) fs.symlinkSync(entry.link, path);
  else if ("text" in entry) fs.writeFileSync(path, entry.text);
  else if ("copy" in entry) fs.copyFileSync(join(root, entry.copy), path);
  else if ("program" in entry) fs.copyFileSync(built[entry.program], path);
  else if ("shortcut" in entry) {
    const env = { ...process.env, LINK: path, TARGET: entry.shortcut };
    execFileSync("powershell", ["-NoProfile", "-Command", SHORTCUT], { env });
  } else {
    // The script completes the name that the program was called by.
    const options = /** @type {{}} */ ({ argv0: entry.completes });
    fs.writeFileSync(path, execFileSync(built["horon-agent"], ["completions", entry.shell], options));
  }
}

/**
 * Tells whether there was such a file.
 * @param {string} path
 */
export function remove(path) {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })) return false;
  if (!(WINDOWS && path.endsWith(".exe"))) fs.unlinkSync(path);
  else {
    // Windows lets a running program be renamed, but neither replaced nor deleted. A later run clears it away.
    const folder = dirname(path);
    fs.renameSync(path, join(folder, `.old-${Date.now()}-${basename(path)}`));
    for (const name of fs.readdirSync(folder)) if (name.startsWith(".old-")) discard(join(folder, name));
  }
  return true;
}

/**
 * Deletes a leftover, which does no harm if it has to stay.
 * @param {string} path
 */
function discard(path) {
  try {
    fs.unlinkSync(path);
  } catch {}
}
