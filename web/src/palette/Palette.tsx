// The command palette, which finds actions, settings and sessions, and the list of archived sessions.

import type { SessionInfo } from "@horon/sdk";
import { Archive, Search } from "lucide-react";
import { type ReactNode, use, useState } from "react";
import { flushSync } from "react-dom";
import { ComputerSelect } from "../computers/ComputerSelect.tsx";
import { OnComputer } from "../computers/OnComputer.tsx";
import { settingsSections } from "../settings/sections.ts";
import { Mark } from "../sidebar/Mark.tsx";
import { startSearch } from "../sidebar/search.ts";
import { availableActions } from "../state/actions.ts";
import { AdditionsContext } from "../state/additions.ts";
import { findComputer, useSeveralComputers } from "../state/computers.ts";
import { useCall, useComputer } from "../state/connection.ts";
import { useListedSessions } from "../state/everywhere.ts";
import { useRights } from "../state/rights.ts";
import { titleOf } from "../state/sessions.ts";
import { closeOverlay, isShown, openSession, openSettings, showOverlay, useView } from "../state/view.ts";
import { formatWhen } from "../text/format.ts";
import { baseName } from "../text/paths.ts";
import { Kbd } from "../ui/Kbd.tsx";
import { Failure } from "../ui/states.tsx";
import { useSteadyOrder } from "../ui/steady.ts";
import { Choice, Choices, matching, Picker } from "./Picker.tsx";

const MOST_SESSIONS = 20;
const MOST_ARCHIVED = 100;

const describe = (session: SessionInfo) => `${titleOf(session)} ${baseName(session.project)}`;

/** Runs an action once the dialog has let go of the focus, so that the action can place it. */
function afterClosing(run: () => void): () => void {
  return () => {
    flushSync(closeOverlay);
    run();
  };
}

export function Palette(): ReactNode {
  const [query, setQuery] = useState("");
  const [actions] = useState(() => availableActions().sort((a, b) => +!a.keys - +!b.keys));
  const several = useSeveralComputers();
  const shown = findComputer(useView((view) => view.computer));
  const all = useSteadyOrder(
    useListedSessions().toSorted((a, b) => b.session.updated - a.session.updated),
    ({ computer, session }) => computer.connection.keyOf(session.id),
  );
  // With nothing typed, Enter goes to the latest other session.
  const found = query
    ? matching(all, query, ({ computer, session }) => `${describe(session)} ${several ? computer.name : ""}`)
    : all.filter(({ computer, session }) => !isShown(computer.id, session.id)).slice(0, 4);
  const sessions = found.slice(0, MOST_SESSIONS);
  const cut = found.length > MOST_SESSIONS ? ` · ${MOST_SESSIONS} of ${found.length}, type to narrow` : "";
  const sessionChoices = (
    <Choices heading={`Sessions${cut}`}>
      {sessions.map(({ computer, session }) => (
        <OnComputer key={computer.connection.keyOf(session.id)} computer={computer}>
          <SessionChoice session={session} />
        </OnComputer>
      ))}
    </Choices>
  );
  return (
    <Picker label="Commands" placeholder="Type a command or a session" icon={Search} query={query} onQuery={setQuery}>
      {!query && sessionChoices}
      <Choices heading="Actions">
        {matching(actions, query, ({ title, command, keywords }) => [title, command, keywords].join(" ")).map(
          ({ title, icon: Icon, keys, run }) => (
            <Choice
              key={title}
              id={title}
              icon={Icon && <Icon />}
              trailing={keys && <Kbd keys={keys} />}
              onChoose={afterClosing(run)}
            >
              {title}
            </Choice>
          ),
        )}
      </Choices>
      {query && shown && (
        <OnComputer computer={shown}>
          <SettingsChoices query={query} />
        </OnComputer>
      )}
      {query && sessionChoices}
      {query.trim() && (
        <Choice id="search" icon={<Search />} onChoose={afterClosing(() => startSearch(query))}>
          Search all sessions for “{query.trim()}”
        </Choice>
      )}
    </Picker>
  );
}

function SettingsChoices({ query }: { query: string }): ReactNode {
  const sections = [...settingsSections(useRights().administer), ...(use(AdditionsContext).sections ?? [])];
  return (
    <Choices heading="Settings">
      {matching(sections, query, ({ label, keywords = "" }) => `${label} ${keywords} settings`).map(
        ({ value, label, icon: Icon }) => (
          <Choice key={value} id={`settings:${value}`} icon={<Icon />} onChoose={() => openSettings(value)}>
            {label}
          </Choice>
        ),
      )}
    </Choices>
  );
}

export function ArchivePicker(): ReactNode {
  const [query, setQuery] = useState("");
  const { data, error, reload } = useCall("session.list", { archived: true, limit: 1000 });
  const found = matching(data?.sessions ?? [], query, describe);
  const sessions = found.slice(0, MOST_ARCHIVED);
  const note = [
    found.length === 0 && data && (query ? "No archived session matches." : "Nothing is archived."),
    found.length > MOST_ARCHIVED && `${MOST_ARCHIVED} of ${found.length}: type to narrow the list.`,
    data?.next && "Only the latest 1,000 are here. The sidebar's search finds older ones.",
  ]
    .filter(Boolean)
    .join(" ");
  const footer = error ? <Failure error={error} onRetry={reload} /> : note;
  return (
    <Picker
      label="Archived sessions"
      placeholder="Find an archived session"
      icon={Archive}
      query={query}
      onQuery={setQuery}
      footer={footer}
      beside={
        <ComputerSelect small variant="ghost" onChange={(computer) => showOverlay({ type: "archive", computer })} />
      }
    >
      {sessions.map((session) => (
        <SessionChoice key={session.id} session={session} />
      ))}
    </Picker>
  );
}

function SessionChoice({ session }: { session: SessionInfo }): ReactNode {
  const { id, name, connection } = useComputer();
  const several = useSeveralComputers();
  const open = () => {
    connection.sessions.note(session);
    openSession(session.id, null, id);
  };
  return (
    <Choice
      id={connection.keyOf(session.id)}
      icon={<Mark session={session} />}
      detail={baseName(session.project) + (several ? ` · ${name}` : "")}
      trailing={<small>{formatWhen(session.updated)}</small>}
      onChoose={afterClosing(open)}
    >
      {titleOf(session)}
    </Choice>
  );
}
