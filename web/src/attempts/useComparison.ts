// Keeps the comparison current. Only the open session's events reach the page, so attempts that are at work are asked about.

import type { Attempt } from "@horon/sdk";
import { useRef } from "react";
import { useCall } from "../state/connection.ts";
import { isAtWork } from "./words.ts";

const LEAST_PAUSE_MS = 2000;
/** Each answer has git look through every worktree. In a large project the pause grows, to this many times what one took. */
const PAUSE_FACTOR = 10;

const isMoving = ({ session, check }: Attempt) => isAtWork(session) || check?.result === "running";

export function useComparison(session: string, isChecking: boolean) {
  const timing = useRef({ began: 0, took: 0 }).current;
  return useCall(
    "attempts.get",
    { session },
    {
      refetchInterval: ({ state }) => {
        if (state.fetchStatus !== "idle") timing.began ||= performance.now();
        else if (timing.began) Object.assign(timing, { began: 0, took: performance.now() - timing.began });
        const isWanted = isChecking || state.data?.data?.attempts.some(isMoving);
        return isWanted ? Math.max(LEAST_PAUSE_MS, PAUSE_FACTOR * timing.took) : false;
      },
    },
  );
}
