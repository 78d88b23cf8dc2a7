// The first line of a card that waits for an answer.

import type { Approval } from "@horon/sdk";
import type { LucideIcon } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { isCovered, useView } from "../state/view.ts";
import { revealHidden } from "../text/hidden.ts";
import { useDialogs } from "../ui/dialogs.ts";
import { NOTICE_MS } from "./notice.ts";
import "./approvals.css";

export interface CardProps {
  session: string;
  approval: Approval;
  /** The questions that wait behind it. */
  others: Approval[];
  /** Whether keys and clicks answer it yet. */
  armed: boolean;
  onSeen: (approval: string) => void;
}

interface HeadingProps extends Pick<CardProps, "approval" | "others" | "onSeen"> {
  icon: LucideIcon;
  children?: ReactNode;
}

export function Heading({ approval, others, onSeen, icon: Icon, children }: HeadingProps): ReactNode {
  // Behind a dialog or a drawer it has not been seen, and the Esc that closes those may come twice.
  const covered = useView(isCovered);
  const inSight = useDialogs((open) => open.length === 0) && !covered;
  useEffect(() => {
    if (!inSight) return;
    const timer = setTimeout(() => onSeen(approval.id), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [approval.id, onSeen, inSight]);
  return (
    <header>
      <Icon />
      <h2>
        <span role="alert">{questionFor(approval)}</span>
      </h2>
      {approval.worker && <span className="badge">Asked by a worker</span>}
      {others.length > 0 && (
        <span className="faint" title={others.map(questionFor).join("\n")}>
          {others.length} more waiting
        </span>
      )}
      {children}
    </header>
  );
}

/**
 * A daemon that a newer one could not replace goes on serving, and may send no title. What the evidence below leaves to
 * the title must still be said.
 */
function questionFor({ title, tool, subject }: Approval): string {
  if (title) return title;
  if (subject.type === "command") return `${tool} (access: ${subject.access})`;
  if (subject.type === "host") return revealHidden(`Connect to ${subject.host}:${subject.port}?`);
  if (subject.type === "write") return `${tool} (the file would be ${subject.diff.change})`;
  return revealHidden("server" in subject ? `MCP server ${subject.server}` : tool);
}
