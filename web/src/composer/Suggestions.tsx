// What `@` and `/` offer.

import { BookOpen, File, type LucideIcon } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { availableActions } from "../state/actions.ts";
import { useCall } from "../state/connection.ts";
import { baseName } from "../text/paths.ts";
import { type Completion, mention } from "./editing.ts";

export interface Suggestion {
  label: string;
  detail: string;
  icon?: LucideIcon;
  /** Words to write, or a command to run. */
  value: string | (() => void);
}

interface Offer {
  suggestions: Suggestion[];
  /** Why there are none. */
  note?: string;
}

export function useSuggestions(completion: Completion | null, cwd: string | null): Offer {
  const files = completion?.kind === "file" && cwd !== null;
  const { data, error } = useCall("files.find", files ? { cwd, query: completion.query, limit: 8 } : null);
  const skills = useCall("agent.catalog", completion?.kind === "command" && cwd !== null ? { cwd } : null).data?.skills;
  // The last answer stays while the next is on its way, so the list does not blink with each letter.
  const latest = useRef(data);
  latest.current = files && !error ? (data ?? latest.current) : undefined;

  if (completion?.kind === "command") {
    const offered: Suggestion[] = [
      ...availableActions().flatMap(({ command, title, icon, run }) =>
        command ? { label: `/${command}`, detail: title, icon, value: run } : [],
      ),
      ...(skills ?? []).map(({ name, description }) => ({
        label: `/${name}`,
        detail: description,
        icon: BookOpen,
        value: `Use the ${name} skill.`,
      })),
    ];
    const suggestions = offered.filter(({ label }) =>
      label.toLowerCase().startsWith(`/${completion.query.toLowerCase()}`),
    );
    return { suggestions: suggestions.sort((a, b) => a.label.localeCompare(b.label)) };
  }
  const suggestions = (latest.current?.paths ?? []).map((path) => {
    const label = baseName(path);
    return { label, detail: path.slice(0, path.lastIndexOf(label)), icon: File, value: mention(path) };
  });
  return { suggestions, note: error?.message ?? (data?.paths.length === 0 ? "No file matches." : undefined) };
}

interface SuggestionsProps extends Offer {
  id: string;
  active: number;
  onChoose: (suggestion: Suggestion) => void;
}

export function Suggestions({ id, suggestions, note, active, onChoose }: SuggestionsProps): ReactNode {
  useEffect(() => document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" }), [id, active]);
  if (suggestions.length === 0) return note && <p className="suggestions suggestions-note">{note}</p>;
  return (
    <div id={id} className="suggestions" role="listbox" aria-label="Suggestions" tabIndex={0}>
      {suggestions.map((suggestion, index) => (
        <div
          key={suggestion.detail + suggestion.label}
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
          <span>{suggestion.label}</span>
          <span className="truncate faint">{suggestion.detail}</span>
        </div>
      ))}
    </div>
  );
}
