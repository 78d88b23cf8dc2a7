// The ledger at a glance: how much went, to whom, and the size of each request.

import type { EgressPage } from "@horon/sdk";
import { Globe, Laptop } from "lucide-react";
import { type ReactNode, useState } from "react";
import { count, formatBytes, formatWhen } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { describeAmount } from "./connections.ts";
import { isLoopback, purposeOf } from "./ledger.ts";

const BARS = 48;
const HOSTS_AT_FIRST = 5;

export function Summary({ page, onOpen }: { page: EgressPage; onOpen: (id: number) => void }): ReactNode {
  const hosts = page.hosts.toSorted((a, b) => b.bytes - a.bytes);
  const bytes = hosts.reduce((sum, { bytes }) => sum + bytes, 0);
  const requests = page.entries.filter(({ connection }) => !connection);
  const [all, setAll] = useState(false);
  return (
    <div className="sent-summary">
      <h2>
        <strong>{formatBytes(bytes)}</strong> sent in {describeAmount(page)} to {count(hosts.length, "host")}
      </h2>
      {requests.length > 1 && requests.some(({ bytes }) => bytes > 0) && (
        <Chart entries={requests.slice(-BARS)} onOpen={onOpen} />
      )}
      <ul className="sent-hosts" aria-label="Hosts">
        {(all ? hosts : hosts.slice(0, HOSTS_AT_FIRST)).map(({ host, bytes }) => (
          <li key={host}>
            {isLoopback(host) ? <Laptop /> : <Globe />}
            <strong className="truncate" title={host}>
              {host}
            </strong>
            <span className="spacer faint truncate">{isLoopback(host) && "this computer"}</span>
            <span className="faint">{describeAmount(page, host)}</span>
            <span className="sent-size">{formatBytes(bytes)}</span>
          </li>
        ))}
        {hosts.length > HOSTS_AT_FIRST && (
          <li>
            <Button small variant="ghost" aria-expanded={all} onClick={() => setAll(!all)}>
              {all ? "Fewer hosts" : count(hosts.length - HOSTS_AT_FIRST, "more host")}
            </Button>
          </li>
        )}
      </ul>
    </div>
  );
}

/** For the eye and the pointer. The list of requests says the same, and serves the keyboard. */
function Chart({ entries, onOpen }: Pick<EgressPage, "entries"> & { onOpen: (id: number) => void }): ReactNode {
  const [pointed, setPointed] = useState<number>();
  const largest = Math.max(...entries.map(({ bytes }) => bytes), 1);
  const entry = entries.find(({ id }) => id === pointed);
  return (
    <div className="sent-chart" aria-hidden>
      <div onPointerLeave={() => setPointed(undefined)}>
        {entries.map(({ id, bytes, purpose }) => (
          <button
            key={id}
            type="button"
            tabIndex={-1}
            data-aside={purpose !== "turn"}
            onPointerEnter={() => setPointed(id)}
            onClick={() => onOpen(id)}
          >
            <span style={{ height: `${(100 * bytes) / largest}%` }} />
          </button>
        ))}
      </div>
      <p>
        <span>{entry ? `${entry.id} · ${purposeOf(entry)} · ${formatWhen(entry.time)}` : "Size of each request"}</span>
        <span>{entry ? formatBytes(entry.bytes) : `up to ${formatBytes(largest)}`}</span>
      </p>
    </div>
  );
}
