// What an import would do or has done, by outcome and by kind.

import type { ImportItem } from "@horon/sdk";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useHome } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { withTilde } from "../text/paths.ts";
import { withCode } from "../ui/states.tsx";
import "../ui/pane.css";

const KINDS = new Map<string, string>([
  ["instructions", "instruction file"],
  ["rule", "rule"],
  ["mcp_server", "MCP server"],
  ["hook", "hook"],
  ["command", "command"],
  ["skill", "skill"],
  ["agent_type", "agent type"],
  ["session", "session"],
  ["setting", "setting"],
]);
/** These run programs or let them run, so the preview shows them without a click. */
const POWERFUL: string[] = ["mcp_server", "hook"];

export function Report({ items, done }: { items: ImportItem[]; done: boolean }): ReactNode {
  const having = (wanted: ImportItem["status"]) => items.filter(({ status }) => status === wanted);
  return (
    <>
      {done && <Outcome title="Could not be carried over" items={having("left_out")} opens={() => true} />}
      <Outcome title="Will be copied" items={having("new")} opens={(kind) => POWERFUL.includes(kind)} />
      <Outcome title="Copied" items={having("copied")} />
      <Outcome title="Already here, or read where it lies" items={having("present")} />
      {!done && <Outcome title="Cannot be carried over" items={having("left_out")} />}
    </>
  );
}

interface OutcomeProps {
  title: string;
  items: ImportItem[];
  /** Whether a kind starts unfolded. */
  opens?: (kind: string) => boolean;
}

function Outcome({ title, items, opens }: OutcomeProps): ReactNode {
  const kinds = [...new Set([...KINDS.keys(), ...items.map(({ kind }) => kind)])];
  if (items.length === 0) return null;
  return (
    <section className="import-outcome" aria-label={title}>
      <h4>{title}</h4>
      <div>
        {kinds.map((kind) => {
          const ofKind = items.filter((item) => item.kind === kind);
          return ofKind.length > 0 && <Kind key={kind} kind={kind} items={ofKind} unfolded={opens?.(kind) ?? false} />;
        })}
      </div>
    </section>
  );
}

function Kind({ kind, items, unfolded }: { kind: string; items: ImportItem[]; unfolded: boolean }): ReactNode {
  const home = useHome();
  const [open, setOpen] = useState(unfolded);
  const names = items.slice(0, 10).map(({ name }) => revealHidden(withTilde(name, home)));
  return (
    <div className="import-kind">
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight className="chevron" />
        <strong>{count(items.length, KINDS.get(kind) ?? "other item")}</strong>
        {!open && <span className="truncate faint">{names.join(", ")}</span>}
      </button>
      {open && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
        <ul tabIndex={0}>
          {items.map(({ name, detail, from }, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: two can read the same, and none moves
            <li key={index} title={`From ${withTilde(from, home)}`}>
              {revealHidden(withTilde(name, home))}
              {detail && <small>{withCode(revealHidden(home ? detail.replaceAll(` ${home}/`, " ~/") : detail))}</small>}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
