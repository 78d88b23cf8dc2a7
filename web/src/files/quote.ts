// Quotes lines of a file in a message.

import { fenced } from "../text/quoting.ts";

/** Past this many characters, lines are only named: the model can read them itself, and the composer stays quick. */
const LONGEST = 20_000;

/** Words some lines of a file for a message. */
export function quote(name: string, first: number, last: number, text: string, language = ""): string {
  const place = `${name}:${first === last ? first : `${first}-${last}`}`;
  if (text.length > LONGEST) return `${place} `;
  return `${place}\n${fenced(text, language)}\n`;
}
