// What restore points cannot bring back, in the daemon's sentences.

import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { revealHidden } from "../text/hidden.ts";
import { withoutFolder } from "./points.ts";

interface NotCoveredProps {
  folder: string;
  sentences: string[];
}

export function NotCovered({ folder, sentences }: NotCoveredProps): ReactNode {
  return (
    <ul className="not-covered">
      {sentences.map((sentence) => (
        <li key={sentence}>{revealHidden(withoutFolder(folder, sentence))}</li>
      ))}
    </ul>
  );
}

/** The project's list, folded at the timeline's foot. */
export function NotCoveredInProject(props: NotCoveredProps): ReactNode {
  const [open, setOpen] = useState(false);
  if (props.sentences.length === 0) return null;
  return (
    <div className="pane-note timeline-foot">
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight className="chevron" />
        What restore points do not cover here
      </button>
      {open && <NotCovered {...props} />}
    </div>
  );
}
