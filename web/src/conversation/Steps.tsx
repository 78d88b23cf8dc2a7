// The steps of the model's plan, and how far it has come.

import type { PlanStep } from "@horon/sdk";
import { Circle, CircleCheck, CircleDot } from "lucide-react";
import type { ReactNode } from "react";

const MARKS = {
  pending: <Circle aria-label="To do" />,
  active: <CircleDot aria-label="Under way" />,
  done: <CircleCheck aria-label="Done" />,
};

export function Steps({ steps }: { steps: PlanStep[] }): ReactNode {
  return (
    <ol className="steps">
      {steps.map(({ text, status }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: steps have no ids, and two may read the same
        <li key={index} data-status={status}>
          {MARKS[status]}
          {text}
        </li>
      ))}
    </ol>
  );
}

export function progressOf(steps: PlanStep[]): string {
  return `${steps.filter(({ status }) => status === "done").length} of ${steps.length} done`;
}
