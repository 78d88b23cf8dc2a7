// Fetches the diffs of restore points. A point never changes, so those of the session last looked at are kept.

import type { FileDiff, HoronError, Point } from "@horon/sdk";
import { useEffect, useState } from "react";
import { create } from "zustand";
import { client, useConnection } from "../state/client.ts";

const REQUESTS_AT_ONCE = 8;

export interface PointDiffs {
  /** Undefined until they have come. */
  of: (point: Point) => FileDiff[] | undefined;
  errorOf: (point: Point) => HoronError | undefined;
  retry: () => void;
}

const useKept = create<{ session?: string; diffs: Record<string, FileDiff[]> }>(() => ({ diffs: {} }));

/** Fetches the diffs of `wanted`, in that order. */
export function usePointDiffs(session: string, wanted: Point[]): PointDiffs {
  const { diffs } = useKept();
  const [errors, setErrors] = useState<Record<string, HoronError>>({});
  const connected = useConnection().status === "connected";
  // An id is used again once all of a session's points have been dropped.
  const keyOf = ({ id, time }: Point) => `${session}:${id}:${time}`;
  const next = wanted.filter((point) => !diffs[keyOf(point)] && !errors[keyOf(point)]).slice(0, REQUESTS_AT_ONCE);

  // biome-ignore lint/correctness/useExhaustiveDependencies: the keys stand for the session and the points
  useEffect(() => {
    if (!connected) return setErrors({});
    if (next.length === 0) return;
    let current = true;
    const found: Record<string, FileDiff[]> = {};
    const failed: Record<string, HoronError> = {};
    const fetch = async (point: Point) => {
      try {
        found[keyOf(point)] = (await client.call("session.point", { session, point: point.id })).files;
      } catch (error) {
        failed[keyOf(point)] = error as HoronError;
      }
    };
    void Promise.all(next.map(fetch)).then(() => {
      if (!current) return;
      useKept.setState((kept) => ({ session, diffs: { ...(kept.session === session && kept.diffs), ...found } }));
      setErrors((errors) => ({ ...errors, ...failed }));
    });
    return () => {
      current = false;
    };
  }, [next.map(keyOf).join(), connected]);

  return { of: (point) => diffs[keyOf(point)], errorOf: (point) => errors[keyOf(point)], retry: () => setErrors({}) };
}
