// Renders icons/icon.svg into every file that the app and its packages need.

import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root, run } from "./run.js";

const source = readFileSync(join(root, "icons/icon.svg"), "utf8");

/**
 * @param {string} svg
 * @param {Record<string, string>} files For each file in `icons/`, the name that Tauri's renderer gives it.
 */
function render(svg, files) {
  const folder = mkdtempSync(join(tmpdir(), "horon-icons-"));
  writeFileSync(join(folder, "source.svg"), svg);
  run(["npx", "tauri", "icon", join(folder, "source.svg"), "--output", folder]);
  for (const [name, rendered] of Object.entries(files)) copyFileSync(join(folder, rendered), join(root, "icons", name));
  rmSync(folder, { recursive: true });
}

const plain = ["32x32.png", "64x64.png", "128x128.png", "128x128@2x.png", "icon.png", "icon.ico"];
render(source, Object.fromEntries(plain.map((name) => [name, name])));
// The Dock expects a margin around the tile.
render(source.replace(/viewBox=".*?"/, 'viewBox="-8 -8 80 80"'), { "icon.icns": "icon.icns" });
// The tray while a session waits for an answer.
const badge = '<circle cx="50" cy="14" r="12" fill="#f0a92e" stroke="#fbfaf8" stroke-width="4"/>';
render(source.replace("</svg>", `${badge}</svg>`), { "tray-waiting.png": "64x64.png" });
// A phone's home screen cuts its own shape from a full square, and may keep only a circle in the middle.
const full = source.replace(/<rect id="tile".*?fill/, '<rect x="-6" y="-6" width="76" height="76" fill');
render(full.replace(/viewBox=".*?"/, 'viewBox="-6 -6 76 76"'), { "full.png": "icon.png" });
// The menu bar of macOS takes only a shape, and colours it.
const shape = source.replace(/<rect id="tile".*?>/, "").replace(/viewBox=".*?"/, 'viewBox="8 8 48 48"');
render(shape, { "tray-template.png": "64x64.png" });
