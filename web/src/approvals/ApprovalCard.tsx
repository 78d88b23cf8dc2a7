// A question from the agent, with exactly what would happen.

import type { Approval, Decision, Subject } from "@horon/sdk";
import { Check, CheckCheck, Hand, X } from "lucide-react";
import { type MouseEvent, type ReactNode, useEffect, useMemo } from "react";
import { Code } from "../code/Code.tsx";
import { Diff, DiffStat } from "../code/Diff.tsx";
import { changeDraft, draftOf, focusComposer, useDraft } from "../composer/drafts.ts";
import { isEmpty, remainder } from "../composer/editing.ts";
import { toolName } from "../conversation/tools/describe.ts";
import { useTurns } from "../conversation/turns.ts";
import { useActions } from "../state/actions.ts";
import { useHome } from "../state/connection.ts";
import { useSession } from "../state/sessions.ts";
import { isCovered, useView } from "../state/view.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, pathPerLine, withTilde } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import "./approvals.css";

interface ApprovalProps {
  session: string;
  approval: Approval;
  /** How many more questions wait. */
  others: number;
  /** Whether keys answer it yet. */
  armed: boolean;
  onSeen: (approval: string) => void;
}

/** A key pressed sooner than this was meant for something else. */
const NOTICE_MS = 400;

const ACCESS = {
  sandbox: "Run this command?",
  network: "Run this command with network access?",
  full: "Run this command outside the sandbox?",
};
const TOOLS = new Map([
  ["brave_search", "Search the web?"],
  ["generate_image", "Have an image made?"],
]);
const CHANGES = { added: "Create", modified: "Change", deleted: "Delete" };

export default function ApprovalCard({ session, approval, others, armed, onSeen }: ApprovalProps): ReactNode {
  const { answer } = useTurns(session);
  const draft = useDraft(session);
  const covered = useView(isCovered);
  const composing = !useSession(session)?.parent;
  const reason =
    approval.subject.type === "command" ? pathPerLine(approval.subject.cwd, approval.reason) : approval.reason;
  const lasting = approval.rules.length > 0;
  useEffect(() => {
    const timer = setTimeout(() => onSeen(approval.id), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [approval.id, onSeen]);

  const decide = (decision: Decision, message?: string) => {
    focusComposer();
    return answer(approval, decision, message);
  };
  // The second half of a double click would land on the next question.
  const clicked = (decision: Decision) => (click: MouseEvent) => (armed || click.detail < 2) && decide(decision);
  const denyWithDraft = async () => {
    const { text } = draft;
    if (await decide("deny", text)) changeDraft(session, remainder(draftOf(session), { text, images: [] }));
  };
  useActions([
    {
      title: "Allow the request",
      icon: Check,
      keys: "alt+enter",
      enabled: armed && !covered,
      run: () => decide("allow"),
    },
    { title: "Always allow such requests", icon: CheckCheck, enabled: lasting, run: () => decide("always") },
    { title: "Deny the request", icon: X, keys: "escape", enabled: !covered, run: () => decide("deny") },
  ]);

  return (
    <section className="question" aria-label="Approval">
      <header>
        <Hand />
        <h2>
          <span role="alert">{questionFor(approval)}</span>
        </h2>
        {approval.worker && <span className="badge">Asked by a worker</span>}
        {others > 0 && <span className="faint">{others} more waiting</span>}
      </header>
      <p tabIndex={reason.includes("\n") ? 0 : undefined}>{reason}</p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <div className="card" tabIndex={0}>
        <Evidence subject={approval.subject} />
      </div>
      <footer data-armed={armed}>
        <Button variant="primary" keys={isEmpty(draft) && composing ? "enter" : "alt+enter"} onClick={clicked("allow")}>
          Allow
        </Button>
        {lasting && (
          <Button
            className="always"
            title={`Saves for this project: ${approval.rules.join(", ")}`}
            onClick={clicked("always")}
          >
            Always allow <code className="truncate">{revealHidden(approval.rules.join(", "))}</code>
          </Button>
        )}
        <span className="spacer" />
        {/\S/.test(draft.text) && <Button onClick={denyWithDraft}>Deny with my message</Button>}
        <Button keys="escape" onClick={clicked("deny")}>
          Deny
        </Button>
      </footer>
    </section>
  );
}

function questionFor({ subject, tool }: Approval): string {
  switch (subject.type) {
    case "command":
      return ACCESS[subject.access];
    case "read":
      return `Read ${revealHidden(baseName(subject.path))}?`;
    case "write":
      return `${CHANGES[subject.diff.change]} ${revealHidden(baseName(subject.diff.path))}?`;
    case "fetch":
      return `Fetch from ${/\/\/([^/]*)/.exec(subject.url)?.[1] ?? "this address"}?`;
    default:
      return TOOLS.get(tool) ?? `Use ${toolName(tool)}?`;
  }
}

function Evidence({ subject }: { subject: Subject }): ReactNode {
  const home = useHome();
  const shown = (path: string) => revealHidden(withTilde(path, home));
  const diff = useMemo(() => {
    if (subject.type !== "write") return undefined;
    const { patch } = subject.diff;
    return { ...subject.diff, patch: patch && revealHidden(patch.replaceAll("\r\n", "\n")) };
  }, [subject]);
  if (diff) {
    return (
      <>
        <div className="card-bar">
          <span className="spacer">{shown(diff.path)}</span>
          <DiffStat added={diff.added} removed={diff.removed} />
        </div>
        <Diff diff={diff} />
      </>
    );
  }
  if (subject.type === "read") return <Code code={shown(subject.path)} language="" wrap />;
  if (subject.type === "fetch") return <Code code={revealHidden(subject.url)} language="" wrap />;
  if (subject.type !== "command") {
    const details = subject.type === "tool" ? subject.arguments : subject;
    return <Code code={revealHidden(JSON.stringify(details, null, 2))} language="json" wrap />;
  }
  return (
    <>
      <Code code={revealHidden(subject.command)} language="bash" wrap />
      <div className="card-bar">in {shown(subject.cwd)}</div>
    </>
  );
}
