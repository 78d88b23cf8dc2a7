import type { SessionInfo } from "@horon/sdk";
import type { ReactNode } from "react";
import { useComputerPreferences } from "../state/connection.ts";
import { needsYou } from "../state/sessions.ts";
import { isUnread } from "../state/unread.ts";

/** A session's state at a glance. Each has a shape of its own, as well as a colour. */
export function Mark({ session }: { session: SessionInfo }): ReactNode {
  const state = stateOf(
    session,
    useComputerPreferences((preferences) => isUnread(session, preferences)),
  );
  return state ? <span className="mark" role="img" aria-label={state} title={state} /> : <span className="mark" />;
}

function stateOf(session: SessionInfo, unread: boolean): string | undefined {
  const { activity, last_turn } = session;
  if (needsYou(session)) return "Needs you";
  if (activity === "running") return "Running";
  if (!unread) return undefined;
  return last_turn === "failed" || last_turn === "interrupted" ? "Failed" : "Unread";
}
