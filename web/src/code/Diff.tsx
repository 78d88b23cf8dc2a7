// One file's diff, as tool cards, approvals and the Changes pane all show it.

import type { FileDiff } from "@horon/sdk";
import { Plus } from "lucide-react";
import { type CSSProperties, Fragment, memo, type ReactNode, useMemo, useState } from "react";
import { count } from "../text/format.ts";
import { drawSpans } from "./Code.tsx";
import { useHighlighter } from "./highlight.ts";
import { type DiffLine, type Hunk, paint, parsePatch } from "./patch.ts";

interface DiffProps {
  diff: FileDiff;
  /** Gives each line a button that asks for a comment on it. */
  onComment?: (line: DiffLine) => void;
  /** What to show under a line, such as its comments. */
  below?: (line: DiffLine) => ReactNode;
  /** What to show above each hunk, in place of the gap. A hunk is not whole while Show more hides its end. */
  above?: (hunk: Hunk, isWhole: boolean) => ReactNode;
}

const LINES_AT_ONCE = 400;
const UNENDED: CSSProperties = { marginLeft: 8, textIndent: 0, fontFamily: "var(--font-text)", userSelect: "none" };
const SIGNS = { context: " ", added: "+", removed: "−" };

export const Diff = memo(function Diff({ diff, onComment, below, above }: DiffProps): ReactNode {
  const highlight = useHighlighter(diff.path);
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const hunks = useMemo(() => parsePatch(diff.patch ?? ""), [diff.patch]);
  const shown = useMemo(() => {
    let room = limit;
    return hunks.flatMap((hunk) => {
      const lines = hunk.lines.slice(0, room);
      room -= lines.length;
      return lines.length > 0 ? [{ hunk, lines, spans: paint(lines, highlight) }] : [];
    });
  }, [hunks, limit, highlight]);

  if (diff.patch === null) return <p className="diff-note">A binary file, or a change too large to show.</p>;
  if (hunks.length === 0) return <p className="diff-note">No lines changed.</p>;
  const hidden = hunks.reduce((sum, { lines }) => sum + lines.length, 0) - limit;
  return (
    <div className="diff mono">
      {shown.map(({ hunk, lines, spans }, position) => (
        <Fragment key={`${lines[0]?.before}:${lines[0]?.after}`}>
          {above?.(hunk, lines.length === hunk.lines.length) ??
            (position > 0 && <div className="diff-gap truncate">{hunk.heading}</div>)}
          {lines.map((line, index) => (
            <Fragment key={`${line.before}:${line.after}`}>
              <div className="diff-line" data-kind={line.kind}>
                <Gutter line={line} onComment={onComment} />
                <span className="diff-sign">{SIGNS[line.kind]}</span>
                <span className="diff-text" style={hanging(line.text)}>
                  {drawSpans(spans[index] ?? [])}
                  {line.unended && line.kind !== "context" && (
                    <span className="badge" style={UNENDED}>
                      No newline at the end
                    </span>
                  )}
                </span>
              </div>
              {below?.(line)}
            </Fragment>
          ))}
        </Fragment>
      ))}
      {hidden > 0 && (
        <button type="button" className="diff-more" onClick={() => setLimit(limit * 3)}>
          Show more ({count(hidden, "line")} left)
        </button>
      )}
    </div>
  );
});

/** A line that wraps goes on a little deeper than it began. Not with tabs, whose stops would move. */
function hanging(text: string): CSSProperties | undefined {
  const depth = Math.min(text.search(/[^ ]|$/), 12) + 2;
  return text.includes("\t") ? undefined : { paddingLeft: `${depth}ch`, textIndent: `-${depth}ch` };
}

function Gutter({ line, onComment }: Pick<DiffProps, "onComment"> & { line: DiffLine }): ReactNode {
  const number = line.after ?? line.before;
  if (!onComment) return <span className="diff-number">{number}</span>;
  return (
    <button
      type="button"
      className="diff-number"
      aria-label={`Comment on ${line.kind === "removed" ? "removed " : ""}line ${number}`}
      tabIndex={line.kind === "context" ? -1 : 0}
      onClick={() => onComment(line)}
    >
      <Plus />
      {number}
    </button>
  );
}

export function DiffStat({ added, removed }: Pick<FileDiff, "added" | "removed">): ReactNode {
  return (
    <span className="diff-stat">
      {added > 0 && <span className="diff-stat-added">+{added}</span>}
      {removed > 0 && <span className="diff-stat-removed">−{removed}</span>}
    </span>
  );
}
