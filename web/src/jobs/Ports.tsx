// The ports that a job listens on. One in the sandbox is out of the person's reach until it is opened here,
// and one on another computer cannot be opened: its address would lead to this computer's own port of that number.

import type { JobPort } from "@horon/sdk";
import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import { useNative } from "../native/context.ts";
import { useComputer } from "../state/connection.ts";
import { Button, CopyButton } from "../ui/Button.tsx";
import { Failure } from "../ui/states.tsx";
import { useHeldUnderPointer } from "../ui/steady.ts";
import { useTask } from "../ui/useTask.ts";

export function Ports({ session, ports }: { session: string; ports: JobPort[] }): ReactNode {
  const {
    kind,
    name,
    connection: { call },
  } = useComputer();
  const { openLink } = useNative();
  const task = useTask();
  const [numbers, holding] = useHeldUnderPointer(ports.map(({ port }) => port));
  const shown = numbers.map((port) => ({ port, url: null, ...ports.find((listed) => listed.port === port) }));
  const open = (port: number) => task.run(async () => openLink((await call("job.open", { session, port })).url));
  if (kind !== "local") {
    return (
      <ul className="job-ports" aria-label="Ports">
        {ports.map(({ port }) => (
          <li key={port}>
            <strong>Port {port}</strong>
            <span className="spacer truncate faint">on {name}, and can be opened only there</span>
          </li>
        ))}
      </ul>
    );
  }
  return (
    <>
      {task.error !== undefined && <Failure title="The port was not opened" error={task.error} />}
      <ul className="job-ports" aria-label="Ports" {...holding}>
        {shown.map(({ port, url }) => (
          <li key={port}>
            <strong>Port {port}</strong>
            <span className="spacer truncate faint" title={url ?? undefined}>
              {url === null ? "only in the sandbox" : `at ${url}`}
            </span>
            {url !== null && <CopyButton text={url} label={`Copy the address of port ${port}`} />}
            <Button
              small
              icon={ExternalLink}
              aria-label={`Open port ${port} in the browser`}
              title={url === null ? "Forwards the port to this computer until the job ends, and opens it" : undefined}
              onClick={() => open(port)}
            >
              Open
            </Button>
          </li>
        ))}
      </ul>
    </>
  );
}
