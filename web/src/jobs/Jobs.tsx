// The commands that a session runs in the background. They send no events, so the list is polled while one runs.
// Nothing that a job does moves another's card: new ones come last, none leaves, and each keeps its height.

import type { Job, SessionInfo } from "@horon/sdk";
import { Activity, ChevronRight, Square, SquareTerminal } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { asPrinted } from "../conversation/tools/describe.ts";
import { type Answer, useCall, useConnection } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { showPane } from "../state/view.ts";
import { chooseTerminal } from "../terminal/choices.ts";
import { formatDuration, formatWhen } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button, CopyButton, IconButton } from "../ui/Button.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Empty, Failure } from "../ui/states.tsx";
import { useSeen } from "../ui/steady.ts";
import { Output } from "./Output.tsx";
import { Ports } from "./Ports.tsx";
import "./jobs.css";

const POLL_MS = 500;

const POLLED = {
  refetchInterval: ({ state }: { state: { data?: Answer<"job.list"> } }) =>
    state.data?.data?.jobs.some((job) => job.running) ? POLL_MS : false,
  // An unchanged list is drawn again too, which moves the running times on.
  structuralSharing: false,
};

/** A new daemon counts its jobs from 1 again. */
const identify = ({ id, started }: Job) => `${id}:${started}`;
const showLast = (list: HTMLElement | null) => list?.lastElementChild?.scrollIntoView({ block: "nearest" });

export default function Jobs({ session }: { session: SessionInfo }): ReactNode {
  const { data, error, reload } = useCall("job.list", { session: session.id }, POLLED);
  const jobs = useSeen(data?.jobs, identify);
  if (!data) return <Awaited what="The jobs" error={error} reload={reload} />;
  if (jobs.length === 0) {
    return (
      <Empty icon={Activity} title="No background jobs">
        When the agent leaves a command running, such as a dev server or a watcher, you can follow it, open its port and
        stop it here.
      </Empty>
    );
  }
  return (
    <div className="pane-scroll">
      <ul className="jobs" ref={showLast}>
        {jobs.map(({ gone, ...job }, index) => (
          <JobCard
            key={identify(job)}
            session={session.id}
            job={gone ? { ...job, running: false, terminal: null } : job}
            lost={gone && job.running}
            latest={index === jobs.length - 1}
            alone={jobs.length === 1}
          />
        ))}
      </ul>
      <p className="pane-note">Jobs go on when the window closes, and end with the daemon.</p>
    </div>
  );
}

interface JobCardProps {
  session: string;
  job: Job;
  /** Whether it was running when the daemon went. */
  lost: boolean;
  latest: boolean;
  alone: boolean;
}

function JobCard({ session, job, lost, latest, alone }: JobCardProps): ReactNode {
  const { call, keyOf } = useConnection();
  const { administer } = useRights();
  const [open, setOpen] = useState(job.running || latest);
  const [atFirst] = useState({ running: job.running, alone });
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
  const showTerminal = () => {
    chooseTerminal(keyOf(session), job.terminal);
    showPane("terminal");
  };
  return (
    <li className="job card" data-state={job.running ? "running" : job.exit_code ? "failed" : "ended"}>
      <div className="job-head">
        <button ref={heading} type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight className="chevron" />
          <code className={open ? undefined : "truncate"}>{revealHidden(job.command)}</code>
        </button>
        <div className="job-facts">
          <span className="job-state">
            {lost ? "Ended with the daemon" : stopping && job.running ? "Stopping…" : stateOf(job)}
          </span>
          <span className="spacer truncate">
            Job {job.id} · started {formatWhen(job.started)}
          </span>
          {job.running && job.terminal && administer && (
            <IconButton
              small
              icon={SquareTerminal}
              label={`Show the terminal of job ${job.id}`}
              onClick={showTerminal}
            />
          )}
          {job.running && (
            <Button small icon={Square} aria-label={`Stop job ${job.id}`} disabled={stopping} onClick={stop}>
              Stop
            </Button>
          )}
          <span className="job-copy">
            {output && (
              <CopyButton text={output} label={job.omitted_bytes ? "Copy the end of the output" : "Copy the output"} />
            )}
          </span>
        </div>
      </div>
      {error !== undefined && <Failure title="It was not stopped" error={error} onRetry={stop} />}
      {open && (
        <div className="job-body" data-grows={atFirst.running} data-alone={atFirst.alone}>
          <Output job={job} />
          {job.running && job.ports.length > 0 && <Ports session={session} ports={job.ports} />}
        </div>
      )}
    </li>
  );
}

function stateOf({ running, started, exit_code }: Job): string {
  if (running) return `Running for ${formatDuration(Math.max(Date.now() - started, 0))}`;
  if (exit_code === null) return "Stopped";
  return exit_code === 0 ? "Finished" : `Failed with exit ${exit_code}`;
}
