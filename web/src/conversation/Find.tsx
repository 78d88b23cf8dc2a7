// Finds text in the whole of a session, also in the pages that are not in memory.

import type { Event, HistoryPage } from "@horon/sdk";
import { ChevronDown, ChevronUp, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { refocusing } from "../composer/drafts.ts";
import { useConnection } from "../state/connection.ts";
import { useView } from "../state/view.ts";
import { IconButton } from "../ui/Button.tsx";
import { isComposing } from "../ui/keys.ts";
import { reportFailure } from "../ui/notices.ts";

interface FindProps {
  session: string;
  /** Rises each time the person asks for the field. */
  focusRequests: number;
  onClose: () => void;
}

const TYPING_PAUSE_MS = 150;

export function Find({ session, focusRequests, onClose }: FindProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [query, setQuery] = useState("");
  const [position, setPosition] = useState(0);
  const { hits, complete } = useHits(session, query);
  const hit = hits[position];
  useMarks(query);

  useEffect(() => {
    if (focusRequests === 0) return;
    input.current?.focus();
    input.current?.select();
  }, [focusRequests]);
  useEffect(() => {
    if (hit !== undefined) useView.setState({ target: hit });
  }, [hit]);

  const step = (by: number) => hits.length > 0 && setPosition((position + by + hits.length) % hits.length);
  const close = refocusing(onClose);
  const press = (event: KeyboardEvent) => {
    if (isComposing(event.nativeEvent)) return;
    if (event.key === "Enter" && event.target === input.current) step(event.shiftKey ? -1 : 1);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  };
  const tally = hits.length > 0 ? `${position + 1} of ${hits.length}${complete ? "" : "+"}` : complete && "No match";
  return (
    <search className="find" onKeyDown={press}>
      <input
        ref={input}
        aria-label="Find in this session"
        placeholder="Find in this session"
        spellCheck={false}
        value={query}
        onChange={({ target }) => {
          setQuery(target.value);
          setPosition(0);
        }}
      />
      <span role="status">{query && tally}</span>
      <IconButton small icon={ChevronUp} label="Earlier match" keys="enter" onClick={() => step(1)} />
      <IconButton small icon={ChevronDown} label="Later match" keys="shift+enter" onClick={() => step(-1)} />
      <IconButton small icon={X} label="Close find" keys="escape" onClick={close} />
    </search>
  );
}

/** The `seq` of each event that holds the text, the latest first. */
function useHits(session: string, query: string): { hits: number[]; complete: boolean } {
  const { call } = useConnection();
  const [found, setFound] = useState({ query, hits: [] as number[], complete: true });
  useEffect(() => {
    if (!query) return;
    let wanted = true;
    const pattern = patternFor(query);
    const scan = async () => {
      let hits: number[] = [];
      let before: number | null = null;
      do {
        const page: HistoryPage = await call("session.history", { session, before, limit: 1000 });
        const matching = page.events.filter((event) => textOf(event).search(pattern) >= 0);
        hits = [...hits, ...matching.map(({ seq }) => seq ?? 0).reverse()];
        before = page.before;
        if (wanted) setFound({ query, hits, complete: before === null });
      } while (wanted && before !== null);
    };
    const timer = setTimeout(() => scan().catch(reportFailure), TYPING_PAUSE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [call, session, query]);
  return found.query === query ? found : { hits: [], complete: false };
}

function textOf(event: Event): string {
  if (event.type === "user_message" || event.type === "warning") return event.text;
  if (event.type === "assistant_message") {
    return [event.text, ...event.calls.flatMap((call) => valuesIn(call.arguments))].join("\n");
  }
  return event.type === "tool_finished" ? event.output : "";
}

function valuesIn(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(valuesIn) : [value];
}

/** Marks the text wherever it is on the page, without touching the elements. */
function useMarks(query: string): void {
  useEffect(() => {
    const root = document.querySelector(".stage");
    if (!query || !root || !CSS.highlights) return;
    const mark = () => {
      const marks = new Highlight();
      const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
      const pattern = patternFor(query);
      for (let node = texts.nextNode(); node; node = texts.nextNode()) {
        for (const { index, 0: match } of node.textContent?.matchAll(pattern) ?? []) {
          const range = new Range();
          range.setStart(node, index);
          range.setEnd(node, index + match.length);
          marks.add(range);
        }
      }
      CSS.highlights.set("found", marks);
    };
    mark();
    const observer = new MutationObserver(mark);
    observer.observe(root, { childList: true, characterData: true, subtree: true });
    return () => {
      observer.disconnect();
      CSS.highlights.delete("found");
    };
  }, [query]);
}

function patternFor(query: string): RegExp {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
}
