// What Horon needs from the system. A row is installed only if its program, pkg-config library or Python module is
// missing, and is skipped on macOS if it names no `brew` package.

import { existsSync, readdirSync } from "node:fs";
import { allOnPath } from "./run.js";

/**
 * @typedef {"daemon" | "window" | "services" | "tests" | "benchmarks" | "python" | "platforms" | "wine"} Purpose
 * @typedef {"apt" | "dnf" | "pacman" | "brew"} Installer
 * @typedef {{ for: Purpose, program?: string, or?: string, library?: string, module?: string }
 *   & Partial<Record<Installer, string>>} Package `or` is where a package puts a program that a user's path lacks. A `*`
 *   in it stands for the folder of a version.
 */

/** @type {Package[]} */
// biome-ignore format: a table
export const PACKAGES = [
  { for: "daemon", program: "cc", apt: "build-essential", dnf: "gcc", pacman: "base-devel" },
  { for: "daemon", program: "git", apt: "git", dnf: "git", pacman: "git", brew: "git" },
  { for: "daemon", program: "bwrap", apt: "bubblewrap", dnf: "bubblewrap", pacman: "bubblewrap" },
  { for: "window", program: "pkg-config", apt: "pkg-config", dnf: "pkgconf-pkg-config", pacman: "pkgconf" },
  { for: "window", library: "webkit2gtk-4.1", apt: "libwebkit2gtk-4.1-dev", dnf: "webkit2gtk4.1-devel", pacman: "webkit2gtk-4.1" },
  { for: "window", library: "dbus-1", apt: "libdbus-1-dev", dnf: "dbus-devel", pacman: "dbus" },
  { for: "python", module: "ensurepip", apt: "python3-venv", dnf: "python3", pacman: "python", brew: "python" },
  { for: "tests", program: "WebKitWebDriver", apt: "webkit2gtk-driver", dnf: "/usr/bin/WebKitWebDriver", pacman: "webkitgtk-6.0" },
  { for: "tests", program: "Xvfb", apt: "xvfb", dnf: "xorg-x11-server-Xvfb", pacman: "xorg-server-xvfb" },
  { for: "tests", program: "xdotool", apt: "xdotool", dnf: "xdotool", pacman: "xdotool" },
  { for: "tests", program: "import", apt: "imagemagick", dnf: "ImageMagick", pacman: "imagemagick" },
  { for: "tests", program: "gio", apt: "libglib2.0-bin", dnf: "glib2", pacman: "glib2" },
  { for: "tests", program: "xclip", apt: "xclip", dnf: "xclip", pacman: "xclip" },
  { for: "tests", program: "script", apt: "bsdutils", dnf: "/usr/bin/script", pacman: "util-linux" },
  { for: "tests", program: "tmux", apt: "tmux", dnf: "tmux", pacman: "tmux", brew: "tmux" },
  { for: "tests", program: "ps", apt: "procps", dnf: "procps-ng", pacman: "procps-ng" },
  { for: "tests", program: "openssl", apt: "openssl", dnf: "openssl", pacman: "openssl", brew: "openssl" },
  { for: "tests", program: "dbus-daemon", apt: "dbus", dnf: "dbus-daemon", pacman: "dbus" },
  { for: "tests", program: "gnome-keyring-daemon", apt: "gnome-keyring", dnf: "gnome-keyring", pacman: "gnome-keyring" },
  { for: "tests", program: "pytest", apt: "python3-pytest", dnf: "python3-pytest", pacman: "python-pytest", brew: "pytest" },
  { for: "tests", program: "unzip", apt: "unzip", dnf: "unzip", pacman: "unzip" },
  { for: "tests", program: "gpg", apt: "gnupg", dnf: "gnupg2", pacman: "gnupg", brew: "gnupg" },
  { for: "tests", program: "ssh-keygen", apt: "openssh-client", dnf: "openssh", pacman: "openssh" },
  { for: "tests", program: "sshd", or: "/usr/sbin/sshd", apt: "openssh-server", dnf: "openssh-server", pacman: "openssh" },
  { for: "tests", program: "chromium", or: "/usr/bin/chromium-browser", apt: "chromium", dnf: "chromium", pacman: "chromium" },
  { for: "tests", program: "initdb", or: "/usr/lib/postgresql/*/bin/initdb", apt: "postgresql", dnf: "postgresql-server", pacman: "postgresql" },
  { for: "tests", program: "zsh", apt: "zsh", dnf: "zsh", pacman: "zsh" },
  { for: "tests", program: "tcsh", apt: "tcsh", dnf: "tcsh", pacman: "tcsh" },
  { for: "tests", program: "fish", apt: "fish", dnf: "fish", pacman: "fish" },
  { for: "tests", program: "curl", apt: "curl", dnf: "curl", pacman: "curl" },
  { for: "tests", program: "jq", apt: "jq", dnf: "jq", pacman: "jq" },
  { for: "tests", program: "gh", apt: "gh", dnf: "gh", pacman: "github-cli", brew: "gh" },
  { for: "tests", program: "notify-send", apt: "libnotify-bin", dnf: "libnotify", pacman: "libnotify" },
  { for: "tests", program: "gdb", apt: "gdb", dnf: "gdb", pacman: "gdb" },
  { for: "tests", program: "make", apt: "make", dnf: "make", pacman: "make" },
  { for: "tests", program: "javac", apt: "default-jdk-headless", dnf: "java-latest-openjdk-devel", pacman: "jdk-openjdk" },
  { for: "platforms", program: "llvm-rc", apt: "llvm", dnf: "llvm", pacman: "llvm" },
  { for: "wine", program: "wine", apt: "wine wine64", dnf: "wine", pacman: "wine" },
  { for: "wine", program: "x86_64-w64-mingw32-gcc", apt: "gcc-mingw-w64-x86-64-win32", dnf: "mingw64-gcc", pacman: "mingw-w64-gcc" },
  { for: "benchmarks", program: "python3", apt: "python3", dnf: "python3", pacman: "python", brew: "python" },
  { for: "benchmarks", program: "rg", apt: "ripgrep", dnf: "ripgrep", pacman: "ripgrep", brew: "ripgrep" },
];

/**
 * The file of a program: on the path, or else where its row says, in the newest version.
 * @param {string} program
 * @returns {string | undefined}
 */
export function locate(program) {
  const [start = "", end] = PACKAGES.find((row) => row.program === program)?.or?.split("*") ?? [];
  const versions = end && existsSync(start) ? readdirSync(start).sort((a, b) => Number(b) - Number(a)) : [""];
  const elsewhere = versions.map((version) => `${start}${version}${end ?? ""}`);
  return allOnPath(program)[0] ?? elsewhere.find((file) => existsSync(file));
}
