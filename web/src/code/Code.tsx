// A block of highlighted code.

import { memo, type ReactNode } from "react";
import { type Highlighter, type Span, useHighlighter } from "./highlight.ts";
import "./code.css";

const LINES_IN_PIECE = 30;

interface CodeProps {
  code: string;
  /** A language's name or a file's path. */
  language: string;
  /** While it grows, it is highlighted in pieces, so that only the last is worked on again. */
  growing?: boolean;
  wrap?: boolean;
}

export const Code = memo(function Code({ code, language, growing, wrap }: CodeProps): ReactNode {
  const highlight = useHighlighter(language);
  const pieces = growing || code.length > 20_000 ? inPieces(code) : [code];
  return (
    <pre className="code" data-wrap={wrap} tabIndex={wrap ? undefined : 0}>
      {pieces.map((piece, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: pieces are only ever added at the end
        <Piece key={index} code={piece} highlight={highlight} />
      ))}
    </pre>
  );
});

const Piece = memo(function Piece({ code, highlight }: { code: string; highlight: Highlighter }): ReactNode {
  return <code>{drawSpans(highlight(code).flatMap((line) => [...line, { text: "\n" }]))}</code>;
});

export function drawSpans(spans: Span[]): ReactNode {
  return spans.map(({ text, className }, index) =>
    className ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: a span is known only by its place
      <span key={index} className={className}>
        {text}
      </span>
    ) : (
      text
    ),
  );
}

function inPieces(code: string): string[] {
  const lines = code.split("\n");
  return Array.from({ length: Math.ceil(lines.length / LINES_IN_PIECE) }, (_, piece) =>
    lines.slice(piece * LINES_IN_PIECE, (piece + 1) * LINES_IN_PIECE).join("\n"),
  );
}
