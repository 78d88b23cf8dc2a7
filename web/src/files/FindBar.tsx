// Finds text in the open file, also in the rows that are not drawn.

import { ChevronDown, ChevronUp, Search, X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../ui/Button.tsx";
import { useFindField } from "../ui/useFindField.ts";
import { type Finding, MOST_MATCHES } from "./useFind.ts";

interface FindBarProps {
  find: Finding;
  /** Rises each time the person asks for the field. */
  focusRequests: number;
  onClose: () => void;
}

export function FindBar({ find, focusRequests, onClose }: FindBarProps): ReactNode {
  const { query, position, total, seek, step } = find;
  const { input, onKeyDown } = useFindField(focusRequests, step, onClose);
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
        onChange={({ target }) => seek(target.value)}
      />
      <span role="status">{query && tally}</span>
      <IconButton
        small
        data-repeats
        icon={ChevronUp}
        label="Previous match"
        keys="shift+enter"
        onClick={() => step(-1)}
      />
      <IconButton small data-repeats icon={ChevronDown} label="Next match" keys="enter" onClick={() => step(1)} />
      <IconButton small icon={X} label="Close find" keys="escape" onClick={onClose} />
    </search>
  );
}
