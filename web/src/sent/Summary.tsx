// The ledger at a glance: how much went, to whom, and the size of each request.

import type { EgressPage, HostTotal } from "@horon/sdk";
import { CornerDownRight, Globe, Laptop, Split } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useComputerInWords } from "../state/connection.ts";
import { count, formatBytes, formatWhen } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { isLoopback } from "../text/urls.ts";
import { Button } from "../ui/Button.tsx";
import { describeAmount } from "./connections.ts";
import { isByGit, purposeOf } from "./ledger.ts";

const BARS = 48;
const HOSTS_AT_FIRST = 5;

export function Summary({ page, onOpen }: { page: EgressPage; onOpen: (id: number) => void }): ReactNode {
  const hosts = page.hosts.toSorted((a, b) => b.bytes - a.bytes);
  const bytes = hosts.reduce((sum, { bytes }) => sum + bytes, 0);
  const requests = page.entries.filter((entry) => !entry.connection && !entry.unsent && !isByGit(entry));
  const reached = hosts.filter(({ requests }) => requests > 0).length;
  const unsent = hosts.reduce((sum, { unsent = 0 }) => sum + unsent, 0);
  const byGit = page.entries.some((entry) => isByGit(entry) && !entry.unsent);
  const onward = new Set(hosts.flatMap(({ sent_to = [] }) => sent_to.map(({ host }) => host))).size;
  const [all, setAll] = useState(false);
  return (
    <div className="sent-summary">
      {reached === 0 ? (
        <h2>
          <strong>Nothing</strong> was sent
        </h2>
      ) : (
        <h2>
          <strong>{formatBytes(bytes)}</strong> sent in {describeAmount(page)} to {count(reached, "host")}
          {onward > 0 && `, and on to ${onward} more`}
        </h2>
      )}
      {(unsent > 0 || byGit) && (
        <p className="faint">
          {unsent > 0 && `${count(unsent, "attempt")} sent nothing, and ${unsent === 1 ? "is" : "are"} not counted. `}
          {byGit && "The bytes that git sent are not known."}
        </p>
      )}
      {requests.length > 1 && requests.some(({ bytes }) => bytes > 0) && (
        <Chart entries={requests.slice(-BARS)} onOpen={onOpen} />
      )}
      <ul className="sent-hosts" aria-label="Hosts">
        {(all ? hosts : hosts.slice(0, HOSTS_AT_FIRST)).map((total) => (
          <Host
            key={total.host}
            total={total}
            amount={total.requests > 0 ? describeAmount(page, total.host) : "not reached"}
          />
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

/** A router is never called this computer, as what it is sent does not stay there. */
function Host({ total, amount }: { total: HostTotal; amount: string }): ReactNode {
  const { host, bytes, router, sent_to = [] } = total;
  const computer = useComputerInWords();
  const isHere = !router && isLoopback(host);
  const Icon = router ? Split : isHere ? Laptop : Globe;
  return (
    <>
      <li>
        <Icon />
        <strong className="truncate" title={host}>
          {host}
        </strong>
        <span className="spacer faint truncate">{router ? "router" : isHere && computer}</span>
        <span className="faint">{amount}</span>
        <span className="sent-size">{formatBytes(bytes)}</span>
      </li>
      {sent_to.map(({ account, host, requests }) => (
        <li key={`${account}=${host}`} data-onward>
          <CornerDownRight aria-label="On to" />
          <strong className="truncate" title={revealHidden(host)}>
            {revealHidden(host)}
          </strong>
          <span className="spacer faint truncate">{revealHidden(account)}</span>
          <span className="faint">{count(requests, "request")}</span>
          <span className="sent-size" />
        </li>
      ))}
    </>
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
