// Draws a part of a request's text.

import { type ReactNode, useMemo, useState } from "react";
import { formatBytes } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { type Span, sizeOf } from "./json.ts";
import { matchesIn, placeholdersIn, runsOf } from "./marks.ts";

interface PassageProps {
  text: string;
  query: string;
  /** Whether the text is a body as it was sent, with its escapes. */
  raw?: boolean;
  fresh?: Span;
  /** How many characters to show at first. */
  length: number;
}

/** How much is shown before the first match, or before what was new. */
const LEAD = 240;
const STEP = 50_000;

/** A Windows line end hides nothing. */
const legible = (text: string) => revealHidden(text.replaceAll("\r\n", "\n"));

/** A text with its marks. Of a long one it shows a stretch, which starts near what matters and grows on request. */
export function Passage({ text, query, raw, fresh, length }: PassageProps): ReactNode {
  const secret = useMemo(() => placeholdersIn(text), [text]);
  const match = useMemo(() => matchesIn(text, query, raw), [text, query, raw]);
  const [grown, setGrown] = useState<{ query: string; shown: Span }>();
  const focus = match[0]?.[0] ?? fresh?.[0] ?? 0;
  const start = focus > 2 * LEAD ? focus - LEAD : 0;
  const [from, to] = grown?.query === query ? grown.shown : [start, Math.min(start + length, text.length)];
  const more = (shown: Span, hidden: string, where: string) => (
    <button type="button" className="passage-more" onClick={() => setGrown({ query, shown })}>
      {hidden.length > STEP ? "Show more of" : "Show"} the {formatBytes(sizeOf(hidden))} {where}
    </button>
  );
  return (
    <div className="passage">
      {from > 0 && more([Math.max(from - STEP, 0), to], text.slice(0, from), "before")}
      <pre>
        {runsOf(text, [from, to], { fresh: fresh ? [fresh] : [], secret, match }).map(({ start, text, marks }) =>
          marks ? (
            <mark
              key={start}
              data-marks={marks}
              title={marks.includes("secret") ? "Sent in place of a secret" : undefined}
            >
              {legible(text)}
            </mark>
          ) : (
            legible(text)
          ),
        )}
      </pre>
      {to < text.length && more([from, Math.min(to + STEP, text.length)], text.slice(to), "after")}
    </div>
  );
}
