// Pictures of a terminal's screen, drawn by xterm.js in Chromium with the colours that VS Code's terminal gives it.

import { createRequire } from "node:module";
import { join } from "node:path";
import type { ITerminalOptions, ITheme } from "@xterm/xterm";
import { launchChromium } from "./chromium.ts";
import { REPOSITORY } from "./installation.ts";

export interface Screen {
  columns: number;
  /** With the sequences that style them. */
  rows: string[];
  /** Counted from zero. Left out if it is hidden. */
  cursor?: { row: number; column: number };
}

const COLORS = ["Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"];

function theme(background: string, foreground: string, normal: string, bright: string): ITheme {
  const named = (values: string, name: (color: string) => string) =>
    Object.fromEntries(values.split(" ").map((value, index) => [name(String(COLORS[index])), value]));
  return {
    background,
    foreground,
    cursor: foreground,
    cursorAccent: background,
    ...named(normal, (color) => color.toLowerCase()),
    ...named(bright, (color) => `bright${color}`),
  };
}

const THEMES = {
  dark: theme(
    "#1e1e1e",
    "#cccccc",
    "#000000 #cd3131 #0dbc79 #e5e510 #2472c8 #bc3fbc #11a8cd #e5e5e5",
    "#666666 #f14c4c #23d18b #f5f543 #3b8eea #d670d6 #29b8db #e5e5e5",
  ),
  light: theme(
    "#ffffff",
    "#333333",
    "#000000 #cd3131 #107c10 #949800 #0451a5 #bc05bc #0598bc #555555",
    "#666666 #cd3131 #14ce14 #b5ba00 #0451a5 #bc05bc #0598bc #a5a5a5",
  ),
};

const OPTIONS: ITerminalOptions = {
  allowProposedApi: true,
  fontFamily: '"DejaVu Sans Mono", Menlo, Consolas, monospace',
  fontSize: 15,
  scrollback: 0,
  drawBoldTextInBrightColors: false,
};

/** Saves `PATH-dark.png` and `PATH-light.png`. */
export async function savePictures(screen: Screen, path: string): Promise<void> {
  const { resolve } = createRequire(join(REPOSITORY, "web/package.json"));
  const { columns, rows, cursor } = screen;
  const text = rows.join("\r\n") + (cursor ? `\x1b[${cursor.row + 1};${cursor.column + 1}H` : "\x1b[?25l");
  // Without coloured fringes on the letters, a picture has far fewer colours.
  const browser = await launchChromium(["--disable-lcd-text"]);
  try {
    for (const [name, theme] of Object.entries(THEMES)) {
      const page = await browser.newPage();
      await page.setContent(
        `<div id="frame" style="width: fit-content; padding: 16px; background: ${theme.background}">`,
      );
      await page.addStyleTag({ path: resolve("@xterm/xterm/css/xterm.css") });
      await page.addStyleTag({ content: ".xterm .xterm-viewport { display: none }" });
      await page.addScriptTag({ path: resolve("@xterm/xterm") });
      await page.addScriptTag({ path: resolve("@xterm/addon-unicode11") });
      await page.evaluate(`new Promise((drawn) => {
        const terminal = new Terminal(${JSON.stringify({ ...OPTIONS, theme, cols: columns, rows: rows.length })});
        terminal.loadAddon(new Unicode11Addon.Unicode11Addon());
        terminal.unicode.activeVersion = "11";
        terminal.open(document.getElementById("frame"));
        terminal.focus();
        terminal.write(${JSON.stringify(text)}, () => requestAnimationFrame(() => requestAnimationFrame(drawn)));
      })`);
      await page.locator("#frame").screenshot({ path: `${path}-${name}.png` });
    }
  } finally {
    await browser.close();
  }
}
