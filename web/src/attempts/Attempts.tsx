// All the attempts at one prompt side by side: a column for each, and a row for each thing to judge them by.

import type { Attempt, SessionInfo } from "@horon/sdk";
import { Check, Trash2 } from "lucide-react";
import { type CSSProperties, type ReactNode, useState } from "react";
import { describeCost } from "../cost/words.ts";
import { Markdown } from "../markdown/Markdown.tsx";
import { useCall, useConnection } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { needsYou } from "../state/sessions.ts";
import { closeOverlay, openSession } from "../state/view.ts";
import { count, formatDuration, formatTokens } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Failure } from "../ui/states.tsx";
import { CheckResult, RunCheck } from "./Checks.tsx";
import { FileRows } from "./FileRows.tsx";
import { KeepAttempt } from "./KeepAttempt.tsx";
import { Row, Status } from "./Row.tsx";
import { attemptOf } from "./tags.ts";
import { isAtWork, nameOf, stateOf } from "./words.ts";
import "./attempts.css";

/** Only the open session's events reach the page, so attempts that are at work are asked about. */
const POLL_MS = 2000;

const isMoving = ({ session, check }: Attempt) => isAtWork(session) || check?.result === "running";

export default function Attempts({ session }: { session: SessionInfo }): ReactNode {
  const { administer } = useRights();
  const [checking, setChecking] = useState(false);
  const { data, error, reload } = useCall(
    "attempts.get",
    { session: session.id },
    { refetchInterval: ({ state }) => (checking || state.data?.data?.attempts.some(isMoving) ? POLL_MS : false) },
  );
  const [keeping, keep] = useState<{ id?: string }>();
  const attempts = data?.attempts ?? [];
  const present = attempts.filter(({ folder }) => folder !== null);
  const asking = attempts.filter(({ session }) => needsYou(session));
  const footer = administer && present.length > 0 && (
    <>
      <RunCheck attempts={present} suggested={data?.test_command ?? ""} onBusy={setChecking} />
      <Button variant="ghost" icon={Trash2} onClick={() => keep({})}>
        Discard all…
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
                  <Head key={attempt.session.id} attempt={attempt} onKeep={() => keep({ id: attempt.session.id })} />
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
      {keeping && <KeepAttempt attempts={attempts} kept={keeping.id} onClose={() => keep(undefined)} />}
    </Dialog>
  );
}

function Head({ attempt, onKeep }: { attempt: Attempt; onKeep: () => void }): ReactNode {
  const { session, model, folder } = attempt;
  const { id: computer, sessions } = useConnection();
  const { administer } = useRights();
  const open = () => {
    sessions.note(session);
    openSession(session.id, null, computer);
  };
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
          <Button small icon={Check} title={`Keep ${nameOf(attempt)}`} disabled={folder === null} onClick={onKeep}>
            Keep this one…
          </Button>
        )}
        <Button small variant="ghost" title={`Open ${nameOf(attempt)}`} onClick={open}>
          {needsYou(session) ? "Open and answer" : "Open"}
        </Button>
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
