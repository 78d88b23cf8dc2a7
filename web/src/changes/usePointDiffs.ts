// Fetches the diffs of restore points. A point never changes, so each is asked for once, and costs nothing after that.

import type { FileDiff, Point } from "@horon/sdk";
import { type UseQueryOptions, useQueries } from "@tanstack/react-query";
import { useState } from "react";
import type { Pages } from "../conversation/pages.ts";
import { invalidate } from "../state/cache.ts";
import { diffsOf } from "../state/changedFiles.ts";
import { type Answer, READ_ONCE, useConnection } from "../state/connection.ts";

const REQUESTS_AT_ONCE = 8;
/** They are kept for a while after the pane closes. */
const KEPT_MS = 60_000;

export type PointDiffs = ReturnType<typeof usePointDiffs>;

/**
 * Fetches the diffs of `wanted` in that order, except that a point made since the first call waits for no older one.
 * `of` gives undefined until a point's have come.
 */
export function usePointDiffs(session: string, wanted: Point[]) {
  const { queries, live } = useConnection();
  // An id is used again once all of a session's points have been dropped, so the time is part of the key.
  const nameOf = ({ id, time }: Point) => `${session} ${id} ${time}`;
  const keyOf = ({ id, time }: Point) => ["session.point", { session, point: id }, time];
  const [answers] = useState(() => new Map<string, Answer<"session.point">>());
  const [latestAtFirst] = useState(() => wanted.reduce((latest, { id }) => Math.max(latest, id), 0));
  let inConversation: CallDiffs | undefined;
  const isMissing = (point: Point) => {
    if (answers.get(nameOf(point))?.data) return false;
    inConversation ??= diffsByCall(live.store.getState().pages);
    const files = diffsAmong(inConversation, point);
    const cached = files ? { data: { files } } : queries.getQueryData<Answer<"session.point">>(keyOf(point));
    if (cached) answers.set(nameOf(point), cached);
    return !cached?.data;
  };
  // Only the missing ones are watched, as a long turn has thousands. One that has failed holds up no other.
  const recent = wanted.filter(({ id }) => id > latestAtFirst).sort((a, b) => b.id - a.id);
  const missing = [...new Set([...recent, ...wanted])].filter(isMissing);
  const hasFailed = (point: Point) => answers.has(nameOf(point));
  const asked = [...missing.filter(hasFailed), ...missing.filter((it) => !hasFailed(it)).slice(0, REQUESTS_AT_ONCE)];
  const queryFor = (point: Point): UseQueryOptions<Answer<"session.point">> => ({
    ...READ_ONCE,
    queryKey: keyOf(point),
    gcTime: KEPT_MS,
    notifyOnChangeProps: ["data"],
  });
  useQueries({ queries: asked.map(queryFor) }, queries);
  return {
    of: (point: Point) => answers.get(nameOf(point))?.data?.files,
    errorOf: (point: Point) => answers.get(nameOf(point))?.error,
    retry: () => invalidate(queries, ["session.point"]),
  };
}

type CallDiffs = Map<string | null, FileDiff[] | undefined>;

/** In a run of edits the tail soon becomes a past page, so all that are held count. */
function diffsByCall({ past, tail }: Pages): CallDiffs {
  const calls = [...past, tail].flatMap(({ rows }) => rows.flatMap((row) => (row.type === "tool" ? row.call : [])));
  const diffs: CallDiffs = new Map();
  // Some servers repeat ids, and then it is not known which call a point means.
  for (const { id, view } of calls) diffs.set(id, diffs.has(id) ? undefined : diffsOf(view));
  return diffs;
}

/** A recent edit's result has brought its diffs already, so a run of edits needs no request for each. */
function diffsAmong(byCall: CallDiffs, { kind, call, paths, files }: Point): FileDiff[] | undefined {
  const diffs = kind === "edit" ? byCall.get(call) : undefined;
  return diffs?.length === files && diffs.every(({ path }) => paths.includes(path)) ? diffs : undefined;
}
