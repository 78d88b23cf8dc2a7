// A question from the agent, with exactly what would happen.

import type { Approval, Decision } from "@horon/sdk";
import { Check, CheckCheck, Hand, X } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { changeDraft, draftOf, focusComposer, useDraft } from "../composer/drafts.ts";
import { isEmpty, remainder } from "../composer/editing.ts";
import { useTurns } from "../conversation/turns.ts";
import { useActions } from "../state/actions.ts";
import { useComputer } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { useSession } from "../state/sessions.ts";
import { isCovered, useView } from "../state/view.ts";
import { revealHidden } from "../text/hidden.ts";
import { pathPerLine } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Evidence } from "./Evidence.tsx";
import { NOTICE_MS } from "./notice.ts";
import { mayAllow } from "./rights.ts";
import { questionFor } from "./words.ts";
import "./approvals.css";

interface ApprovalProps {
  session: string;
  approval: Approval;
  /** The questions that wait behind it. */
  others: Approval[];
  /** Whether keys and clicks answer it yet. */
  armed: boolean;
  onSeen: (approval: string) => void;
}

export default function ApprovalCard({ session, approval, others, armed, onSeen }: ApprovalProps): ReactNode {
  const { answer } = useTurns(session);
  const { name, connection } = useComputer();
  const { administer } = useRights();
  const draftKey = connection.keyOf(session);
  const draft = useDraft(draftKey);
  const covered = useView(isCovered);
  const composing = !useSession(session)?.parent;
  const reason =
    approval.subject.type === "command" ? pathPerLine(approval.subject.cwd, approval.reason) : approval.reason;
  const lasting = administer && approval.rules.length > 0;
  const allowable = mayAllow(approval, administer);
  useEffect(() => {
    const timer = setTimeout(() => onSeen(approval.id), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [approval.id, onSeen]);

  const decide = (decision: Decision, message?: string) => {
    focusComposer();
    return answer(approval, decision, message);
  };
  // A question can take the place of one that was just answered or withdrawn, under a click that was meant for that.
  const onceSeen = (answer: () => unknown) => ({ "aria-disabled": !armed, onClick: () => armed && answer() });
  const clicked = (decision: Decision) => onceSeen(() => decide(decision));
  const denyWithDraft = async () => {
    const { text } = draft;
    if (await decide("deny", text)) changeDraft(draftKey, remainder(draftOf(draftKey), { text, images: [] }));
  };
  useActions([
    {
      title: "Allow the request",
      icon: Check,
      keys: "alt+enter",
      enabled: armed && !covered && allowable,
      run: () => decide("allow"),
    },
    { title: "Always allow such requests", icon: CheckCheck, enabled: armed && lasting, run: () => decide("always") },
    { title: "Deny the request", icon: X, keys: "escape", enabled: armed && !covered, run: () => decide("deny") },
  ]);

  return (
    <section className="question" aria-label="Approval">
      <header>
        <Hand />
        <h2>
          <span role="alert">{questionFor(approval)}</span>
        </h2>
        {approval.worker && <span className="badge">Asked by a worker</span>}
        {others.length > 0 && (
          <span className="faint" title={others.map(questionFor).join("\n")}>
            {others.length} more waiting
          </span>
        )}
      </header>
      <p tabIndex={reason.includes("\n") ? 0 : undefined}>{reason}</p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <div className="card" tabIndex={0}>
        <Evidence subject={approval.subject} />
      </div>
      <footer data-armed={armed}>
        {allowable ? (
          <Button variant="primary" keys={isEmpty(draft) && composing ? "enter" : "alt+enter"} {...clicked("allow")}>
            {approval.subject.type === "host" ? "Allow for this session" : "Allow"}
          </Button>
        ) : (
          <p className="elsewhere">This device cannot grant full access. Allow it at {name}.</p>
        )}
        {lasting && (
          <Button
            className="always"
            title={`Saves for this project: ${approval.rules.join(", ")}`}
            {...clicked("always")}
          >
            Always allow <code className="truncate">{revealHidden(approval.rules.join(", "))}</code>
          </Button>
        )}
        <span className="spacer" />
        {/\S/.test(draft.text) && <Button {...onceSeen(denyWithDraft)}>Deny with my message</Button>}
        <Button keys="escape" {...clicked("deny")}>
          Deny
        </Button>
      </footer>
    </section>
  );
}
