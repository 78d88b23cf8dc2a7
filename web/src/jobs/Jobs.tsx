// The commands that a session runs in the background. They send no events, so the list is polled while one runs.

import type { Job, SessionInfo } from "@horon/sdk";
import { ChevronRight, Square, SquareTerminal } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { asPrinted } from "../conversation/tools/describe.ts";
import { type Answer, useCall, useConnection } from "../state/connection.ts";
import { formatDuration, formatWhen } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button, CopyButton } from "../ui/Button.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Empty, Failure } from "../ui/states.tsx";
import { Ports } from "./Ports.tsx";
import "./jobs.css";

const POLL_MS = 500;

const POLLED = {
  refetchInterval: ({ state }: { state: { data?: Answer<"job.list"> } }) =>
    state.data?.data?.jobs.some((job) => job.running) ? POLL_MS : false,
  // An unchanged list is drawn again too, which moves the running times on.
  structuralSharing: false,
};

export default function Jobs({ session }: { session: SessionInfo }): ReactNode {
  const { data, error, reload } = useCall("job.list", { session: session.id }, POLLED);
  if (!data) return <Awaited what="The jobs" error={error} reload={reload} />;
  if (data.jobs.length === 0) {
    return (
      <Empty icon={SquareTerminal} title="No background jobs">
        When the agent leaves a command running, such as a dev server or a watcher, you can follow it, open its port and
        stop it here.
      </Empty>
    );
  }
  return (
    <div className="pane-scroll">
      <ul className="jobs">
        {data.jobs.toReversed().map((job, index) => (
          <JobCard key={`${job.id}:${job.started}`} session={session.id} job={job} latest={!index} />
        ))}
      </ul>
      <p className="pane-note">Jobs go on when the window closes, and end with the daemon.</p>
    </div>
  );
}

function JobCard({ session, job, latest }: { session: string; job: Job; latest: boolean }): ReactNode {
  const { call } = useConnection();
  const [open, setOpen] = useState(job.running || latest);
  const [stopping, setStopping] = useState(false);
  const [error, setError] = useState<unknown>();
  const heading = useRef<HTMLButtonElement>(null);
  const output = asPrinted(job.output);
  const stop = () => {
    // The button is about to go, and the keyboard's place would go with it.
    heading.current?.focus();
    setStopping(true);
    setError(undefined);
    call("job.stop", { session, job: job.id }).catch((error: unknown) => {
      setStopping(false);
      setError(error);
    });
  };
  return (
    <li className="job card" data-state={job.running ? "running" : job.exit_code ? "failed" : "ended"}>
      <div className="job-head">
        <button ref={heading} type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight className="chevron" />
          <code className={open ? undefined : "truncate"}>{revealHidden(job.command)}</code>
        </button>
        <div className="job-facts">
          <span className="job-state">{stateOf(job)}</span>
          <span className="spacer truncate">
            Job {job.id} · started {formatWhen(job.started)}
          </span>
          {output && <CopyButton text={output} label="Copy the output" />}
          {job.running && (
            <Button small icon={Square} aria-label={`Stop job ${job.id}`} disabled={stopping} onClick={stop}>
              {stopping ? "Stopping…" : "Stop"}
            </Button>
          )}
        </div>
      </div>
      {job.running && job.ports.length > 0 && <Ports session={session} ports={job.ports} />}
      {error !== undefined && <Failure title="It was not stopped" error={error} onRetry={stop} />}
      {open && <Output job={job} text={output} />}
    </li>
  );
}

function stateOf({ running, started, exit_code }: Job): string {
  if (running) return `Running for ${formatDuration(Math.max(Date.now() - started, 0))}`;
  if (exit_code === null) return "Stopped";
  return exit_code === 0 ? "Finished" : `Failed with exit ${exit_code}`;
}

/** Follows the end of the output, unless the person has scrolled away from it. */
function Output({ job, text }: { job: Job; text: string }): ReactNode {
  const box = useRef<HTMLPreElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (text && following.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [text]);
  if (!text) return <p className="job-silent">{job.running ? "No output yet." : "It printed nothing."}</p>;
  return (
    <pre
      ref={box}
      className="job-output"
      role="log"
      aria-live="off"
      aria-label={`Output of job ${job.id}`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        following.current = scrollHeight - scrollTop - clientHeight < 8;
      }}
    >
      {text}
    </pre>
  );
}
