// Sets xterm.js up so that output only ever draws, and so that the keys pressed in it reach the program and nothing else.

import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import { PANES } from "../app/panes.ts";
import { matchesKeys } from "../ui/keys.ts";
import { FONT_SIZE, followTheme, fontFamily } from "./theme.ts";

export const SCROLLBACK_ROWS = 10_000;
export const KEYS = { leave: "shift+escape", quote: "mod+shift+l", copy: "mod+shift+c", selectAll: "mod+shift+a" };

/** The daemon answers queries, once and also with no window open. The last one is for window operations. */
const QUERIES = [
  { final: "c" },
  { prefix: ">", final: "c" },
  { final: "n" },
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" },
  { prefix: "?", intermediates: "$", final: "p" },
  { final: "t" },
];
/** These ask for colours or change them, make links that hide their address, and use the clipboard. */
const COMMANDS = [4, 8, 10, 11, 12, 52];
/** Turning focus reports on makes xterm.js send one at once, as an answer. */
const FOCUS_REPORTS = ["\x1b[I", "\x1b[O"];

export interface Handlers {
  type(keys: string): void;
  leave(): void;
  quote(): void;
  copy(text: string): void;
}

export function openEmulator(host: HTMLElement, handlers: Handlers, signal: AbortSignal): Terminal {
  const emulator = new Terminal({
    fontFamily: fontFamily(),
    fontSize: FONT_SIZE,
    fontWeightBold: 650,
    lineHeight: 1.1,
    minimumContrastRatio: 4.5,
    scrollback: SCROLLBACK_ROWS,
    macOptionClickForcesSelection: true,
    logLevel: "off",
    allowProposedApi: true,
  });
  // Programs give an emoji two columns, and the emulator's own table gives it one.
  emulator.loadAddon(new Unicode11Addon());
  emulator.unicode.activeVersion = "11";
  for (const query of QUERIES) emulator.parser.registerCsiHandler(query, () => true);
  for (const command of COMMANDS) emulator.parser.registerOscHandler(command, () => true);
  emulator.parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true);
  followTheme(emulator, host, signal);
  emulator.open(host);
  emulator.onData((keys) => FOCUS_REPORTS.includes(keys) || handlers.type(keys));
  // The oldest form of mouse reports is not text beyond column 95.
  emulator.onBinary((report) => /[\x80-\xff]/.test(report) || handlers.type(report));
  routeKeys(emulator, host, handlers, signal);
  scrollByTouch(emulator, host, signal);
  host.addEventListener("paste", (event) => paste(emulator, event), { capture: true, signal });
  signal.addEventListener("abort", () => emulator.dispose());
  return emulator;
}

function routeKeys(emulator: Terminal, host: HTMLElement, handlers: Handlers, signal: AbortSignal): void {
  const own: Record<string, () => void> = {
    [KEYS.leave]: handlers.leave,
    [KEYS.quote]: handlers.quote,
    [KEYS.copy]: () => emulator.hasSelection() && handlers.copy(emulator.getSelection()),
    [KEYS.selectAll]: () => emulator.selectAll(),
  };
  const ownAction = (press: KeyboardEvent) => Object.entries(own).find(([keys]) => matchesKeys(press, keys))?.[1];
  // No terminal uses macOS's Command key, so the window's shortcuts stay there.
  const isAppShortcut = (press: KeyboardEvent) => press.metaKey || PANES.some(({ keys }) => matchesKeys(press, keys));
  emulator.attachCustomKeyEventHandler(
    (press) => !ownAction(press) && !matchesKeys(press, "mod+shift+v") && (press.metaKey || !isAppShortcut(press)),
  );
  const keep = (press: KeyboardEvent) => {
    const action = ownAction(press);
    if (action || !isAppShortcut(press)) press.stopPropagation();
    if (action) press.preventDefault();
    action?.();
  };
  host.addEventListener("keydown", keep, { signal });
}

/** xterm.js scrolls only by wheel. A screen that is taller than its element first scrolls to its own top. */
function scrollByTouch(emulator: Terminal, host: HTMLElement, signal: AbortSignal): void {
  let from = 0;
  const follow = ({ type, touches }: TouchEvent) => {
    const at = touches[0]?.clientY ?? from;
    if (type === "touchstart" || host.scrollTop > 0) from = at;
    const rowHeight = (emulator.element?.offsetHeight ?? 0) / emulator.rows;
    const rows = Math.trunc((from - at) / rowHeight) || 0;
    emulator.scrollLines(rows);
    from -= rows * rowHeight;
  };
  for (const type of ["touchstart", "touchmove"] as const)
    host.addEventListener(type, follow, { passive: true, signal });
}

/** A control character in pasted text could end the brackets around it, and have the rest run. */
function paste(emulator: Terminal, event: ClipboardEvent): void {
  event.preventDefault();
  event.stopPropagation();
  const text = event.clipboardData?.getData("text/plain").replace(/(?![\t\n\r])\p{Cc}/gu, "");
  if (text) emulator.paste(text);
}
