import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { useDisclosure } from "./disclosure.ts";
import "./folds.css";

interface FoldProps {
  id: string;
  icon: ReactNode;
  summary: ReactNode;
  /** Shown after the summary, and never cut off. */
  outcome?: ReactNode;
  open?: boolean;
  /** Without any, the line does not unfold. */
  children?: ReactNode;
}

/** One quiet line that unfolds to its details. */
export function Fold({ id, icon, summary, outcome, open: byDefault, children }: FoldProps): ReactNode {
  const [open, toggle] = useDisclosure(id, byDefault);
  const line = (
    <>
      {icon}
      <span className="truncate">{summary}</span>
      {outcome && <span className="fold-outcome">{outcome}</span>}
    </>
  );
  if (!children) return <div className="fold-line">{line}</div>;
  return (
    <>
      <button type="button" className="fold-line" aria-expanded={open} onClick={toggle}>
        {line}
        <ChevronRight className="fold-chevron" />
      </button>
      {open && <div className="fold-body">{children}</div>}
    </>
  );
}
