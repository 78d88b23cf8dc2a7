import type { SessionInfo } from "@horon/sdk";
import type { ReactNode } from "react";
import { usePreferences } from "../state/preferences.ts";
import { isUnread } from "../state/unread.ts";

/** A session's state at a glance. Each has a shape of its own, as well as a colour. */
export function Mark({ session }: { session: SessionInfo }): ReactNode {
  const state = stateOf(
    session,
    usePreferences((preferences) => isUnread(session, preferences)),
  );
  return state ? <span className="mark" role="img" aria-label={state} title={state} /> : <span className="mark" />;
}

function stateOf({ activity, last_turn }: SessionInfo, unread: boolean): string | undefined {
  if (activity === "waiting") return "Needs you";
  if (activity === "running") return "Running";
  if (!unread) return undefined;
  return last_turn === "failed" || last_turn === "interrupted" ? "Failed" : "Unread";
}
