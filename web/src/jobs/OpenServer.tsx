// Finds the servers that a session's jobs and shells run, for its header. It polls only while a program runs in one.

import type { SessionInfo } from "@horon/sdk";
import { lazy, type ReactNode, Suspense } from "react";
import { useCall, useComputer } from "../state/connection.ts";

const ServerButtons = lazy(() => import("./ServerButtons.tsx"));

const POLL_MS = 2000;

export function OpenServer({ session: { id } }: { session: SessionInfo }): ReactNode {
  // Another computer's port cannot be opened here.
  const params = useComputer().kind === "local" ? { session: id } : null;
  const jobs = useCall("job.list", params, {
    refetchInterval: ({ state }) => (state.data?.data?.jobs.some(({ running }) => running) ? POLL_MS : false),
  }).data?.jobs.filter(({ running }) => running);
  const shells = useCall("terminal.list", params, {
    refetchInterval: ({ state }) => (state.data?.data?.terminals.some(({ programs }) => programs[0]) ? POLL_MS : false),
  }).data?.terminals.filter(({ programs }) => programs[0]);
  if (!jobs?.[0] && !shells?.[0]) return null;
  return (
    <Suspense>
      <ServerButtons key={id} session={id} jobs={jobs ?? []} shells={shells ?? []} />
    </Suspense>
  );
}
