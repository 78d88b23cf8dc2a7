import { FileSearch } from "lucide-react";
import type { ReactNode } from "react";
import { Spinner } from "../../ui/states.tsx";
import { Fold } from "../Fold.tsx";
import { type Call, isOpen } from "../rows.ts";
import { summarizeReads } from "./describe.ts";
import { ToolCard } from "./ToolCard.tsx";

/** A run of reads and searches, folded into one line. */
export function Reads({ id, calls }: { id: string; calls: Call[] }): ReactNode {
  const cards = calls.map((call) => <ToolCard key={call.id} call={call} />);
  if (calls.length === 1) return cards;
  const failed = calls.filter((call) => !isOpen(call) && call.state !== "ok").length;
  return (
    <Fold
      id={id}
      icon={calls.some(({ state }) => state === "running") ? <Spinner /> : <FileSearch />}
      summary={summarizeReads(calls)}
      outcome={failed > 0 && <span className="bad">{failed} failed</span>}
      open={calls.some(wantsSeeing)}
    >
      <div className="nested">{cards}</div>
    </Fold>
  );
}

function wantsSeeing({ state, view, hooks = [] }: Call): boolean {
  return state === "asking" || view?.type === "image" || hooks.some(({ outcome }) => outcome !== "passed");
}
