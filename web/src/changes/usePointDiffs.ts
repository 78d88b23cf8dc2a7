// Fetches the diffs of restore points. A point never changes, so its diffs are kept for a while after the pane closes.

import type { Point } from "@horon/sdk";
import { type UseQueryOptions, useQueries } from "@tanstack/react-query";
import { invalidate } from "../state/cache.ts";
import { type Answer, READ_ONCE, useConnection } from "../state/connection.ts";

const REQUESTS_AT_ONCE = 8;
const KEPT_MS = 60_000;

export type PointDiffs = ReturnType<typeof usePointDiffs>;

/** Fetches the diffs of `wanted`, in that order. `of` gives undefined until a point's have come. */
export function usePointDiffs(session: string, wanted: Point[]) {
  const { queries } = useConnection();
  // An id is used again once all of a session's points have been dropped, so the time is part of the key.
  const keyOf = ({ id, time }: Point) => ["session.point", { session, point: id }, time];
  const points = [...new Set(wanted)];
  const waiting = points.filter((point) => !queries.getQueryData(keyOf(point))).slice(REQUESTS_AT_ONCE);
  const queryFor = (point: Point): UseQueryOptions<Answer<"session.point">> => ({
    ...READ_ONCE,
    queryKey: keyOf(point),
    enabled: !waiting.includes(point),
    gcTime: KEPT_MS,
  });
  const answers = useQueries({ queries: points.map(queryFor) }, queries).map(({ data }) => data);
  return {
    of: (point: Point) => answers[points.indexOf(point)]?.data?.files,
    errorOf: (point: Point) => answers[points.indexOf(point)]?.error,
    retry: () => invalidate(queries, ["session.point"]),
  };
}
