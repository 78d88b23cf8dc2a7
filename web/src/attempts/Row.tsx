// The parts that the comparison's rows are made of.

import type { Attempt } from "@horon/sdk";
import { Check, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { Spinner } from "../ui/states.tsx";
import type { Verdict } from "./words.ts";

interface RowProps {
  label: ReactNode;
  attempts: Attempt[];
  cell: (attempt: Attempt) => ReactNode;
  className?: string;
}

export function Row({ label, attempts, cell, className }: RowProps): ReactNode {
  return (
    <tr className={className}>
      <th scope="row">{label}</th>
      {attempts.map((attempt) => (
        <td key={attempt.session.id}>{cell(attempt)}</td>
      ))}
    </tr>
  );
}

const ICONS = { good: <Check />, bad: <X />, busy: <Spinner />, attention: <TriangleAlert /> };

export function Status({ text, tone }: Verdict): ReactNode {
  return (
    <span className="attempt-status" data-tone={tone}>
      {tone && ICONS[tone]}
      {text}
    </span>
  );
}
