// A failed check's log, as text.

import type { CheckLog, PullRequestCheck, SessionInfo } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { READ_ONCE, useCall } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button, CopyButton } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Segments } from "../ui/Segments.tsx";

const PARTS = [
  { value: "excerpt", label: "What failed" },
  { value: "text", label: "Log" },
] as const;

interface LogDialogProps {
  session: SessionInfo;
  check: PullRequestCheck;
  canSend: boolean;
  onSend: (excerpt: string) => void;
  onClose: () => void;
}

export function LogDialog({ session, check, canSend, onSend, onClose }: LogDialogProps): ReactNode {
  const params = typeof check.id === "number" ? { session: session.id, check: check.id } : null;
  const { data: log, error, reload } = useCall("pr.log", params, READ_ONCE);
  const send = () => {
    if (log) onSend(log.excerpt);
    onClose();
  };
  const footer = (
    <Button variant="primary" disabled={!log || !canSend} onClick={send}>
      Send to the agent
    </Button>
  );
  return (
    <Dialog title={revealHidden(check.name)} size="large" cancel="Close" {...{ footer, onClose }}>
      {log ? <Log log={log} /> : <Awaited what="The log" error={error} reload={reload} />}
    </Dialog>
  );
}

const toEnd = (element: HTMLElement | null) => element?.scrollTo(0, element.scrollHeight);

function Log({ log }: { log: CheckLog }): ReactNode {
  const [part, setPart] = useState<"excerpt" | "text">("excerpt");
  const cut = `The first ${count(log.omitted_lines, "line")} are left out here. The check's page has them.`;
  return (
    <div className="check-log">
      <div className="switch-line">
        <Segments small label="Part of the log" options={PARTS} value={part} onChange={setPart} />
        <p className="spacer faint">
          {part === "excerpt" ? "This is what the agent gets." : log.omitted_lines > 0 && cut}
        </p>
        <CopyButton text={log[part]} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls. */}
      <pre key={part} ref={toEnd} className="card" tabIndex={0}>
        {revealHidden(log[part]) || "The log is empty."}
      </pre>
    </div>
  );
}
