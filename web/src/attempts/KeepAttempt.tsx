// Ends the attempts, once the person has seen what comes into the project and all that is cleared away.

import type { Attempt, AttemptLosses, SessionInfo } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { setScope } from "../changes/scope.ts";
import { turnsOf } from "../conversation/turns.ts";
import { type Connection, useCall, useConnection, useHome } from "../state/connection.ts";
import { titleOf } from "../state/sessions.ts";
import { newSessionOn, openSession, showPane } from "../state/view.ts";
import { count, nameSome } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { withTilde } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { Losses } from "../ui/Losses.tsx";
import { notify, reportFailure } from "../ui/notices.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Failure } from "../ui/states.tsx";
import { MergeWorktree } from "../worktrees/MergeWorktree.tsx";
import { stopped } from "../worktrees/RemoveWorktree.tsx";
import { isAtWork, nameOf } from "./words.ts";

interface KeepProps {
  attempts: Attempt[];
  /** The session of the attempt to keep. Without it, all are discarded. */
  kept?: string;
  onClose: () => void;
}

export function KeepAttempt({ attempts, kept, onClose }: KeepProps): ReactNode {
  const connection = useConnection();
  const [merging, setMerging] = useState(false);
  const winner = attempts.find(({ session }) => session.id === kept);
  const running = attempts.filter(({ session }) => isAtWork(session));
  const params = { session: kept ?? attempts[0]?.session.id ?? "", none: kept === undefined };
  // What a running attempt would lose changes by the second, so nothing is listed until all have ended.
  const asked = useCall("attempts.losses", running.length > 0 ? null : params, { refetchOnWindowFocus: false });
  const { data } = asked;
  const branch = winner?.session.worktree;
  if (merging && branch) {
    return <MergeWorktree cwd={winner.session.project} branch={branch} session={winner.session} onClose={onClose} />;
  }

  const keep = async () => {
    if (!data) return;
    const { warnings } = await connection.call("attempts.keep", { ...params, shown: data.digest });
    if (winner) await review(connection, winner.session, data.cwd);
    else newSessionOn(connection.id, data.cwd);
    if (warnings.length > 0) reportFailure(warnings.join(" "));
    else
      notify(winner ? `Kept ${nameOf(winner)}: ${count(data.files.length, "file")} changed.` : "Discarded them all.");
  };
  const stop = () => Promise.all(running.map(({ session }) => turnsOf(connection, session.id).stop()));
  const others = attempts.length > 2 ? "the others" : "the other";
  return (
    <Confirm
      title={winner ? `Keep ${nameOf(winner)}?` : "Discard all attempts?"}
      size="medium"
      action={winner ? `Keep it and discard ${others}` : "Discard all"}
      failureTitle={winner ? "It was not kept" : "Nothing was discarded"}
      danger={!winner}
      disabled={!data || data.conflicts.length > 0}
      onConfirm={keep}
      onClose={onClose}
    >
      {running.length > 0 ? (
        <>
          <p>A turn is running in {running.map(nameOf).join(" and ")}. Wait for it to end, or stop it.</p>
          <div>
            <Button onClick={stop}>{running.length > 1 ? "Stop them" : "Stop it"}</Button>
          </div>
        </>
      ) : !data ? (
        <Awaited what="The attempts' work" error={asked.error} reload={asked.reload} />
      ) : data.conflicts.length > 0 ? (
        <Failure title="It conflicts with the project" error={describeConflict(data.conflicts)}>
          <Button onClick={() => setMerging(true)}>Merge its worktree…</Button>
        </Failure>
      ) : (
        <Consequences attempts={attempts} winner={winner} listed={data} />
      )}
    </Confirm>
  );
}

function describeConflict(paths: string[]): string {
  const cause = `${nameSome(paths.map(revealHidden), 5)} changed in the project too since the attempts began.`;
  return `${cause} Revert that change. Or commit it and merge this attempt's worktree, where you or the agent can resolve the conflict.`;
}

function Consequences(props: { attempts: Attempt[]; winner?: Attempt; listed: AttemptLosses }): ReactNode {
  const { attempts, winner, listed } = props;
  const folder = <strong>{withTilde(listed.cwd, useHome())}</strong>;
  const { files, removed } = listed;
  const worktrees = `${count(removed.length, "worktree")} and ${removed.length === 1 ? "its branch are" : "their branches are"} removed.`;
  const lossesOf = (attempt: Attempt) => {
    const own = removed.find(({ session }) => session === attempt.session.id);
    const losses = own ? [...own.losses, ...stopped(own.jobs)] : [];
    const title = attempt === winner ? `Not brought along from ${nameOf(attempt)}` : `Lost with ${nameOf(attempt)}`;
    return losses.length > 0 && <Losses key={attempt.session.id} title={title} losses={losses} />;
  };
  return (
    <>
      {!winner && <p>{folder} stays as it is.</p>}
      {winner && files.length === 0 && <p>No file changes in {folder}: this attempt has nothing that it lacks.</p>}
      {files.length > 0 && (
        <>
          <p>
            Its work changes {count(files.length, "file")} in {folder}, beside your own changes. Nothing is committed: a
            new session opens there, for you to review and commit.
          </p>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long list scrolls, also by keys */}
          <pre className="attempt-output" tabIndex={0}>
            {files.map(revealHidden).join("\n")}
          </pre>
        </>
      )}
      <p>
        {worktrees} The conversations can still be read, but cannot go on.{" "}
        {winner ? "Those that are not kept are archived." : "They are archived."}
      </p>
      {attempts.map(lossesOf)}
    </>
  );
}

/** The work is in the project by now, so a session that cannot be made is no failure of the keeping. */
async function review({ id, call, sessions }: Connection, winner: SessionInfo, cwd: string): Promise<void> {
  const { profile, model, effort, mode } = winner.settings;
  const settings = { profile, model, effort, mode: mode === "full" ? undefined : mode };
  try {
    const session = await call("session.create", { cwd, title: titleOf(winner), settings });
    sessions.note(session);
    openSession(session.id, null, id);
    setScope("head");
    showPane("changes");
  } catch (error) {
    reportFailure(error);
  }
}
