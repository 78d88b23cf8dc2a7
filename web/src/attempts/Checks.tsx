// How each attempt's tests last went, and running one command in all of them.

import type { Attempt } from "@horon/sdk";
import { ChevronRight, Play, Square } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { useConnection } from "../state/connection.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Form } from "../ui/Form.tsx";
import { messageOf, reportFailure } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { Status } from "./Row.tsx";
import { nameOf, verdictOf } from "./words.ts";

export function CheckResult({ attempt: { session, check } }: { attempt: Attempt }): ReactNode {
  const { call } = useConnection();
  if (!check) return <span className="faint">Not run</span>;
  const { command, output, job } = check;
  const stop = (job: number) => call("job.stop", { session: session.id, job }).catch(reportFailure);
  const heading = (
    <>
      <Status {...verdictOf(check)} /> <code className="faint">{revealHidden(command)}</code>
    </>
  );
  if (job !== null) {
    return (
      <div className="attempt-line">
        <span className="truncate spacer">{heading}</span>
        <IconButton small icon={Square} label={`Stop the check of ${nameOf({ session })}`} onClick={() => stop(job)} />
      </div>
    );
  }
  return (
    <details>
      <summary className="attempt-line" title={command}>
        <ChevronRight className="faint" />
        <span className="truncate">{heading}</span>
      </summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: long output scrolls, also by keys */}
      <pre className="attempt-output" tabIndex={0}>
        {output || "It printed nothing."}
      </pre>
    </details>
  );
}

interface RunCheckProps {
  attempts: Attempt[];
  suggested: string;
  onBusy: (busy: boolean) => void;
}

export function RunCheck({ attempts, suggested, onBusy }: RunCheckProps): ReactNode {
  const { call } = useConnection();
  const [command, setCommand] = useState(suggested);
  const { busy, error, run } = useTask();
  const field = useRef<HTMLInputElement>(null);
  const check = async () => {
    onBusy(true);
    const refusal = (attempt: Attempt) =>
      call("attempts.check", { session: attempt.session.id, command }).then(
        () => [],
        (error: unknown) => [{ name: nameOf(attempt), why: messageOf(error) }],
      );
    const refusals = (await Promise.all(attempts.map(refusal))).flat();
    onBusy(false);
    if (refusals.length === 0) return;
    const causes = new Set(refusals.map(({ why }) => why));
    throw new Error(`It did not run in ${refusals.map(({ name }) => name).join(", ")}. ${[...causes].join(" ")}`);
  };
  return (
    <Form className="attempts-check" onSubmit={() => (command.trim() ? run(check) : field.current?.focus())}>
      {error !== undefined && <Failure error={error} />}
      <input
        ref={field}
        className="input mono"
        aria-label="A command that checks each attempt"
        placeholder="A check, such as npm test"
        spellCheck={false}
        value={command}
        onChange={({ target }) => setCommand(target.value)}
      />
      <Button type="submit" icon={Play} title="It runs in the sandbox, without network" disabled={busy}>
        Run in each
      </Button>
    </Form>
  );
}
