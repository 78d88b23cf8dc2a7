// How the comparison words an attempt's state and its checks.

import type { Attempt, AttemptCheck, SessionInfo } from "@horon/sdk";
import { needsYou } from "../state/sessions.ts";
import { attemptOf } from "./tags.ts";

export interface Verdict {
  text: string;
  tone?: "good" | "bad" | "busy" | "attention";
}

export function nameOf({ session }: Pick<Attempt, "session">): string {
  return `attempt ${attemptOf(session)?.number ?? ""}`.trim();
}

export function isAtWork({ activity }: SessionInfo): boolean {
  return activity !== "idle";
}

export function stateOf({ session, folder, problem, kept }: Attempt): Verdict {
  if (kept) return { text: "Kept", tone: "good" };
  if (needsYou(session)) return { text: "Needs you", tone: "attention" };
  if (isAtWork(session)) return { text: "Running", tone: "busy" };
  if (folder === null && problem === null) return { text: "Removed" };
  switch (session.last_turn) {
    case "completed":
      return { text: "Finished" };
    case "failed":
      return { text: "Failed", tone: "bad" };
    case "limit":
      return { text: "Reached its limit" };
    case "interrupted":
      return { text: "Interrupted", tone: "bad" };
    default:
      return { text: "Stopped" };
  }
}

/** A result from before the latest edit gets no colour, as it may no longer hold. */
export function verdictOf({ result, stale }: AttemptCheck): Verdict {
  if (result === "running") return { text: "Running", tone: "busy" };
  if (result !== "passed" && result !== "failed") return { text: "No clear result" };
  const text = result === "passed" ? "Passed" : "Failed";
  if (stale) return { text: `${text}, but edited since` };
  return { text, tone: result === "passed" ? "good" : "bad" };
}
