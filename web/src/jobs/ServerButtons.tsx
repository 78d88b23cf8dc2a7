// A button in the session's header for each port that its jobs and shells listen on.

import type { Job, Terminal } from "@horon/sdk";
import { Globe } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useNative } from "../native/context.ts";
import { useActions } from "../state/actions.ts";
import { useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { Menu, MenuItem } from "../ui/Menu.tsx";
import { reportFailure } from "../ui/notices.ts";
import { useHeld, useHeldUnderPointer } from "../ui/steady.ts";
import "./jobs.css";

const MOST_SHOWN = 2;

interface ServerButtonsProps {
  session: string;
  jobs: Job[];
  shells: Terminal[];
}

export default function ServerButtons({ session, jobs, shells }: ServerButtonsProps): ReactNode {
  const { call } = useConnection();
  const { openLink } = useNative();
  const ofJobs = jobs.flatMap(({ id, command, ports }) =>
    ports.map(({ port }) => ({
      port,
      owner: `job ${id}`,
      program: command,
      address: async () => (await call("job.open", { session, port })).url,
    })),
  );
  const ofShells = shells.flatMap(({ programs, ports }) =>
    ports.map(({ port, url }) => ({
      port,
      owner: "your terminal",
      program: programs.join(", "),
      address: async () => url ?? "",
    })),
  );
  const current = [...ofJobs, ...ofShells].map(({ port, owner, program, address }) => ({
    port,
    program,
    title: `Open port ${port} of ${owner}`,
    run: () => address().then(openLink).catch(reportFailure),
  }));
  useActions(current.map(({ title, run }) => ({ title, run, icon: Globe, keywords: "dev server browser" })));
  const [listing, setListing] = useState(false);
  const [servers, holding] = useHeldUnderPointer(useHeld(current, listing));
  return (
    <div className="servers" {...holding}>
      {servers.slice(0, MOST_SHOWN).map(({ port, program, title, run }) => (
        <Button
          key={title}
          small
          icon={Globe}
          aria-label={title}
          title={`${title}: ${revealHidden(program)}`}
          onClick={run}
        >
          {port}
        </Button>
      ))}
      {servers.length > MOST_SHOWN && (
        <Menu
          trigger={
            <Button small aria-label={count(servers.length - MOST_SHOWN, "more port")}>
              +{servers.length - MOST_SHOWN}
            </Button>
          }
          align="end"
          onOpenChange={setListing}
        >
          {servers.slice(MOST_SHOWN).map(({ title, run }) => (
            <MenuItem key={title} icon={Globe} onSelect={run}>
              {title}
            </MenuItem>
          ))}
        </Menu>
      )}
    </div>
  );
}
