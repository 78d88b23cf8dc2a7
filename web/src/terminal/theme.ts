// The emulator's font and colours, from the window's tokens. It takes only plain colours, so they are resolved here.

import type { Color, TerminalColors } from "@horon/sdk";
import type { ITheme, Terminal } from "@xterm/xterm";

export const FONT_SIZE = 12;

const TOKENS = {
  background: "surface",
  foreground: "text",
  cursor: "accent",
  cursorAccent: "surface",
  selectionBackground: "match",
  selectionInactiveBackground: "match",
  scrollbarSliderBackground: "border-strong",
  black: "terminal-black",
  red: "danger",
  green: "success",
  yellow: "terminal-yellow",
  blue: "syntax-name",
  magenta: "syntax-keyword",
  cyan: "syntax-type",
  white: "terminal-white",
  brightBlack: "text-faint",
  brightRed: "danger",
  brightGreen: "syntax-string",
  brightYellow: "terminal-yellow",
  brightBlue: "accent",
  brightMagenta: "syntax-keyword",
  brightCyan: "syntax-type",
  brightWhite: "on-accent",
} satisfies Partial<Record<keyof ITheme, string>>;

export function fontFamily(): string {
  return getComputedStyle(document.documentElement).getPropertyValue("--font-mono");
}

/** The emulator measures its cells once, so the face must be there first. Without it, the next one in the list is used. */
export async function loadFont(): Promise<void> {
  await Promise.allSettled([document.fonts.load(`${FONT_SIZE}px ${fontFamily()}`)]);
}

/** Keeps the emulator in the window's theme. */
export function followTheme(emulator: Terminal, host: HTMLElement, signal: AbortSignal): void {
  const apply = () => {
    emulator.options.theme = themeAt(host);
  };
  const observer = new MutationObserver(apply);
  observer.observe(document.documentElement, { attributeFilter: ["data-theme"] });
  signal.addEventListener("abort", () => observer.disconnect());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", apply, { signal });
  apply();
}

export function themeAt(element: HTMLElement): ITheme {
  const resolve = (token: string) => {
    element.style.color = `var(--${token})`;
    return getComputedStyle(element).color;
  };
  const theme = Object.fromEntries(Object.entries(TOKENS).map(([name, token]) => [name, resolve(token)]));
  element.style.color = "";
  return theme;
}

/** What the daemon tells a program that asks. */
export function colorsOf({ foreground, background }: ITheme = {}): TerminalColors {
  const parse = (rgb = ""): Color => {
    const [red = 0, green = 0, blue = 0] = (rgb.match(/[\d.]+/g) ?? []).map((part) => Math.round(Number(part)));
    return { red, green, blue };
  };
  return { foreground: parse(foreground), background: parse(background) };
}
