// Draws one row of a file. Its elements hold exactly the row's characters, so a selection maps back to the text.

import { memo, type ReactNode } from "react";
import type { Span } from "../code/highlight.ts";
import { HIDDEN, spelled } from "../text/hidden.ts";
import type { Row } from "./layout.ts";

/** A file may hold the joiners that emoji and some scripts need. */
const MARKED = new RegExp(String.raw`((?!(?<=\P{ASCII})[\u200c\u200d])${HIDDEN})`, "u");
const MOST_HANG = 20;

export interface Match {
  from: number;
  to: number;
}

interface LineViewProps {
  index: number;
  row: Row;
  numbered: boolean;
  spans: Span[] | undefined;
  marked: boolean;
  /** Those that touch the row. */
  matches?: Match[];
  current?: Match;
}

export const LineView = memo(function LineView(props: LineViewProps): ReactNode {
  const { index, row, numbered, spans = [{ text: row.text }], marked, matches = [], current } = props;
  const parts: ReactNode[] = [];
  let at = row.at;
  let next = 0;
  for (const { text, className } of spans) {
    const start = at;
    const end = start + text.length;
    while (at < end) {
      const match = matches[next];
      const inside = match !== undefined && match.from <= at;
      const stop = Math.min(end, match ? (inside ? match.to : match.from) : end);
      const part = withHidden(text.slice(at - start, stop - start));
      parts.push(
        inside ? (
          <mark key={at} data-current={match === current}>
            {part}
          </mark>
        ) : (
          <span key={at} className={className}>
            {part}
          </span>
        ),
      );
      if (inside && stop === match.to) next++;
      at = stop;
    }
  }
  // It is no custom property, as WebKit never frees the styles below an element that declares one.
  const hang = row.block ? hangOf(row.text) : 0;
  return (
    <div className="source-line" data-row={index} data-marked={marked}>
      <span className="source-number" data-number={numbered ? row.line : undefined} />
      <code style={{ paddingLeft: `${hang}ch`, textIndent: `-${hang}ch` }}>{parts}</code>
    </div>
  );
});

/** By how many characters the rest of a wrapped line is indented: a step more than its start. */
function hangOf(line: string): number {
  const indentation = /^[ \t]*/.exec(line)?.[0] ?? "";
  // Tab stops move with the indentation, so they are left a whole number of steps.
  return Math.min(indentation.replaceAll("\t", "    ").length + (line.includes("\t") ? 4 : 2), MOST_HANG);
}

function withHidden(text: string): ReactNode {
  if (!MARKED.test(text)) return text;
  return text.split(MARKED).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      // biome-ignore lint/suspicious/noArrayIndexKey: a character is known only by its place
      <span key={index} className="source-hidden" data-name={spelled(part)}>
        {part}
      </span>
    ),
  );
}
