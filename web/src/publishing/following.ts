// What GitHub has said of a branch's pull request. It is kept apart from the cache of answers, which fetches again by
// itself: GitHub is asked only when the person asks, and then for as long as checks are pending on screen.

import type { FoundPullRequest, PullRequest, PushPlan, SessionInfo } from "@horon/sdk";
import { useEffect, useEffectEvent, useSyncExternalStore } from "react";
import { create } from "zustand";
import { useConnection, useConnectionState } from "../state/connection.ts";
import { isOpen } from "./words.ts";

const FIRST_WAIT_MS = 2_000;
const LONGEST_WAIT_MS = 30_000;
/** GitHub takes a while to start a commit's checks, and a repository may have none. */
const CHECKS_START_MS = 120_000;
/** A quick check may have passed before the others are listed. */
const CHECKS_LISTED_MS = 15_000;

interface Known {
  found?: FoundPullRequest;
  error?: unknown;
  /** When GitHub last answered. */
  time?: number;
  /** Counts the requests, so that an answer which a later one has overtaken is dropped. */
  request: number;
  busy: boolean;
  /** How often it was asked since the person last did. */
  looks: number;
  /** A commit that was just pushed or proposed, whose checks are still to appear. */
  expected?: { commit: string; since: number };
  expanded: boolean;
  /** The checks that went to the agent. */
  sent: string[];
}

export interface Following extends Known {
  /** Whether checks are still expected to appear. */
  waiting: boolean;
  /** Asks GitHub. It gives nothing if that failed, or if a later request has taken its place. */
  look(): Promise<FoundPullRequest | undefined>;
  change(change: Partial<Pick<Known, "expanded" | "error">>): void;
  noteSent(check: string): void;
  notePushed(commit: string): void;
  noteCreated(found: FoundPullRequest, created: PullRequest): void;
}

const UNKNOWN: Known = { request: 0, busy: false, looks: 0, expanded: false, sent: [] };
const useKnown = create<Record<string, Known>>(() => ({}));

function onVisibility(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

export function useFollowing(session: SessionInfo, plan: PushPlan | undefined): Following {
  const { call, keyOf } = useConnection();
  const key = JSON.stringify([keyOf(session.id), plan?.remote, plan?.remote_branch]);
  const known = useKnown((all) => all[key] ?? UNKNOWN);
  const current = () => useKnown.getState()[key] ?? UNKNOWN;
  const change = (change: Partial<Known>) => useKnown.setState({ [key]: { ...current(), ...change } });

  const ask = async (looks: number) => {
    const request = current().request + 1;
    change({ request, looks, busy: true, error: undefined });
    const outcome: Partial<Known> = await call("pr.get", { session: session.id }).then(
      (found) => ({ found, time: Date.now() }),
      (error: unknown) => ({ error }),
    );
    if (current().request !== request) return undefined;
    // The branch may have been switched meanwhile, and the answer is then about the other one.
    const isOthers = outcome.found && outcome.found.route.head.split(":").at(-1) !== plan?.remote_branch;
    change({ busy: false, ...(isOthers ? { error: "Another branch is checked out by now." } : outcome) });
    return isOthers ? undefined : outcome.found;
  };

  const pull = known.found?.pull_request;
  const age = Date.now() - (known.expected?.since ?? 0);
  const has = (wanted: string) => pull?.checks.some(({ state }) => state === wanted);
  const hasExpected = pull?.commit === known.expected?.commit && pull?.checks.length !== 0;
  const waiting = isOpen(pull) && !hasExpected && age < CHECKS_START_MS;
  const pending = isOpen(pull) && (has("pending") || (age < CHECKS_LISTED_MS && !has("failed")));
  const visible = useSyncExternalStore(onVisibility, () => !document.hidden);
  const connected = useConnectionState().status === "connected";
  const due = (waiting || pending) && visible && connected && !known.busy && known.error === undefined;
  const askAgain = useEffectEvent(() => ask(known.looks + 1));
  useEffect(() => {
    if (!due) return;
    const timer = setTimeout(askAgain, Math.min(FIRST_WAIT_MS * 1.5 ** known.looks, LONGEST_WAIT_MS));
    return () => clearTimeout(timer);
  }, [due, known.looks]);

  const expect = (commit: string) => ({
    expected: { commit, since: Date.now() },
    looks: 0,
    busy: false,
    error: undefined,
    request: current().request + 1,
  });
  return {
    ...known,
    waiting,
    look: () => ask(0),
    change,
    noteSent: (check) => change({ sent: [...current().sent, check] }),
    notePushed: (commit) => change(expect(commit)),
    noteCreated: (found, pull_request) =>
      change({ ...expect(pull_request.commit), found: { ...found, pull_request }, time: Date.now(), expanded: true }),
  };
}
