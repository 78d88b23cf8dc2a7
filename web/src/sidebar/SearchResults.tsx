// The sessions that mention a text. The list follows them as they change, and its rows keep their places.

import { keepPreviousData } from "@tanstack/react-query";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { useSeveralComputers } from "../state/computers.ts";
import { useCall, useComputer, useConnection, useConnectionState } from "../state/connection.ts";
import { titleOf } from "../state/sessions.ts";
import { openSession, useShownSession } from "../state/view.ts";
import { formatWhen } from "../text/format.ts";
import { baseName } from "../text/paths.ts";
import { Failure } from "../ui/states.tsx";
import { useSteadyOrder } from "../ui/steady.ts";
import { useLasting } from "../ui/useLasting.ts";
import { Item } from "./Item.tsx";

const TYPING_PAUSE_MS = 120;
const GATHERING_MS = 1000;
const PAGE = 50;
/** The daemon gives one more than this at most. */
const MOST = 999;
/** How much of an excerpt goes before the match, so that it shows within two lines. */
const LEAD = 24;

/** It needs a new key for each query, so that the results of one never stand under another. */
export function SearchResults({ query }: { query: string }): ReactNode {
  const { id, name, connection } = useComputer();
  const several = useSeveralComputers();
  const away = useConnectionState().status !== "connected";
  const open = useShownSession(id);
  const paused = useLasting(true, TYPING_PAUSE_MS);
  const [limit, setLimit] = useState(PAGE);
  // One more than is shown tells whether there are more.
  const params = paused ? { query, limit: limit + 1 } : null;
  const { data, error, reload } = useCall("session.search", params, { placeholderData: keepPreviousData });
  useAfterChanges(reload);
  const hits = useSteadyOrder(data?.hits.slice(0, limit) ?? [], ({ session }) => session.id);
  const more = (data?.hits.length ?? 0) > limit;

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
      {hits.map(({ session, seq, excerpt }) => (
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
            <Excerpt text={excerpt} query={query} />
            <small className="truncate">
              {baseName(session.project)} · {formatWhen(session.updated)}
              {session.archived && " · archived"}
            </small>
          </Item>
        </li>
      ))}
      {more && (
        <li>
          {limit < MOST ? (
            <Item className="sidebar-more" onClick={() => setLimit(Math.min(limit + 4 * PAGE, MOST))}>
              Show more than these {limit}
            </Item>
          ) : (
            <p className="sidebar-note">These are the latest {MOST}. Type more to find older ones.</p>
          )}
        </li>
      )}
    </ul>
  );
}

/** Searching reads every session, so the changes of a busy one are gathered first. */
function useAfterChanges(search: () => void): void {
  const { sessions } = useConnection();
  const run = useEffectEvent(search);
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const unsubscribe = sessions.store.subscribe(() => {
      timer ??= setTimeout(() => {
        timer = undefined;
        run();
      }, GATHERING_MS);
    });
    return () => {
      unsubscribe();
      clearTimeout(timer);
    };
  }, [sessions]);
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
