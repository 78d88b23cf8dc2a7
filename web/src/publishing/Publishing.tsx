// The foot of the Changes pane. Where there is a remote it loads the strip that pushes and follows a pull request.

import type { SessionInfo } from "@horon/sdk";
import { lazy, type ReactNode, useEffect } from "react";
import { useCall } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { notify, reportFailure } from "../ui/notices.ts";
import { Boundary } from "../ui/states.tsx";
import { useRequest, useRequested } from "./requests.ts";

const Strip = lazy(() => import("./Strip.tsx"));

export function Publishing({ session }: { session: SessionInfo }): ReactNode {
  const { cwd } = session;
  const { administer } = useRights();
  const status = useCall("git.status", { cwd });
  const { data: upstream, error } = useCall("git.upstream", administer && status.data?.root ? { cwd } : null);
  const request = useRequested(session.id);
  const failure = status.error ?? error;
  const hasNoRemote = status.data?.root === null || upstream?.remotes.length === 0;

  useEffect(() => {
    if (!request || !(failure || hasNoRemote)) return;
    useRequest.setState(null, true);
    if (failure) reportFailure(failure);
    else notify("This folder has no git remote to push to. Add one with `git remote add origin URL`.");
  }, [request, failure, hasNoRemote]);

  if (error) return <p className="pane-foot faint">{error.message}</p>;
  if (!upstream || hasNoRemote) return null;
  return (
    <Boundary>
      <Strip key={`${session.id} ${upstream.branch}`} session={session} upstream={upstream} />
    </Boundary>
  );
}
