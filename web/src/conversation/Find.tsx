// Finds text in the whole of a session, also in the pages that are not in memory.

import type { HistoryPage } from "@horon/sdk";
import { ChevronDown, ChevronUp, X } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { refocusing } from "../composer/drafts.ts";
import { useConnection } from "../state/connection.ts";
import { useView } from "../state/view.ts";
import { patternFor } from "../text/pattern.ts";
import { IconButton } from "../ui/Button.tsx";
import { reportFailure } from "../ui/notices.ts";
import { useFindField } from "../ui/useFindField.ts";
import { disclose } from "./disclosure.ts";
import { useLive } from "./live.ts";
import { foldsHiding, mentions } from "./matches.ts";
import { pageHolding } from "./pages.ts";
import { indexOfSeq } from "./rows.ts";
import "./find.css";

interface FindProps {
  session: string;
  /** Rises each time the person asks for the field. */
  focusRequests: number;
  onClose: () => void;
}

const TYPING_PAUSE_MS = 150;

export function Find({ session, focusRequests, onClose }: FindProps): ReactNode {
  const [query, setQuery] = useState("");
  const [chosen, setChosen] = useState<number>();
  const { hits, complete } = useHits(session, query);
  const position = Math.max(0, hits.indexOf(chosen ?? -1));
  const hit = hits[position];
  // The match in view stays the chosen one when later ones are found.
  if (hit !== undefined && hit !== chosen) setChosen(hit);
  useMarks(query);
  useUnfolding(hit, query);

  useEffect(() => {
    if (hit !== undefined) useView.setState({ target: hit });
  }, [hit]);

  const step = (by: number) => setChosen(hits.at((position + by) % hits.length));
  const close = refocusing(onClose);
  const { input, onKeyDown } = useFindField(focusRequests, step, close);
  const tally = hits.length > 0 ? `${position + 1} of ${hits.length}${complete ? "" : "+"}` : complete && "No match";
  return (
    <search className="find" onKeyDown={onKeyDown}>
      <input
        ref={input}
        aria-label="Find in this session"
        placeholder="Find in this session"
        spellCheck={false}
        value={query}
        onChange={({ target }) => {
          setQuery(target.value);
          setChosen(undefined);
        }}
      />
      <span role="status">{query && tally}</span>
      <IconButton small icon={ChevronUp} data-repeats label="Earlier match" keys="enter" onClick={() => step(1)} />
      <IconButton
        small
        icon={ChevronDown}
        data-repeats
        label="Later match"
        keys="shift+enter"
        onClick={() => step(-1)}
      />
      <IconButton small icon={X} label="Close find" keys="escape" onClick={close} />
    </search>
  );
}

/** The `seq` of each event that holds the text, the latest first. It looks again as a turn begins or ends. */
function useHits(session: string, query: string): { hits: number[]; complete: boolean } {
  const { call } = useConnection();
  const [found, setFound] = useState({ query, hits: [] as number[], complete: true });
  const running = useLive(({ status }) => status.phase !== null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a turn adds what may match
  useEffect(() => {
    if (!query) return;
    let wanted = true;
    const pattern = patternFor(query);
    const scan = async () => {
      let hits: number[] = [];
      let before: number | null = null;
      do {
        const page: HistoryPage = await call("session.history", { session, before, limit: 1000 });
        const matching = page.events.filter((event) => mentions(event, pattern));
        hits = [...hits, ...matching.map(({ seq }) => seq ?? 0).reverse()];
        before = page.before;
        const next = { query, hits, complete: before === null };
        if (wanted) setFound((last) => (last.query === query && last.complete && !next.complete ? last : next));
      } while (wanted && before !== null);
    };
    const timer = setTimeout(() => scan().catch(reportFailure), TYPING_PAUSE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [call, session, query, running]);
  return found.query === query ? found : { hits: [], complete: false };
}

/** Opens what hides the match, once its page is in memory. The calls of one reply share its `seq`. */
function useUnfolding(hit: number | undefined, query: string): void {
  const rows = useLive(({ pages }) => (hit === undefined ? undefined : pageHolding(pages, hit)?.rows));
  const unfold = useEffectEvent((hit: number) => {
    const nearest = rows?.[indexOfSeq(rows, hit)];
    const found = rows?.filter((row) => row.seq === hit || row === nearest) ?? [];
    disclose(found.flatMap((row) => foldsHiding(row, patternFor(query))));
  });
  const loaded = rows !== undefined;
  useEffect(() => {
    if (loaded && hit !== undefined) unfold(hit);
  }, [loaded, hit]);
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
