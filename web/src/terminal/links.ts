// The http and https addresses in a terminal's text. A link is what it reads, so no output can disguise where one leads.

import type { IBufferCellPosition, ILink, Terminal } from "@xterm/xterm";
import { parseUrl } from "../text/urls.ts";

const ADDRESS = /\bhttps?:\/\/[^\s"'`<>\p{C}]*[^\s"'`<>\p{C}.,:;!?)\]}]/gu;
/** How many rows of a wrapped line are searched on either side of the pointer. */
const MOST_ROWS = 20;

export function offerLinks(emulator: Terminal, open: (url: URL) => void): void {
  emulator.registerLinkProvider({
    provideLinks(row, provide) {
      const { text, places } = lineAround(emulator, row - 1);
      const links: ILink[] = [];
      for (const { 0: address, index } of text.matchAll(ADDRESS)) {
        const start = places[index];
        const end = places[index + address.length - 1];
        // The end of a drag that has selected some of it is no click.
        const activate = ({ button }: MouseEvent) => button === 0 && !emulator.hasSelection() && open(new URL(address));
        if (start && end && parseUrl(address)?.hostname) links.push({ text: address, range: { start, end }, activate });
      }
      provide(links);
    },
  });
}

/** The port, if the address means the computer on which it was printed. */
export function loopbackPort({ hostname, port, protocol }: URL): number | null {
  if (!/^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(hostname)) return null;
  return Number(port) || (protocol === "https:" ? 443 : 80);
}

/** The whole of a line that may have wrapped, and the cell of each of its code units. */
function lineAround({ buffer, cols }: Terminal, row: number): { text: string; places: IBufferCellPosition[] } {
  const wraps = (y: number) => Math.abs(y - row) < MOST_ROWS && buffer.active.getLine(y)?.isWrapped;
  let first = row;
  while (wraps(first)) first--;
  let text = "";
  const places: IBufferCellPosition[] = [];
  for (let y = first; y <= row || wraps(y); y++) {
    for (let x = 0; x < cols; x++) {
      const cell = buffer.active.getLine(y)?.getCell(x);
      if (cell?.getWidth()) text += cell.getChars() || " ";
      while (places.length < text.length) places.push({ x: x + 1, y: y + 1 });
    }
  }
  return { text, places };
}
