// Parses Markdown that grows at its end. Blocks that more text cannot change are kept, with their identity, so the
// cost of each step does not rise with the length of the reply.

import { Lexer, type MarkedToken } from "marked";

export interface Parsed {
  source: string;
  blocks: MarkedToken[];
  /** How many blocks are final, and where in the source the rest begin. */
  settled: number;
  offset: number;
}

export const UNPARSED: Parsed = { source: "", blocks: [], settled: 0, offset: 0 };

/** The last block is still being written, and it may yet join the one before, as a list's next item does. */
const OPEN_BLOCKS = 2;

export function parseMore(before: Parsed, text: string): Parsed {
  const source = text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
  if (source === before.source) return before;
  let { settled, offset } = source.startsWith(before.source) ? before : UNPARSED;
  const fresh = lex(source.slice(offset));
  const blocks = [...before.blocks.slice(0, settled), ...fresh];
  const firstOpen = fresh.filter(({ type }) => type !== "space").at(-OPEN_BLOCKS);
  for (const block of firstOpen ? fresh : []) {
    if (block === firstOpen || !source.startsWith(block.raw, offset)) break;
    settled += 1;
    offset += block.raw.length;
  }
  return { source, blocks, settled, offset };
}

/** Parses a finished text. Only a link defined far from its use needs it read again as a whole. */
export function parseWhole(before: Parsed, text: string): Parsed {
  const parsed = parseMore(before, text);
  const linked = before.settled > 0 && parsed.blocks.some(({ type }) => type === "def");
  return linked ? { ...UNPARSED, source: parsed.source, blocks: lex(parsed.source) } : parsed;
}

function lex(source: string): MarkedToken[] {
  return new Lexer({ gfm: true }).lex(source) as MarkedToken[];
}
