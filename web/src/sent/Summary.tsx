// The ledger at a glance: how much went, to whom, and the size of each request.

import type { EgressPage } from "@horon/sdk";
import { Globe, Laptop } from "lucide-react";
import { type ReactNode, useState } from "react";
import { count, formatBytes, formatWhen } from "../text/format.ts";
import { isLoopback, purposeOf } from "./ledger.ts";

const BARS = 48;

export function Summary({ page, onOpen }: { page: EgressPage; onOpen: (id: number) => void }): ReactNode {
  const hosts = page.hosts.toSorted((a, b) => b.bytes - a.bytes);
  const bytes = hosts.reduce((sum, { bytes }) => sum + bytes, 0);
  const requests = hosts.reduce((sum, { requests }) => sum + requests, 0);
  return (
    <div className="sent-summary">
      <h2>
        <strong>{formatBytes(bytes)}</strong> sent in {count(requests, "request")} to {count(hosts.length, "host")}
      </h2>
      {page.entries.length > 1 && bytes > 0 && <Chart entries={page.entries.slice(-BARS)} onOpen={onOpen} />}
      <ul className="sent-hosts" aria-label="Hosts">
        {hosts.map(({ host, requests, bytes }) => (
          <li key={host}>
            {isLoopback(host) ? <Laptop /> : <Globe />}
            <strong className="truncate" title={host}>
              {host}
            </strong>
            <span className="spacer faint truncate">{isLoopback(host) && "this computer"}</span>
            <span className="faint">{count(requests, "request")}</span>
            <span className="sent-size">{formatBytes(bytes)}</span>
          </li>
        ))}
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
