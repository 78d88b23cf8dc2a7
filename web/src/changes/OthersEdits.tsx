// Keeps the pane current while the session's workers, other sessions in its folder or the programs in its terminals edit
// files. Their edits are no events of the open session, so each is followed for as long as it runs and the pane is open.

import type { SessionInfo } from "@horon/sdk";
import { type ReactNode, useEffect } from "react";
import { useShallow } from "zustand/react/shallow";
import { useLive } from "../conversation/live.ts";
import { FILES, invalidate, invalidateAfterEvents } from "../state/cache.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { useSessions } from "../state/sessions.ts";

const ABOUT_FILES = ["tool_finished", "files_changed", "files_restored"];
const TERMINALS_MS = 1000;

export function OthersEdits({ session: { id, cwd, activity } }: { session: SessionInfo }): ReactNode {
  useTerminalPrograms(id);
  const isNeighbour = (other: SessionInfo) => other.id !== id && other.cwd === cwd && other.activity !== "idle";
  const neighbours = useSessions(
    useShallow(({ byId }) => Object.values(byId).flatMap((it) => (isNeighbour(it) ? it.id : []))),
  );
  const workers = useLive(
    useShallow(({ pages }) =>
      pages.tail.rows.flatMap((row) => (row.type === "tool" && row.call.state === "running" && row.call.worker) || []),
    ),
  );
  return [...new Set([...neighbours, ...(activity === "idle" ? [] : workers)])].map((other) => (
    <Follow key={other} session={other} />
  ));
}

/** A command such as `git pull` may still run when the person comes here from the terminal. No event tells of its end. */
function useTerminalPrograms(session: string): void {
  const { queries } = useConnection();
  const { data } = useCall("terminal.list", useRights().administer ? { session } : null, {
    refetchInterval: ({ state }) =>
      state.data?.data?.terminals.some(({ programs }) => programs[0]) ? TERMINALS_MS : false,
  });
  const shells = data?.terminals.filter(({ job }) => job === null) ?? [];
  const programs = shells.length > 0 ? shells.map(({ programs }) => programs).join(";") : null;
  useEffect(() => {
    if (programs !== null) invalidate(queries, FILES);
  }, [queries, programs]);
}

function Follow({ session }: { session: string }): ReactNode {
  const { client, queries } = useConnection();
  useEffect(() => {
    const closers: (() => void)[] = [];
    const catchUp = () => invalidate(queries, ["git.changes", "session.points"]);
    const follow = (session: string) => {
      // A session that cannot be followed has gone, and edits nothing more.
      const subscription = client.subscribe(session, { onError: catchUp }, (event) => {
        if (event.type === "worker_started") follow(event.worker);
        else if (ABOUT_FILES.includes(event.type)) invalidateAfterEvents(queries, [event]);
      });
      subscription.ready.then(catchUp, () => {});
      closers.push(() => subscription.close());
    };
    follow(session);
    return () => {
      for (const close of closers) close();
      catchUp();
    };
  }, [client, queries, session]);
  return null;
}
