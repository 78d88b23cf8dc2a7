// Connections, by what made them and by host.

import type { EgressEntry } from "@horon/sdk";
import { type ReactNode, useMemo, useState } from "react";
import { count, formatBytes, formatWhen } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { byCommand, type CommandUse, type HostUse, isRemoteAccess } from "./connections.ts";
import { purposeOf } from "./ledger.ts";
import "./connections.css";

const HOSTS_AT_FIRST = 6;
const CAUSES_SHOWN = 3;

export function Connections({ entries, working }: { entries: EgressEntry[]; working: boolean }): ReactNode {
  const commands = useMemo(() => byCommand(entries, working), [entries, working]);
  return (
    <div className="connections">
      <p>
        What a connection carried is not kept, and secrets in it are not masked. Its bytes are counted when it closes.
      </p>
      <ul aria-label="Connections">
        {commands.map((use) => (
          <Command key={`${use.purpose}:${use.command}`} {...use} />
        ))}
      </ul>
    </div>
  );
}

function Command({ purpose, command, time, hosts }: CommandUse): ReactNode {
  const [all, setAll] = useState(false);
  return (
    <li className="card">
      <div className="connections-command">
        {!isRemoteAccess(purpose) ? (
          <code className="spacer" title={revealHidden(command)}>
            {revealHidden(command)}
          </code>
        ) : (
          <strong className="spacer truncate">
            {purpose === "device" ? `With ${revealHidden(command)}, encrypted from end to end` : purposeOf({ purpose })}
          </strong>
        )}
        <span className="faint">{formatWhen(time)}</span>
      </div>
      <ul>
        {(all ? hosts : hosts.slice(0, HOSTS_AT_FIRST)).map((use) => (
          <Host key={use.host} {...use} />
        ))}
      </ul>
      {hosts.length > HOSTS_AT_FIRST && (
        <div className="card-bar">
          <Button small variant="ghost" aria-expanded={all} onClick={() => setAll(!all)}>
            {all ? "Fewer hosts" : count(hosts.length - HOSTS_AT_FIRST, "more host")}
          </Button>
        </div>
      )}
    </li>
  );
}

function Host({ host, connections, sent, received, open, uncounted, failures }: HostUse): ReactNode {
  const failed = [...failures.values()].reduce((sum, times) => sum + times, 0);
  const causes = [...failures].sort(([, a], [, b]) => b - a);
  return (
    <li className="connections-host">
      <strong>{host}</strong>
      <p>
        <span>{count(connections, "connection")}</span>
        {open > 0 && <span className="connections-open">{open} still open</span>}
        {failed > 0 && <span className="connections-failed">{failed} failed</span>}
        {uncounted > 0 && <span title="The daemon ended while they were open">{uncounted} not counted</span>}
        {connections > open + uncounted + failed && (
          <span className="connections-bytes">
            {formatBytes(sent)} sent · {formatBytes(received)} received
          </span>
        )}
      </p>
      {causes.slice(0, CAUSES_SHOWN).map(([cause, times]) => (
        <p key={cause}>{causes.length > 1 ? `${times} × ${cause}` : cause}</p>
      ))}
      {causes.length > CAUSES_SHOWN && <p>and {count(causes.length - CAUSES_SHOWN, "other cause")}</p>}
    </li>
  );
}
