// All the attempts at one prompt side by side: a column for each, and a row for each thing to judge them by.

import type { Attempt, SessionInfo } from "@horon/sdk";
import { Check, Trash2, Undo2 } from "lucide-react";
import { type CSSProperties, type ReactNode, useState } from "react";
import { describeCost } from "../cost/words.ts";
import { Markdown } from "../markdown/Markdown.tsx";
import { useConnection } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { needsYou } from "../state/sessions.ts";
import { closeOverlay } from "../state/view.ts";
import { count, formatDuration, formatTokens } from "../text/format.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { codeOf, reportFailure } from "../ui/notices.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { MergeWorktree } from "../worktrees/MergeWorktree.tsx";
import { CheckResult, RunCheck } from "./Checks.tsx";
import { DiscardAttempts } from "./DiscardAttempts.tsx";
import { FileRows } from "./FileRows.tsx";
import { goOnIn, keep, takeBack } from "./keep.ts";
import { Row, Status } from "./Row.tsx";
import { attemptOf } from "./tags.ts";
import { useComparison } from "./useComparison.ts";
import { isAtWork, nameOf, stateOf } from "./words.ts";
import "./attempts.css";

export default function Attempts({ session }: { session: SessionInfo }): ReactNode {
  const { administer } = useRights();
  const [checking, setChecking] = useState(false);
  const connection = useConnection();
  const { data, error, reload } = useComparison(session.id, checking);
  const [discarding, setDiscarding] = useState(false);
  const [merging, merge] = useState<SessionInfo>();
  const choice = useTask();
  const [chosen, choose] = useState<Attempt>();
  const attempts = data?.attempts ?? [];
  const present = attempts.filter(({ folder }) => folder !== null);
  const asking = attempts.filter(({ session }) => needsYou(session));
  const anyKept = attempts.some(({ kept }) => kept);
  const decide = (attempt: Attempt, force = false) => {
    if (choice.busy) return;
    choose(attempt);
    const { kept } = attempt;
    choice.run(() =>
      kept ? takeBack(connection, attempt, kept, attempts) : keep(connection, attempt, attempts, force),
    );
  };
  const refusal = chosen && !chosen.kept ? codeOf(choice.error) : undefined;
  const footer = administer && present.length > 0 && (
    <>
      <RunCheck attempts={present} suggested={data?.test_command ?? ""} onBusy={setChecking} />
      <Button variant="ghost" icon={Trash2} onClick={() => setDiscarding(true)}>
        {anyKept ? "Remove the worktrees…" : "Discard all…"}
      </Button>
    </>
  );
  return (
    <Dialog title="Compare the attempts" size="large" footer={footer} onClose={closeOverlay}>
      <p className="attempts-prompt">
        <span className="truncate faint spacer">{session.preview}</span>
        {/* Its column may be scrolled out of sight. */}
        {asking.length > 0 && <Status text={`Waiting for you: ${asking.map(nameOf).join(", ")}`} tone="attention" />}
      </p>
      {!data && <Awaited what="The attempts" error={error} reload={reload} />}
      {data && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keys
        <section className="attempts" aria-label="Attempts" tabIndex={0}>
          <table style={{ "--attempts": attempts.length } as CSSProperties}>
            <thead>
              <tr>
                <td />
                {attempts.map((attempt) => (
                  <Head
                    key={attempt.session.id}
                    attempt={attempt}
                    anyKept={anyKept}
                    busy={choice.busy}
                    onDecide={() => decide(attempt)}
                  />
                ))}
              </tr>
            </thead>
            <tbody>
              <Row label="Time" attempts={attempts} cell={({ duration_ms }) => formatDuration(duration_ms)} />
              <Row label="Cost" attempts={attempts} cell={costOf} />
              <Row label="Checks" attempts={attempts} cell={(attempt) => <CheckResult attempt={attempt} />} />
              <Row label="Reply" attempts={attempts} cell={replyOf} />
              <FileRows attempts={attempts} />
            </tbody>
          </table>
        </section>
      )}
      {chosen && choice.error !== undefined && (
        <Failure title={`Could not ${chosen.kept ? "take back" : "keep"} ${nameOf(chosen)}`} error={choice.error}>
          {refusal === "conflict" && <Button onClick={() => merge(chosen.session)}>Merge its worktree…</Button>}
          {refusal === "too_large" && <Button onClick={() => decide(chosen, true)}>Keep it without a way back</Button>}
        </Failure>
      )}
      {discarding && <DiscardAttempts attempts={attempts} onClose={() => setDiscarding(false)} />}
      {merging?.worktree && (
        <MergeWorktree
          cwd={merging.project}
          branch={merging.worktree}
          session={merging}
          onClose={() => merge(undefined)}
        />
      )}
    </Dialog>
  );
}

interface HeadProps {
  attempt: Attempt;
  anyKept: boolean;
  busy: boolean;
  /** Keeps it, or takes it back if it is kept. */
  onDecide: () => void;
}

function Head({ attempt, anyKept, busy, onDecide }: HeadProps): ReactNode {
  const { session, model, folder, kept } = attempt;
  const connection = useConnection();
  const { administer } = useRights();
  const open = () => goOnIn(connection, kept?.session ?? session.id).catch(reportFailure);
  return (
    <th scope="col">
      <div>
        <span className="badge">{attemptOf(session)?.number}</span>
        <strong className="truncate spacer" title={session.provider ?? undefined}>
          {model ?? session.settings.model}
        </strong>
        <Status {...stateOf(attempt)} />
      </div>
      <div>
        {administer && (
          <Button
            small
            icon={Check}
            title={`Keep ${nameOf(attempt)}`}
            disabled={busy || kept !== null || folder === null || isAtWork(session)}
            onClick={onDecide}
          >
            {anyKept && !kept ? "Keep this too" : "Keep this one"}
          </Button>
        )}
        <Button small variant="ghost" title={`Open ${nameOf(attempt)}`} onClick={open}>
          {needsYou(session) && !kept ? "Open and answer" : "Open"}
        </Button>
        <span className="spacer" />
        {/* Once its worktree has gone, the project has the only copy of the work. */}
        {administer && kept && folder !== null && (
          <IconButton small icon={Undo2} label={`Take ${nameOf(attempt)} back`} disabled={busy} onClick={onDecide} />
        )}
      </div>
    </th>
  );
}

function costOf({ usage }: Attempt): ReactNode {
  const tokens = usage.input_tokens + usage.output_tokens;
  if (tokens === 0) return <span className="faint">Nothing counted yet</span>;
  return (
    <>
      {describeCost(usage) ?? "Price unknown"}
      <span className="faint" title={count(tokens, "token")}>
        {" "}
        · {formatTokens(tokens)} tokens
      </span>
    </>
  );
}

function replyOf(attempt: Attempt): ReactNode {
  const { reply, error } = attempt;
  if (!reply && !error) return <span className="faint">None</span>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a long reply scrolls, also by keys
    <section className="attempt-reply" aria-label={`The reply of ${nameOf(attempt)}`} tabIndex={0}>
      {error && <Failure error={error} />}
      <Markdown text={reply} />
    </section>
  );
}
