// What the person has typed in the pane and not yet sent: comments and a commit message. It survives a restart.
// Each `session` here is the key that its connection gives it.

import { create } from "zustand";
import { persist } from "zustand/middleware";
import { forgetPullRequests } from "../publishing/unsent.ts";
import type { Comment } from "./review.ts";

interface Unsent {
  comments: Comment[];
  message: string;
}

const NOTHING: Unsent = { comments: [], message: "" };

const useSessions = create<Record<string, Unsent>>()(persist(() => ({}), { name: "changes" }));

export function useUnsent<Part>(session: string, select: (unsent: Unsent) => Part): Part {
  return useSessions((sessions) => select(sessions[session] ?? NOTHING));
}

export function changeComments(session: string, change: (comments: Comment[]) => Comment[]): void {
  update(session, (unsent) => ({ ...unsent, comments: change(unsent.comments) }));
}

export function setCommitMessage(session: string, message: string): void {
  update(session, (unsent) => ({ ...unsent, message }));
}

export function forgetUnsent(session: string): void {
  update(session, () => NOTHING);
  forgetPullRequests(session);
}

function update(session: string, change: (unsent: Unsent) => Unsent): void {
  const { [session]: before = NOTHING, ...others } = useSessions.getState();
  const after = change(before);
  useSessions.setState(after.comments.length > 0 || after.message ? { ...others, [session]: after } : others, true);
}
