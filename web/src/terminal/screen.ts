// Shows one of the daemon's terminals in an element. The daemon has the screen, so this may come and go at any time.

import type { Client, TerminalOutput, TerminalSize } from "@horon/sdk";
import { FitAddon } from "@xterm/addon-fit";
import type { Terminal } from "@xterm/xterm";
import { type Handlers, openEmulator, SCROLLBACK_ROWS } from "./emulator.ts";
import { offerLinks } from "./links.ts";
import { type Address, follow, keyboardOf, resizerOf } from "./remote.ts";
import { colorsOf } from "./theme.ts";

/** A drag of the pane's edge resizes the terminal only when it pauses. */
const SETTLE_MS = 80;
const RESET = "\x1bc";

export interface ScreenEvents extends Omit<Handlers, "type"> {
  /** Says whether these keys are to be sent. It may tell the person why not. */
  typing(keys: string): boolean;
  open(url: URL): void;
  /** `isCut` says whether earlier output has been dropped. */
  drawn(isCut: boolean): void;
  /** A call has failed, and the screen goes on. */
  refused(error: unknown): void;
  /** The screen no longer follows its terminal. */
  lost(error: unknown): void;
}

export interface ScreenOptions {
  client: Client;
  address: Address;
  /** Whether the terminal takes the element's size. */
  fits: boolean;
  events: ScreenEvents;
  signal: AbortSignal;
}

export function sizeWithinLimits(rows: number, columns: number): TerminalSize {
  const limit = (count: number) => Math.min(Math.max(Math.floor(count), 2), 500);
  return { rows: limit(rows), columns: limit(columns) };
}

export function showScreen(host: HTMLElement, { client, address, fits, events, signal }: ScreenOptions): Terminal {
  const send = keyboardOf(client, address, () => colorsOf(emulator.options.theme), events.refused);
  const emulator: Terminal = openEmulator(
    host,
    { ...events, type: (keys) => events.typing(keys) && send(keys) },
    signal,
  );
  offerLinks(emulator, events.open);
  let live = true;
  let hasDropped = false;
  let size: TerminalSize | undefined;

  const fit = new FitAddon();
  emulator.loadAddon(fit);
  const wanted = () => {
    const room = fits && live && !signal.aborted && fit.proposeDimensions();
    const next = room && room.rows > 0 ? sizeWithinLimits(room.rows, room.cols) : undefined;
    return next?.rows === size?.rows && next?.columns === size?.columns ? undefined : next;
  };
  const resize = resizerOf(client, address, wanted, (error) => live && events.refused(error));
  let settling: ReturnType<typeof setTimeout> | undefined;
  const observer = new ResizeObserver(() => {
    clearTimeout(settling);
    settling = setTimeout(resize, size ? SETTLE_MS : 0);
  });
  observer.observe(host);
  signal.addEventListener("abort", () => observer.disconnect());
  // Of several windows, the one in use decides the size.
  host.addEventListener("focusin", resize, { signal });

  const show = async (output: TerminalOutput) => {
    if (output.redraw) {
      ({ size } = output.redraw);
      hasDropped = output.redraw.dropped_lines > 0;
    }
    await draw(emulator, output);
    if (signal.aborted) return;
    if (!fits) revealCursor(emulator, host);
    const { baseY } = emulator.buffer.normal;
    events.drawn(baseY >= SCROLLBACK_ROWS || (hasDropped && baseY > 0));
  };
  follow(client, address, show, signal)
    .catch(events.lost)
    .finally(() => {
      live = false;
    });
  return emulator;
}

/** A redraw keeps the person as far from the end as they had scrolled. */
async function draw(emulator: Terminal, { text, redraw }: TerminalOutput): Promise<void> {
  const { viewportY, baseY } = emulator.buffer.active;
  if (redraw) emulator.resize(redraw.size.columns, redraw.size.rows);
  await new Promise<void>((written) => emulator.write(redraw ? RESET + text : text, written));
  if (redraw && viewportY < baseY) emulator.scrollLines(viewportY - baseY);
}

/** For a screen that is taller than its element. */
function revealCursor({ element, rows, buffer }: Terminal, host: HTMLElement): void {
  const rowHeight = (element?.offsetHeight ?? 0) / rows;
  const top = buffer.active.cursorY * rowHeight;
  host.scrollTop = Math.min(Math.max(host.scrollTop, top + 2 * rowHeight - host.clientHeight), top);
}
