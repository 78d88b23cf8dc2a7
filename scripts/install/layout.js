// Which files make up an installation on each system, and where they go. Nothing here touches the disk.

import { posix, win32 } from "node:path";

/**
 * @typedef {"horon-agent" | "horon-desktop" | "horonrouter"} Program
 * @typedef {{ program: Program } | { copy: string } | { text: string } | { link: string } | { shortcut: string }
 *   | { completes: string, shell: string }} Content `copy` is a path in the repository.
 * @typedef {{ path: string } & Content} Entry
 * @typedef {object} Layout
 * @property {string} agent Where `horon-agent` goes.
 * @property {string} desktop Where `horon-desktop` goes.
 * @property {string} router Where `horonrouter` goes.
 * @property {Entry[]} command
 * @property {Entry[]} alias `horon` first, then its completions.
 * @property {Entry[]} window
 * @property {Entry[]} routerForWindow What lets the app find the router beside itself.
 * @property {string[]} folders Those that are Horon's alone, the innermost first.
 * @property {string} [autostart] The file that "start at login" writes. On Windows it is a value in the registry.
 */

/**
 * @param {{ platform: NodeJS.Platform, home: string, env: NodeJS.ProcessEnv, version: string }} system
 * @returns {Layout}
 */
export function layoutFor({ platform, home, env, version }) {
  if (platform === "win32") return windows(home, env);
  const bin = posix.join(home, ".local/bin");
  const share = env.XDG_DATA_HOME?.startsWith("/") ? env.XDG_DATA_HOME : posix.join(home, ".local/share");
  const agent = `${bin}/horon-agent`;
  const router = `${bin}/horonrouter`;
  return {
    agent,
    router,
    command: [{ path: agent, program: "horon-agent" }, ...completions("horon-agent", share)],
    alias: [{ path: `${bin}/horon`, link: "horon-agent" }, ...completions("horon", share)],
    ...(platform === "darwin" ? macosWindow(home, agent, router, version) : linuxWindow(home, bin, share)),
  };
}

/**
 * @param {string} name
 * @param {string} share
 * @param {string} zsh Debian's zsh reads packages' completions from a folder of its own.
 * @returns {Entry[]}
 */
export function completions(name, share, zsh = "site-functions") {
  return [
    { path: `${share}/bash-completion/completions/${name}`, completes: name, shell: "bash" },
    { path: `${share}/zsh/${zsh}/_${name}`, completes: name, shell: "zsh" },
    { path: `${share}/fish/vendor_completions.d/${name}.fish`, completes: name, shell: "fish" },
  ];
}

/**
 * A desktop entry is unescaped twice: as a string, and then as a command line.
 * @param {string} path
 */
export function escapeForEntry(path) {
  return path
    .replace(/["`$\\]/g, "\\$&")
    .replaceAll("\\", "\\\\")
    .replaceAll("%", "%%");
}

/**
 * The names are those of the native package, so that a computer with both shows one entry.
 * @param {string} home
 * @param {string} bin
 * @param {string} share
 * @returns {Omit<Layout, "agent" | "router" | "command" | "alias">}
 */
function linuxWindow(home, bin, share) {
  const desktop = `${bin}/horon-desktop`;
  const text = `[Desktop Entry]
Type=Application
Name=Horon
Comment=A coding agent that lives on your computer
Exec="${escapeForEntry(desktop)}"
Icon=horon-desktop
StartupWMClass=horon-desktop
Categories=Development;
Terminal=false
`;
  const icons = { 32: "32x32", 64: "64x64", 128: "128x128", 256: "128x128@2x" };
  return {
    desktop,
    window: [
      { path: desktop, program: "horon-desktop" },
      ...Object.entries(icons).map(([size, name]) => ({
        path: `${share}/icons/hicolor/${size}x${size}/apps/horon-desktop.png`,
        copy: `icons/${name}.png`,
      })),
      { path: `${share}/icons/hicolor/scalable/apps/horon-desktop.svg`, copy: "icons/icon.svg" },
      { path: `${share}/applications/Horon.desktop`, text },
    ],
    routerForWindow: [],
    folders: [],
    autostart: posix.join(home, ".config/autostart/Horon.desktop"),
  };
}

/**
 * @param {string} home
 * @param {string} agent
 * @param {string} router
 * @param {string} version
 * @returns {Omit<Layout, "agent" | "router" | "command" | "alias">}
 */
function macosWindow(home, agent, router, version) {
  const app = posix.join(home, "Applications/Horon.app");
  const desktop = `${app}/Contents/MacOS/horon-desktop`;
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
  <key>CFBundleName</key><string>Horon</string>
  <key>CFBundleIdentifier</key><string>dev.horon.desktop</string>
  <key>CFBundleExecutable</key><string>horon-desktop</string>
  <key>CFBundleIconFile</key><string>icon.icns</string>
  <key>CFBundlePackageType</key><string>APPL</string>
  <key>CFBundleShortVersionString</key><string>${version}</string>
  <key>CFBundleVersion</key><string>${version}</string>
  <key>NSHighResolutionCapable</key><true/>
</dict></plist>
`;
  return {
    desktop,
    window: [
      { path: desktop, program: "horon-desktop" },
      // The window looks for the daemon beside itself.
      { path: `${app}/Contents/MacOS/horon-agent`, link: agent },
      { path: `${app}/Contents/Resources/icon.icns`, copy: "icons/icon.icns" },
      { path: `${app}/Contents/Info.plist`, text },
    ],
    routerForWindow: [{ path: `${app}/Contents/MacOS/horonrouter`, link: router }],
    folders: [`${app}/Contents/MacOS`, `${app}/Contents/Resources`, `${app}/Contents`, app],
    autostart: posix.join(home, "Library/LaunchAgents/Horon.plist"),
  };
}

/**
 * @param {string} home
 * @param {NodeJS.ProcessEnv} env
 * @returns {Layout}
 */
function windows(home, env) {
  const folder = win32.join(env.LOCALAPPDATA || win32.join(home, "AppData/Local"), "Programs/Horon");
  const menu = win32.join(env.APPDATA || win32.join(home, "AppData/Roaming"), "Microsoft/Windows/Start Menu/Programs");
  const [agent, desktop] = [`${folder}\\horon-agent.exe`, `${folder}\\horon-desktop.exe`];
  /** @param {string} name */
  const completion = (name) => ({ path: `${folder}\\${name}-completions.ps1`, completes: name, shell: "powershell" });
  return {
    agent,
    desktop,
    router: `${folder}\\horonrouter.exe`,
    command: [{ path: agent, program: "horon-agent" }, completion("horon-agent")],
    alias: [{ path: `${folder}\\horon.exe`, link: agent }, completion("horon")],
    window: [
      { path: desktop, program: "horon-desktop" },
      { path: `${menu}\\Horon.lnk`, shortcut: desktop },
    ],
    routerForWindow: [],
    folders: [folder],
  };
}
