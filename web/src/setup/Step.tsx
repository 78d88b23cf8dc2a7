// The frame of one step of a set-up, and the buttons at its foot.

import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../ui/Button.tsx";
import { Spinner } from "../ui/states.tsx";
import "./setup.css";

export function Step({ title, lead, children }: { title: string; lead: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className="setup-step" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <p>{lead}</p>
      </header>
      {children}
    </section>
  );
}

interface StepActionsProps {
  onBack: () => void;
  /** What is being waited for, if anything. */
  doing?: string | false;
  /** Shown while nothing is. */
  note?: string;
  children?: ReactNode;
}

export function StepActions({ onBack, doing, note, children }: StepActionsProps): ReactNode {
  return (
    <div className="setup-actions">
      <Button variant="ghost" icon={ArrowLeft} onClick={onBack}>
        Back
      </Button>
      <p role="status">
        {doing && <Spinner />}
        <span className="truncate">{doing || note}</span>
      </p>
      {children}
    </div>
  );
}
