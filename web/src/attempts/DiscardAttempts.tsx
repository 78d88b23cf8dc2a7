// Removes the attempts' worktrees, once the person has seen all that goes with them.

import type { Attempt, AttemptLosses } from "@horon/sdk";
import type { ReactNode } from "react";
import { turnsOf } from "../conversation/turns.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { newSessionOn } from "../state/view.ts";
import { count } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { Losses } from "../ui/Losses.tsx";
import { notify, reportFailure } from "../ui/notices.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { stopped } from "../worktrees/RemoveWorktree.tsx";
import { goOnIn } from "./keep.ts";
import { isAtWork, nameOf } from "./words.ts";

export function DiscardAttempts({ attempts, onClose }: { attempts: Attempt[]; onClose: () => void }): ReactNode {
  const connection = useConnection();
  const stopping = useTask();
  const kept = attempts.find(({ kept }) => kept)?.kept;
  const running = attempts.filter(({ session }) => isAtWork(session));
  const { id: session = "", project } = attempts[0]?.session ?? {};
  // What a running attempt would lose changes by the second, so nothing is listed until all have ended.
  const asked = useCall("attempts.losses", running.length > 0 ? null : { session }, { refetchOnWindowFocus: false });
  const { data } = asked;
  const discard = async () => {
    if (!data) return;
    const { warnings } = await connection.call("attempts.keep", { session, discard: data.digest });
    if (kept) await goOnIn(connection, kept.session).catch(reportFailure);
    else newSessionOn(connection.id, project);
    if (warnings.length > 0) reportFailure(warnings.join(" "));
    else notify(`Removed ${count(data.removed.length, "worktree")}.`);
  };
  const stop = () => stopping.run(() => Promise.all(running.map((it) => turnsOf(connection, it.session.id).stop())));
  return (
    <Confirm
      title={kept ? "Remove the attempts' worktrees?" : "Discard all attempts?"}
      size="medium"
      action={kept ? "Remove them" : "Discard all"}
      failureTitle="Nothing was removed"
      danger
      disabled={!data}
      onConfirm={discard}
      onClose={onClose}
    >
      {running.length > 0 ? (
        <>
          <p>A turn is running in {running.map(nameOf).join(" and ")}. Wait for it to end, or stop it.</p>
          {stopping.error !== undefined && <Failure error={stopping.error} />}
          <div>
            <Button onClick={stop}>{running.length > 1 ? "Stop them" : "Stop it"}</Button>
          </div>
        </>
      ) : data ? (
        <Consequences attempts={attempts} listed={data} />
      ) : (
        <Awaited what="The attempts' work" error={asked.error} reload={asked.reload} />
      )}
    </Confirm>
  );
}

function Consequences({ attempts, listed: { removed } }: { attempts: Attempt[]; listed: AttemptLosses }): ReactNode {
  const lossesOf = (attempt: Attempt) => {
    const own = removed.find(({ session }) => session === attempt.session.id);
    const losses = own ? [...own.losses, ...stopped(own.jobs)] : [];
    const title = `Lost with ${nameOf(attempt)}`;
    return losses.length > 0 && <Losses key={attempt.session.id} title={title} losses={losses} />;
  };
  return (
    <>
      <p>
        {count(removed.length, "worktree")} and {removed.length === 1 ? "its branch" : "their branches"} are removed.
        The attempts' conversations stay in the archive, but cannot go on. Your project stays as it is
        {attempts.some(({ kept }) => kept) && ", with the work and the conversation that you kept"}.
      </p>
      {attempts.map(lossesOf)}
    </>
  );
}
