// The parts that the side panes have in common.

import { ToggleGroup } from "radix-ui";
import type { ReactNode } from "react";
import { Failure, Spinner } from "./states.tsx";
import "./pane.css";

interface SegmentsProps<Value extends string> {
  label: string;
  options: readonly { value: Value; label: string; amount?: number }[];
  value: Value;
  onChange: (value: Value) => void;
}

/** A choice among a few views, all in sight. */
export function Segments<Value extends string>({ label, options, value, onChange }: SegmentsProps<Value>): ReactNode {
  return (
    <ToggleGroup.Root
      type="single"
      className="pane-segments"
      aria-label={label}
      value={value}
      onValueChange={(next) => next && onChange(next as Value)}
    >
      {options.map((option) => (
        <ToggleGroup.Item key={option.value} value={option.value}>
          {option.label}
          {option.amount !== undefined && <span>{option.amount.toLocaleString("en")}</span>}
        </ToggleGroup.Item>
      ))}
    </ToggleGroup.Root>
  );
}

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
