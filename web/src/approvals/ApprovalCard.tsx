// A question from the agent, with exactly what would happen.

import type { Decision } from "@horon/sdk";
import { Check, CheckCheck, Hand, X } from "lucide-react";
import type { ReactNode } from "react";
import { changeDraft, draftOf, focusComposer, useDraft } from "../composer/drafts.ts";
import { isEmpty, remainder } from "../composer/editing.ts";
import { isMessage } from "../composer/slash.ts";
import { useTurns } from "../conversation/turns.ts";
import { useActions } from "../state/actions.ts";
import { useComputer } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { useSession } from "../state/sessions.ts";
import { isCovered, useView } from "../state/view.ts";
import { revealHidden } from "../text/hidden.ts";
import { pathPerLine } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { withCode } from "../ui/states.tsx";
import { Evidence } from "./Evidence.tsx";
import { type CardProps, Heading } from "./Heading.tsx";
import { mayAllow } from "./rights.ts";
import { Scrolling } from "./Scrolling.tsx";

export default function ApprovalCard({ session, approval, others, armed, onSeen }: CardProps): ReactNode {
  const { answer } = useTurns(session);
  const { name, connection } = useComputer();
  const { administer } = useRights();
  const draftKey = connection.keyOf(session);
  const draft = useDraft(draftKey);
  const covered = useView(isCovered);
  const composing = !useSession(session)?.parent;
  const reason =
    approval.subject.type === "command" ? pathPerLine(approval.subject.cwd, approval.reason) : approval.reason;
  const typing = approval.tool === "job";
  const lasting = administer && approval.rules.length > 0;
  const allowable = mayAllow(approval, administer);

  const decide = (decision: Decision, message?: string) => {
    focusComposer();
    return answer(approval, decision, { message });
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
      <Heading {...{ approval, others, onSeen }} icon={Hand} />
      <p tabIndex={reason.includes("\n") ? 0 : undefined}>{typing ? withCode(reason) : reason}</p>
      <Scrolling>
        <Evidence subject={approval.subject} typing={typing} />
      </Scrolling>
      {/* Nothing has checked these words, so they follow the evidence and look like nothing that Horon says. */}
      {approval.model_reason && (
        <figure className="model-reason" title={revealHidden(approval.model_reason)}>
          <figcaption>The model says</figcaption> <q dir="auto">{revealHidden(approval.model_reason)}</q>
        </figure>
      )}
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
        {isMessage(draft.text) && <Button {...onceSeen(denyWithDraft)}>Deny with my message</Button>}
        <Button keys="escape" {...clicked("deny")}>
          Deny
        </Button>
      </footer>
    </section>
  );
}
