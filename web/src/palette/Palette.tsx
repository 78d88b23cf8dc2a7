import type { SessionInfo } from "@horon/sdk";
import { Archive, Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { flushSync } from "react-dom";
import { ComputerSelect } from "../computers/ComputerSelect.tsx";
import { OnComputer } from "../computers/OnComputer.tsx";
import { Mark } from "../sidebar/Mark.tsx";
import { startSearch } from "../sidebar/search.ts";
import { availableActions } from "../state/actions.ts";
import { useSeveralComputers } from "../state/computers.ts";
import { useCall, useComputer } from "../state/connection.ts";
import { useListedSessions } from "../state/everywhere.ts";
import { titleOf } from "../state/sessions.ts";
import { closeOverlay, isShown, openSession, showOverlay } from "../state/view.ts";
import { formatWhen } from "../text/format.ts";
import { baseName } from "../text/paths.ts";
import { Kbd } from "../ui/Kbd.tsx";
import { Failure } from "../ui/states.tsx";
import { Choice, Choices, matching, Picker } from "./Picker.tsx";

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
  const all = useListedSessions().toSorted((a, b) => b.session.updated - a.session.updated);
  // With nothing typed, Enter goes to the latest other session.
  const sessions = query
    ? matching(all, query, ({ computer, session }) => `${describe(session)} ${several ? computer.name : ""}`).slice(
        0,
        20,
      )
    : all.filter(({ computer, session }) => !isShown(computer.id, session.id)).slice(0, 4);
  const sessionChoices = (
    <Choices heading="Sessions">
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
        {matching(actions, query, ({ title, command }) => `${title} ${command ?? ""}`).map(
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
      {query && sessionChoices}
      {query.trim() && (
        <Choice id="search" icon={<Search />} onChoose={afterClosing(() => startSearch(query))}>
          Search all sessions for “{query.trim()}”
        </Choice>
      )}
    </Picker>
  );
}

export function ArchivePicker(): ReactNode {
  const [query, setQuery] = useState("");
  const { data, error, reload } = useCall("session.list", { archived: true, limit: 1000 });
  const sessions = matching(data?.sessions ?? [], query, describe).slice(0, 100);
  const note = sessions.length === 0 && data && (query ? "No archived session matches." : "Nothing is archived.");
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
