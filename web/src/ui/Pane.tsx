// What the side panes share: the classes of their frame, and the state before their content has come.

import type { ReactNode } from "react";
import { Failure, Spinner } from "./states.tsx";
import "./pane.css";

/** Stands in for an answer that has not come, or that failed. `what` is such as "The jobs". */
export function Awaited({ what, error, reload }: { what: string; error?: unknown; reload: () => void }): ReactNode {
  if (error !== undefined) {
    return (
      <div className="pane-inset">
        <Failure title={`${what} could not be read`} error={error} onRetry={reload} />
      </div>
    );
  }
  return (
    <div className="pane-loading" role="status" aria-label={`${what}: loading`}>
      <Spinner />
    </div>
  );
}
