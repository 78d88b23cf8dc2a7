// Finds text in the open file, also in the rows that are not drawn.

import { ChevronDown, ChevronUp, Search, X } from "lucide-react";
import type { ReactNode } from "react";
import { patternFor } from "../text/pattern.ts";
import { IconButton } from "../ui/Button.tsx";
import { useFindField } from "../ui/useFindField.ts";
import type { Match } from "./LineView.tsx";

const MOST_MATCHES = 10_000;

export function matchesIn(text: string, query: string): Match[] {
  const matches: Match[] = [];
  for (const { index, 0: found } of query ? text.matchAll(patternFor(query)) : []) {
    if (matches.push({ from: index, to: index + found.length }) === MOST_MATCHES) break;
  }
  return matches;
}

interface FindBarProps {
  query: string;
  position: number;
  total: number;
  /** Rises each time the person asks for the field. */
  focusRequests: number;
  onQuery: (query: string) => void;
  onStep: (by: number) => void;
  onClose: () => void;
}

export function FindBar({ query, position, total, focusRequests, onQuery, onStep, onClose }: FindBarProps): ReactNode {
  const { input, onKeyDown } = useFindField(focusRequests, onStep, onClose);
  const tally = total > 0 ? `${position + 1} of ${total}${total === MOST_MATCHES ? "+" : ""}` : "No match";
  return (
    <search className="pane-bar files-field" aria-label="This file" onKeyDown={onKeyDown}>
      <Search className="faint" />
      <input
        ref={input}
        aria-label="Find in this file"
        placeholder="Find in this file"
        spellCheck={false}
        maxLength={1000}
        value={query}
        onChange={({ target }) => onQuery(target.value)}
      />
      <span role="status">{query && tally}</span>
      <IconButton
        small
        data-repeats
        icon={ChevronUp}
        label="Previous match"
        keys="shift+enter"
        onClick={() => onStep(-1)}
      />
      <IconButton small data-repeats icon={ChevronDown} label="Next match" keys="enter" onClick={() => onStep(1)} />
      <IconButton small icon={X} label="Close find" keys="escape" onClick={onClose} />
    </search>
  );
}
