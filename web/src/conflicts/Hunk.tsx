// One conflict: its two sides between the lines around it, and the choices.

import type { ConflictHunk, ResolveConflict } from "@horon/sdk";
import type { ReactNode } from "react";
import { create } from "zustand";
import { drawSpans } from "../code/Code.tsx";
import { useHighlighter } from "../code/highlight.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { matchesKeys } from "../ui/keys.ts";
import type { Sides } from "./words.ts";

const USE_KEYS = "mod+enter";

type Choice = Pick<ResolveConflict, "choice" | "text">;

interface HunkProps {
  hunk: ConflictHunk;
  sides: Sides;
  title: string;
  path: string;
  /** The key of the repository's folder. */
  folder: string;
  /** It calls `done` once the choice has been made in the file. Without it, the conflict is only shown. */
  onChoose?: (choice: Choice, done: () => void) => void;
}

/** What is typed for each conflict. It outlasts the dialog, and a change elsewhere in the file. */
const useEdits = create<Record<string, string | undefined>>(() => ({}));

export function Hunk({ hunk, sides, title, path, folder, onChoose }: HunkProps): ReactNode {
  const key = JSON.stringify([folder, path, hunk.ours, hunk.theirs]);
  const edit = useEdits((edits) => edits[key]);
  const setEdit = (text?: string) => useEdits.setState({ [key]: text });
  const choose = (choice: Choice) => onChoose?.(choice, () => setEdit(undefined));
  const choice = (choice: Choice["choice"], label: string) => (
    <Button
      small
      data-acts={`${choice} ${hunk.line} ${key}`}
      disabled={edit !== undefined}
      onClick={() => choose({ choice })}
    >
      <span className="truncate">{label}</span>
    </Button>
  );
  return (
    <section className="conflict" aria-label={title}>
      <header>
        <h3>{title}</h3>
        <span className="faint">line {hunk.line}</span>
        {onChoose && choice("both", "Keep both")}
        {onChoose && hunk.editable && (
          <Button small disabled={edit !== undefined} onClick={() => setEdit(withoutReturns(hunk.ours + hunk.theirs))}>
            Edit
          </Button>
        )}
      </header>
      {hunk.before && <Lines text={hunk.before} path={path} />}
      <div className="conflict-sides">
        {(["ours", "theirs"] as const).map((side) => (
          <div key={side} data-side={side}>
            <div>
              <strong className="truncate" title={sides[side]}>
                {sides[side]}
              </strong>
              {onChoose && choice(side, `Keep ${sides[side]}`)}
            </div>
            {hunk[side] ? <Lines text={hunk[side]} path={path} /> : <p className="faint">No lines</p>}
          </div>
        ))}
      </div>
      {edit !== undefined && (
        <div className="conflict-edit">
          <textarea
            ref={focusIfAsked}
            className="input"
            rows={Math.min(edit.split("\n").length + 1, 16)}
            aria-label={`The lines for ${title.toLowerCase()}`}
            spellCheck={false}
            value={edit}
            onChange={({ target }) => setEdit(target.value)}
            onKeyDown={(event) => matchesKeys(event, USE_KEYS) && choose({ choice: "text", text: edit })}
          />
          <Button small onClick={() => setEdit(undefined)}>
            Discard the edit
          </Button>
          <Button small variant="primary" keys={USE_KEYS} onClick={() => choose({ choice: "text", text: edit })}>
            Use these lines
          </Button>
        </div>
      )}
      {hunk.after && <Lines text={hunk.after} path={path} />}
    </section>
  );
}

function Lines({ text, path }: { text: string; path: string }): ReactNode {
  const lines = useHighlighter(path)(revealHidden(withoutReturns(text).replace(/\n$/, "")));
  return (
    <pre>
      {lines.map((spans, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: lines have no other identity
        <div key={at}>{drawSpans(spans)}</div>
      ))}
    </pre>
  );
}

function withoutReturns(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** The field takes the focus from the button that opened it, and not from another conflict. */
function focusIfAsked(field: HTMLTextAreaElement | null): void {
  const holder = document.activeElement;
  if (holder === document.body || field?.closest(".conflict")?.contains(holder)) field?.focus();
}
