import { type ReactNode, useEffect, useState } from "react";
import { useSeveralComputers } from "../state/computers.ts";
import { useCall, useComputer, useConnectionState } from "../state/connection.ts";
import { titleOf } from "../state/sessions.ts";
import { openSession, useShownSession } from "../state/view.ts";
import { formatWhen } from "../text/format.ts";
import { baseName } from "../text/paths.ts";
import { Failure } from "../ui/states.tsx";
import { Item } from "./Item.tsx";

const TYPING_PAUSE_MS = 120;
/** How much of an excerpt goes before the match, so that it shows within two lines. */
const LEAD = 24;

export function SearchResults({ query: typed }: { query: string }): ReactNode {
  const { id, name, connection } = useComputer();
  const several = useSeveralComputers();
  const away = useConnectionState().status !== "connected";
  const open = useShownSession(id);
  const [query, setQuery] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const { data, error, reload } = useCall("session.search", query === undefined ? null : { query });

  if (error) return <Failure title="The search failed" error={error} onRetry={reload} />;
  if (!data?.hits.length) {
    return (
      <p className="sidebar-note" role="status">
        {data ? `No session mentions “${query}”.` : away ? "It is searched once it is connected." : "Searching…"}
      </p>
    );
  }
  return (
    <ul aria-label={several ? `Search results on ${name}` : "Search results"}>
      {data.hits.map(({ session, seq, excerpt }) => (
        <li key={session.id}>
          <Item
            className="hit"
            aria-current={session.id === open ? "page" : undefined}
            onClick={() => {
              connection.sessions.note(session);
              openSession(session.id, seq, id);
            }}
          >
            <strong className="truncate">{titleOf(session)}</strong>
            <Excerpt text={excerpt} query={query ?? ""} />
            <small className="truncate">
              {baseName(session.project)} · {formatWhen(session.updated)}
              {session.archived && " · archived"}
            </small>
          </Item>
        </li>
      ))}
    </ul>
  );
}

function Excerpt({ text, query }: { text: string; query: string }): ReactNode {
  const at = text.toLowerCase().indexOf(query.toLowerCase());
  if (at < 0) return <span className="excerpt">{text}</span>;
  return (
    <span className="excerpt">
      {at > LEAD ? `…${text.slice(at - LEAD, at).replace(/^\S*\s/, "")}` : text.slice(0, at)}
      <mark>{text.slice(at, at + query.length)}</mark>
      {text.slice(at + query.length)}
    </span>
  );
}
