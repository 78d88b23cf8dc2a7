// A text file in the viewer: a windowed list of its rows, in which lines can be found, marked and sent to the composer.

import type { FileBody } from "@horon/sdk";
import { MessageSquarePlus } from "lucide-react";
import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  type RefObject,
  useEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { grammarFor } from "../code/grammars.ts";
import { type Span, useHighlighter } from "../code/highlight.ts";
import { useNative } from "../native/context.ts";
import { count, formatBytes } from "../text/format.ts";
import { Button, CopyButton } from "../ui/Button.tsx";
import { matchesKeys } from "../ui/keys.ts";
import { reportFailure } from "../ui/notices.ts";
import { FindBar } from "./FindBar.tsx";
import { LineView } from "./LineView.tsx";
import { type Block, type Layout, layOut, type Row, rowOfLine } from "./layout.ts";
import type { OpenFile } from "./open.ts";
import { quote } from "./quote.ts";
import { selectionIn } from "./selection.ts";
import { useFind } from "./useFind.ts";
import { type Marks, usePlace } from "./usePlace.ts";

interface SourceProps {
  file: OpenFile;
  /** The path as the session's model would write it. */
  name: string;
  bytes: number;
  body: Extract<FileBody, { type: "text" }>;
  /** Rises each time the person asks to find text. Zero hides the field. */
  finding: number;
  onCloseFind: () => void;
  /** A worker has no composer to send to. */
  onSend?: (text: string) => void;
  /** Hears of the first marked line. */
  onLine: (line: number | undefined) => void;
}

const ROW_PX = 20;
const MOST_BLOCKS_KEPT = 24;

export function Source({ file, name, bytes, body, finding, onCloseFind, onSend, onLine }: SourceProps): ReactNode {
  const { copyText } = useNative();
  const scroller = useRef<HTMLElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const layout = useMemo(() => layOut(body.text), [body.text]);
  const { rows, lines } = layout;
  const spansOf = useSpans(layout, file.path);
  const place = usePlace(file, layout, list);
  const { marks, mark, noteScroll, topRow } = place;
  const first = marks ? Math.min(marks.anchor, marks.head) : 0;
  const last = marks ? Math.max(marks.anchor, marks.head) : 0;
  const marked = useMemo(() => (first ? lines.slice(first - 1, last).join("\n") : ""), [lines, first, last]);
  useEffect(() => onLine(first || undefined), [onLine, first]);

  const held = useSelection(scroller, layout, mark);
  const find = useFind(layout, place, list, finding > 0);

  const send = () => onSend?.(quote(name, first, last, marked, grammarFor(name)));
  const moveTo = (line: number, extending: boolean) => {
    const head = Math.max(1, Math.min(line, lines.length));
    getSelection()?.removeAllRanges();
    mark({ anchor: extending && marks ? marks.anchor : head, head });
    return head;
  };
  const press = (event: KeyboardEvent) => {
    const from = marks?.head ?? (rows[topRow()]?.line ?? 1) - 1;
    const targets: Record<string, number> = { ArrowUp: from - 1, ArrowDown: from + 1, Home: 1, End: lines.length };
    const target = event.altKey ? undefined : targets[event.key];
    const selected = selectionIn(scroller.current, layout)?.text;
    if (target !== undefined) {
      list.current?.scrollToIndex(rowOfLine(layout, moveTo(target, event.shiftKey)), { align: "nearest" });
    } else if (matchesKeys(event, "mod+a")) {
      getSelection()?.removeAllRanges();
      mark({ anchor: 1, head: lines.length });
    } else if (matchesKeys(event, "mod+c") && !selected && marks) copyText(marked).catch(reportFailure);
    else if (matchesKeys(event, "enter")) marks && send();
    else return;
    event.preventDefault();
  };
  const pointAtNumber = (event: MouseEvent) => {
    const row = (event.target as Element).closest(".source-number")?.parentElement?.dataset.row;
    const line = rows[Number(row)]?.line;
    const begins = event.type === "mousedown";
    // A drag that began in the text is a selection of its own.
    const marking = begins ? event.button === 0 : event.buttons === 1 && !selectionIn(scroller.current, layout);
    if (line === undefined || !marking) return;
    event.preventDefault();
    scroller.current?.focus();
    moveTo(line, event.shiftKey || !begins);
  };

  const cut = body.truncated || layout.cut;
  const missing = file.line !== undefined && file.line > lines.length && !cut;
  return (
    <>
      {finding > 0 && (
        <FindBar
          find={find}
          focusRequests={finding}
          onClose={() => {
            onCloseFind();
            scroller.current?.focus();
          }}
        />
      )}
      {cut && (
        <p className="source-note">
          Only the start of this {formatBytes(bytes)} file is shown and searched. An editor can open the rest.
        </p>
      )}
      {body.masked > 0 && (
        <p className="source-note">{count(body.masked, "secret")} masked, as this is a paired device.</p>
      )}
      {missing && (
        <p className="source-note">
          There is no line {file.line}. The file has {count(lines.length, "line")}.
        </p>
      )}
      {/* biome-ignore lint/a11y/useKeyWithMouseEvents: the arrow keys mark lines too */}
      <section
        ref={scroller}
        className="source"
        aria-label={`The text of ${name}`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls and marks lines by keyboard
        tabIndex={0}
        style={{ "--digits": String(lines.length).length } as object}
        onKeyDown={press}
        onMouseDown={pointAtNumber}
        onMouseOver={pointAtNumber}
        onCopy={(event) => {
          const text = selectionIn(scroller.current, layout)?.text;
          if (!text) return;
          event.preventDefault();
          event.clipboardData.setData("text/plain", text);
        }}
      >
        <Virtualizer
          ref={list}
          scrollRef={scroller}
          data={rows}
          itemSize={ROW_PX}
          keepMounted={held.filter((row) => row < rows.length)}
          onScroll={noteScroll}
        >
          {(row, index) => {
            const found = find.matchesOn(row);
            return (
              <LineView
                key={index}
                {...{ index, row, spans: spansOf(row), matches: found, current: found && find.current }}
                numbered={rows[index - 1]?.line !== row.line}
                marked={first <= row.line && row.line <= last}
              />
            );
          }}
        </Virtualizer>
      </section>
      <footer className="pane-foot source-foot">
        <span className="truncate spacer" role="status">
          {marks && <b>{first === last ? `Line ${first}` : `Lines ${first}–${last}`} · </b>}
          {count(lines.length, "line")}
          {cut && " shown"} · {formatBytes(bytes)}
          {body.encoding !== "UTF-8" && ` · ${body.encoding}`}
        </span>
        {marks && <CopyButton text={marked} label="Copy the marked lines" />}
        {marks && onSend && (
          <Button small icon={MessageSquarePlus} onClick={send}>
            Add to message
          </Button>
        )}
      </footer>
    </>
  );
}

/** Marks the selected lines, and gives the rows at their ends. Those must stay drawn, or scrolling ends the selection. */
function useSelection(scroller: RefObject<HTMLElement | null>, layout: Layout, mark: (marks: Marks) => void): number[] {
  const [held, setHeld] = useState<number[]>([]);
  useEffect(() => {
    const follow = () => {
      const selected = selectionIn(scroller.current, layout);
      if (selected) mark(selected.marks);
      if (selected || held.length > 0) setHeld(selected?.rows ?? []);
    };
    document.addEventListener("selectionchange", follow);
    return () => document.removeEventListener("selectionchange", follow);
  });
  return held;
}

/** Highlights a block when its first row is drawn, and keeps the latest few. */
function useSpans({ text }: Layout, path: string): (row: Row) => Span[] | undefined {
  const highlight = useHighlighter(path);
  return useMemo(() => {
    const kept = new Map<Block, Span[][]>();
    return ({ block, line }) => {
      if (!block) return undefined;
      const spans = kept.get(block) ?? highlight(text.slice(block.from, block.to));
      kept.set(block, spans);
      if (kept.size > MOST_BLOCKS_KEPT) kept.delete(kept.keys().next().value as Block);
      return spans[line - block.firstLine];
    };
  }, [text, highlight]);
}
