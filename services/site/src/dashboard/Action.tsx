// A row of the dashboard with one button. It may ask first, and a failure stays under it.

import { useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Row } from "../../../../web/src/settings/layout.tsx";
import { Button } from "../../../../web/src/ui/Button.tsx";
import { Failure } from "../../../../web/src/ui/states.tsx";
import { useTask } from "../../../../web/src/ui/useTask.ts";
import { codeOf, signOut } from "../api.ts";

interface ActionProps {
  title: ReactNode;
  about?: ReactNode;
  label: string;
  /** What the button acts on, for someone who hears it apart from its row. */
  subject?: string;
  /** For what is hard to take back: the question, and the label of the button that goes ahead. */
  confirm?: { question: string; label: string };
  run: () => Promise<unknown>;
}

const MENDED_BY_SIGNING_IN = ["SESSION_NOT_FRESH", "UNAUTHORIZED", "invalid_token"];

export function Action({ title, about, label, subject, confirm, run }: ActionProps): ReactNode {
  const queries = useQueryClient();
  const task = useTask();
  const [asking, setAsking] = useState(false);
  const act = () => {
    setAsking(false);
    task.run(() => run().then(() => queries.invalidateQueries()));
  };
  const question = confirm && asking && (
    <div className="question">
      <p role="alert">{confirm.question}</p>
      <Button onClick={() => setAsking(false)}>Cancel</Button>
      <Button variant="danger" onClick={act}>
        {confirm.label}
      </Button>
    </div>
  );
  const failure = task.error !== undefined && (
    <Failure error={task.error}>
      {MENDED_BY_SIGNING_IN.includes(codeOf(task.error) ?? "") && (
        <Button onClick={() => task.run(() => signOut("/sign-in"))}>Sign in again</Button>
      )}
    </Failure>
  );
  return (
    <Row title={title} about={about} below={question || failure}>
      <Button
        aria-label={subject && `${label} ${subject}`}
        aria-expanded={confirm && asking}
        disabled={task.busy}
        onClick={confirm ? () => setAsking(!asking) : act}
      >
        {label}
      </Button>
    </Row>
  );
}
