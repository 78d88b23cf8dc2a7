// The ledger by request, by file and by secret, where every row leads to a request, and by connection.

import type { EgressEntry, EgressPage } from "@horon/sdk";
import { FileText, MonitorSmartphone, ShieldCheck, Terminal } from "lucide-react";
import { type ReactNode, useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { count, formatBytes, formatWhen, nameSome } from "../text/format.ts";
import { baseName } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Segments } from "../ui/Segments.tsx";
import { Connections } from "./Connections.tsx";
import { stepsOf } from "./connections.ts";
import { type Item, isByGit, itemsOf, namesByFirstRequest, purposeOf } from "./ledger.ts";
import { placeholderFor } from "./marks.ts";
import { OnwardLine } from "./OnwardLine.tsx";
import { useGist } from "./useGist.ts";

const NAMED_IN_A_ROW = 3;

interface ListsProps {
  owner: string | null;
  page: EgressPage;
  /** Whether a command can be running. */
  working: boolean;
  shortPath: (path: string) => string;
  onOpen: (id: number, query?: string) => void;
  loadOlder: () => void;
}

export function Lists({ owner, page, working, shortPath, onOpen, loadOlder }: ListsProps): ReactNode {
  const [view, setView] = useState<"requests" | "files" | "secrets" | "connections">("requests");
  const bar = useRef<HTMLDivElement>(null);
  const { entries, before } = page;
  const files = useMemo(() => itemsOf(entries, "files"), [entries]);
  const secrets = useMemo(() => itemsOf(entries, "secrets"), [entries]);
  const connections = entries.filter(({ connection }) => connection).length;
  const requests = entries.length - connections;
  const views = [
    { value: "requests", label: "Requests", amount: entries.filter((it) => !it.connection && !it.unsent).length },
    { value: "files", label: "Files", amount: files.length },
    { value: "secrets", label: "Masked secrets", amount: secrets.length },
    ...(connections > 0 ? [{ value: "connections", label: "Connections", amount: connections } as const] : []),
  ] as const;
  const showConnections = () => {
    // The row that was used is about to be hidden, and the keyboard's place would go with it.
    flushSync(() => setView("connections"));
    bar.current?.querySelector<HTMLElement>("[aria-checked=true]")?.focus();
  };
  return (
    <div>
      <div ref={bar} className="pane-bar sent-sticky">
        <Segments small label="List by" options={views} value={view} onChange={setView} />
      </div>
      <div hidden={view !== "requests"}>
        <Requests {...{ owner, page, files, secrets, onOpen, showConnections }} />
      </div>
      {view === "connections" && <Connections entries={entries} working={working} />}
      {view === "files" && (
        <Items items={files} icon={<FileText />} name={shortPath} verb="In" onOpen={({ first }) => onOpen(first)}>
          No file is known to be in these requests.
        </Items>
      )}
      {view === "files" && owner !== null && (
        <p className="sent-caveat">
          A file that a command printed is listed if the command or its output names it. Horon cannot tell where other
          output of commands and MCP servers came from. To be sure about some text, open a request and search for it.
        </p>
      )}
      {view === "secrets" && (
        <Items
          items={secrets}
          icon={<ShieldCheck />}
          name={String}
          verb="Kept out of"
          onOpen={({ first, name }) => onOpen(first, placeholderFor(name))}
        >
          No secret was masked in these requests. When one is, the model gets a placeholder and its name is listed here.
        </Items>
      )}
      {before !== null && (
        <p className="sent-older">
          These lists cover the latest {count(requests, "request")}
          {connections > 0 && ` and ${count(connections, "connection")}`}.
          <Button small onClick={loadOlder}>
            Include older ones
          </Button>
        </p>
      )}
    </div>
  );
}

interface RequestsProps extends Pick<ListsProps, "owner" | "page" | "onOpen"> {
  files: Item[];
  secrets: Item[];
  showConnections: () => void;
}

function Requests({
  owner,
  page: { entries, hosts },
  files,
  secrets,
  onOpen,
  showConnections,
}: RequestsProps): ReactNode {
  const newFiles = namesByFirstRequest(files);
  const newSecrets = namesByFirstRequest(secrets);
  return (
    <ol className="sent-rows" aria-label="Requests">
      {stepsOf(entries)
        .reverse()
        .map((entry) => (
          <li key={entry.id}>
            {"connections" in entry ? (
              <ConnectionsRow
                remote={owner === null}
                amount={entry.connections}
                hosts={[...entry.hosts]}
                onOpen={showConnections}
              />
            ) : (
              <button type="button" className="sent-row" onClick={() => onOpen(entry.id)}>
                <span className="sent-row-mark">{entry.id}</span>
                <span className="sent-row-line">
                  <Title owner={owner} entry={entry} />
                  <span className="faint">{formatWhen(entry.time)}</span>
                  <span className="sent-size">{entry.unsent || isByGit(entry) ? "–" : formatBytes(entry.bytes)}</span>
                </span>
                {hosts.length > 1 && <span className="sent-row-detail truncate">to {entry.host}</span>}
                <OnwardLine entry={entry} />
                {(newFiles.has(entry.id) || newSecrets.has(entry.id)) && (
                  <span className="sent-row-chips">
                    <Names icon={<FileText />} names={newFiles.get(entry.id)} label={baseName} />
                    <Names icon={<ShieldCheck />} names={newSecrets.get(entry.id)} label={(name) => `${name} masked`} />
                  </span>
                )}
              </button>
            )}
          </li>
        ))}
    </ol>
  );
}

interface ConnectionsRowProps {
  /** Outside sessions no command runs, and the connections are those of remote access. */
  remote: boolean;
  amount: number;
  hosts: string[];
  onOpen: () => void;
}

function ConnectionsRow({ remote, amount, hosts, onOpen }: ConnectionsRowProps): ReactNode {
  return (
    <button type="button" className="sent-row" onClick={onOpen}>
      <span className="sent-row-mark">{remote ? <MonitorSmartphone /> : <Terminal />}</span>
      <strong className="truncate" data-aside>
        {count(amount, "connection")} {remote ? "for remote access" : "by commands"}
      </strong>
      <span className="sent-row-detail truncate">to {nameSome(hosts)}</span>
    </button>
  );
}

function Title({ owner, entry }: { owner: string | null; entry: EgressEntry }): ReactNode {
  const element = useRef<HTMLElement>(null);
  const gist = useGist(owner, entry, element);
  return (
    <strong ref={element} className="spacer truncate" title={gist} data-aside={entry.purpose !== "turn"}>
      {gist ?? purposeOf(entry)}
    </strong>
  );
}

interface NamesProps {
  icon: ReactNode;
  names?: string[];
  label: (name: string) => string;
}

function Names({ icon, names = [], label }: NamesProps): ReactNode {
  return (
    <>
      {names.slice(0, NAMED_IN_A_ROW).map((name) => (
        <span key={name} className="chip" title={name}>
          {icon}
          <span className="truncate">{label(name)}</span>
        </span>
      ))}
      {names.length > NAMED_IN_A_ROW && <span className="chip">{names.length - NAMED_IN_A_ROW} more</span>}
    </>
  );
}

interface ItemsProps {
  items: Item[];
  icon: ReactNode;
  name: (name: string) => string;
  verb: string;
  onOpen: (item: Item) => void;
  /** What to say if there are none. */
  children: ReactNode;
}

function Items({ items, icon, name, verb, onOpen, children }: ItemsProps): ReactNode {
  if (items.length === 0) return <p className="sent-none">{children}</p>;
  return (
    <ul className="sent-rows">
      {items.map((item) => (
        <li key={item.name}>
          <button type="button" className="sent-row" title={item.name} onClick={() => onOpen(item)}>
            <span className="sent-row-mark">{icon}</span>
            <strong className="truncate">{name(item.name)}</strong>
            <span className="sent-row-detail truncate">
              {verb} {count(item.requests, "request")} to {item.hosts.join(", ")}
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}
