// The list that `@` and `/` open above the composer.

import { type ReactNode, useEffect } from "react";
import { revealHidden } from "../text/hidden.ts";
import type { Offer, Suggestion } from "./offers.ts";

interface SuggestionsProps extends Offer {
  id: string;
  active: number;
  onChoose: (suggestion: Suggestion) => void;
}

/** A line has room for fewer than these. */
const SHOWN_CHARACTERS = 200;

export function Suggestions({ id, suggestions, note, active, onChoose }: SuggestionsProps): ReactNode {
  useEffect(() => document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" }), [id, active]);
  if (suggestions.length === 0 && !note) return null;
  return (
    <div className="suggestions">
      {suggestions.length > 0 && (
        <div id={id} role="listbox" aria-label="Suggestions" tabIndex={0}>
          {suggestions.map((suggestion, index) => (
            <div
              // biome-ignore lint/suspicious/noArrayIndexKey: two can read the same, and a line keeps no state
              key={index}
              id={`${id}-${index}`}
              className="menu-item"
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              onMouseDown={(event) => {
                event.preventDefault();
                onChoose(suggestion);
              }}
            >
              {suggestion.icon && <suggestion.icon />}
              <span className="truncate">
                {revealHidden(suggestion.label)}
                {suggestion.hint && <code> {suggestion.hint.slice(0, SHOWN_CHARACTERS)}</code>}
              </span>
              <span className="truncate faint spacer">{suggestion.detail.slice(0, SHOWN_CHARACTERS)}</span>
            </div>
          ))}
        </div>
      )}
      {note && <p className="suggestions-note">{note}</p>}
    </div>
  );
}
