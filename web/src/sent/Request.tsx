// One request, exactly as it was sent: readable or raw, with what was new in it marked.

import type { EgressEntry, EgressRequest } from "@horon/sdk";
import { ArrowLeft, ChevronDown, ChevronUp, FileText, Search, ShieldCheck } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useDeferredValue, useEffect, useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { READ_ONCE, useCall } from "../state/connection.ts";
import { count, formatBytes } from "../text/format.ts";
import { Button, CopyButton, IconButton } from "../ui/Button.tsx";
import { isComposing } from "../ui/keys.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Segments } from "../ui/Segments.tsx";
import { partsOf } from "./anatomy.ts";
import { spanOf } from "./json.ts";
import { isByGit, purposeOf } from "./ledger.ts";
import { matchesIn, placeholderFor } from "./marks.ts";
import { OnwardLine } from "./OnwardLine.tsx";
import { Makeup, Parts } from "./Parts.tsx";
import { Passage } from "./Passage.tsx";
import "./request.css";

const FORMS = [
  { value: "readable", label: "Readable" },
  { value: "raw", label: "Raw" },
] as const;

const CHIPS_AT_ONCE = 6;

/** How the person is reading. It stays while they step from one request to the next. */
interface Reading {
  form: (typeof FORMS)[number]["value"];
  query: string;
}

interface RequestProps {
  owner: string | null;
  id: number;
  /** The entry as the ledger has it now, if it is held. The request itself is read only once. */
  entry: EgressEntry | undefined;
  last: number;
  earlier?: number;
  later?: number;
  /** What to search for at first. */
  query: string;
  shortPath: (path: string) => string;
  onOpen: (id: number) => void;
  onBack: () => void;
}

export function Request(props: RequestProps): ReactNode {
  const { owner, id, entry, last, earlier, later, query, shortPath, onOpen, onBack } = props;
  const { data, error, reload } = useCall("egress.get", { session: owner, id }, READ_ONCE);
  const [reading, setReading] = useState<Reading>({ form: "readable", query });
  const back = useRef<HTMLButtonElement>(null);
  useEffect(() => back.current?.focus(), []);
  const step = (to: number | undefined, button: HTMLButtonElement) => {
    flushSync(() => onOpen(to ?? id));
    // At either end the button is disabled, and would drop the focus.
    if (button.disabled) back.current?.focus();
  };
  const press = (event: KeyboardEvent) => {
    if (event.key !== "Escape" || isComposing(event.nativeEvent)) return;
    event.preventDefault();
    if (reading.query) setReading({ ...reading, query: "" });
    else onBack();
  };
  return (
    <section className="request" aria-label={`Request ${id}`} tabIndex={-1} onKeyDown={press}>
      <div className="pane-bar">
        <Button ref={back} small variant="ghost" icon={ArrowLeft} onClick={onBack}>
          All requests
        </Button>
        <span className="request-place">
          {id} of {last}
        </span>
        <IconButton
          small
          icon={ChevronUp}
          label="Later request"
          disabled={!later}
          onClick={({ currentTarget }) => step(later, currentTarget)}
        />
        <IconButton
          small
          icon={ChevronDown}
          label="Earlier request"
          disabled={!earlier}
          onClick={({ currentTarget }) => step(earlier, currentTarget)}
        />
      </div>
      {data ? (
        <Contents key={id} request={{ ...data, entry: entry ?? data.entry }} {...{ reading, setReading, shortPath }} />
      ) : (
        <Awaited what="The request" error={error} reload={reload} />
      )}
    </section>
  );
}

interface ContentsProps extends Pick<RequestProps, "shortPath"> {
  request: EgressRequest;
  reading: Reading;
  setReading: (reading: Reading) => void;
}

function Contents({ request, reading, setReading, shortPath }: ContentsProps): ReactNode {
  const { entry, body, base64, sha256, new_start, new_end } = request;
  const { fresh, parts } = useMemo(() => {
    if (!body || base64) return { fresh: undefined, parts: null };
    const fresh = spanOf(body, new_start, new_end);
    return { fresh: new_start < new_end ? fresh : undefined, parts: partsOf(body, fresh) };
  }, [body, base64, new_start, new_end]);
  const readable = reading.form === "readable" ? parts : null;
  const query = useDeferredValue(reading.query);
  const matches = useMemo(() => {
    const texts = readable?.map(({ text }) => text) ?? [body ?? ""];
    return texts.reduce((sum, text) => sum + matchesIn(text, query, !readable).length, 0);
  }, [readable, body, query]);
  const find = (query: string) => setReading({ ...reading, query });

  return (
    <div className="pane-scroll">
      <div className="request-head">
        <div>
          <h2>{purposeOf(entry)}</h2>
          <span className="faint">
            {new Date(entry.time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })}
          </span>
        </div>
        <p className="request-url mono">
          <strong>{entry.method}</strong> {entry.url}
        </p>
        <OnwardLine entry={entry} />
        {isByGit(entry) && !entry.unsent && (
          <p className="faint">
            Git sent this itself. Below is what it was told to send. Its bytes are not counted, and secrets in commits
            are not masked.
          </p>
        )}
        {entry.bytes > 0 && !entry.unsent && (
          <p className="request-size">
            <strong>{formatBytes(entry.bytes)}</strong> {body !== null && describeNew(new_end - new_start, entry.bytes)}
          </p>
        )}
        {parts && <Makeup parts={parts} />}
        <Chips label="Files" names={entry.files}>
          {(path) => (
            <span className="chip" title={path}>
              <FileText />
              <span className="truncate">{shortPath(path)}</span>
            </span>
          )}
        </Chips>
        <Chips label="Masked" names={entry.secrets}>
          {(name) => (
            <button
              type="button"
              className="chip"
              title="Show what was sent in its place"
              onClick={() => find(placeholderFor(name))}
            >
              <ShieldCheck />
              <span className="truncate">{name}</span>
            </button>
          )}
        </Chips>
      </div>
      {body ? (
        <>
          <div className="pane-bar sent-sticky">
            {parts && (
              <Segments
                small
                label="Form"
                options={FORMS}
                value={reading.form}
                onChange={(form) => setReading({ ...reading, form })}
              />
            )}
            <label className="request-find">
              <Search />
              <input
                aria-label="Find in this request"
                placeholder="Find in this request"
                spellCheck={false}
                value={reading.query}
                onChange={({ target }) => find(target.value)}
              />
              <span role="status">{query && count(matches, "match", "matches")}</span>
            </label>
            <CopyButton text={body} label={isByGit(entry) ? "Copy this text" : "Copy the exact body"} />
          </div>
          {base64 && <p className="request-remark">This body is not text, so it is shown in base64.</p>}
          {readable && query && matches === 0 && (
            <p className="request-remark">No message, tool or parameter in this request contains “{query}”.</p>
          )}
          {readable ? (
            <Parts parts={readable} query={query} />
          ) : (
            <div className="request-raw">
              <Passage text={body} query={query} raw fresh={isByGit(entry) ? undefined : fresh} length={20_000} />
            </div>
          )}
        </>
      ) : (
        <p className="request-remark">{whyNoBody(request)}</p>
      )}
      <div className="pane-note">
        {!isByGit(entry) && <p>Headers, such as the one with your API key, are not recorded.</p>}
        {entry.bytes > 0 && !entry.connection && (
          <p className="request-hash">
            SHA-256 <code className="truncate">{sha256}</code>
            <CopyButton text={sha256} label="Copy the hash" />
          </p>
        )}
      </div>
    </div>
  );
}

function whyNoBody({ entry, body }: EgressRequest): string {
  if (entry.connection) return "What a connection carried is not kept.";
  return body === null ? "Of an upload, only the size and the hash are kept." : "This request had no body.";
}

function describeNew(fresh: number, all: number): ReactNode {
  if (fresh === 0) return "with nothing new since the request before";
  return <span className="sent-new">{fresh === all ? "All new" : `${formatBytes(fresh)} new`}</span>;
}

interface ChipsProps {
  label: string;
  names: string[];
  children: (name: string) => ReactNode;
}

function Chips({ label, names: repeating, children }: ChipsProps): ReactNode {
  const [all, setAll] = useState(false);
  const names = [...new Set(repeating)];
  if (names.length === 0) return null;
  return (
    <div className="chips">
      <h3>{label}</h3>
      <ul>
        {(all ? names : names.slice(0, CHIPS_AT_ONCE)).map((name) => (
          <li key={name}>{children(name)}</li>
        ))}
        {names.length > CHIPS_AT_ONCE && (
          <li>
            <button type="button" className="chip" aria-expanded={all} onClick={() => setAll(!all)}>
              {all ? "Fewer" : `${names.length - CHIPS_AT_ONCE} more`}
            </button>
          </li>
        )}
      </ul>
    </div>
  );
}
