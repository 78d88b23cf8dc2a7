// The ledger: where requests went, what they carried and what was kept out of them.

import type { SessionInfo } from "@horon/sdk";
import { ShieldCheck } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { useHome } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { relativeTo, withTilde } from "../text/paths.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Segments } from "../ui/Segments.tsx";
import { Empty } from "../ui/states.tsx";
import { Lists } from "./Lists.tsx";
import { neighboursOf } from "./ledger.ts";
import { Request } from "./Request.tsx";
import { Summary } from "./Summary.tsx";
import { useLedger } from "./useLedger.ts";
import "./sent.css";

const SCOPES = [
  { value: "session", label: "This session" },
  { value: "daemon", label: "Outside sessions" },
] as const;

export default function Sent({ session }: { session: SessionInfo }): ReactNode {
  const [chosen, setScope] = useState<(typeof SCOPES)[number]["value"]>("session");
  const { administer } = useRights();
  const scope = administer ? chosen : "session";
  return (
    <div className="sent">
      {administer && (
        <div className="pane-bar">
          <Segments small label="Whose requests" options={SCOPES} value={scope} onChange={setScope} />
        </div>
      )}
      <Ledger key={scope} session={session} owner={scope === "session" ? session.id : null} />
    </div>
  );
}

function Ledger({ session, owner }: { session: SessionInfo; owner: string | null }): ReactNode {
  const { page, error, working, reload, loadOlder } = useLedger(owner, session);
  const [opened, setOpened] = useState<{ id: number; query: string }>();
  const opener = useRef<Element>(null);
  const home = useHome();
  useLayoutEffect(() => {
    if (!opened && opener.current instanceof HTMLElement) opener.current.focus();
  }, [opened]);
  const open = (id: number, query = "") => {
    opener.current = document.activeElement;
    setOpened({ id, query });
  };
  const shortPath = (path: string) => withTilde(relativeTo(session.cwd, path), home);

  if (!page) return <Awaited what="The ledger" error={error} reload={reload} />;
  const last = page.entries.at(-1)?.id;
  return (
    <>
      {/* It stays under an open request, and so keeps its place. */}
      <div className="pane-scroll">
        {error !== undefined && <Awaited what="The latest requests" error={error} reload={reload} />}
        {last === undefined ? (
          <Empty icon={ShieldCheck} title="Nothing has been sent">
            {owner === null
              ? "Requests that belong to no session appear here, such as lists of models, telemetry, uploads and remote access."
              : "Every request is recorded here before it leaves: where it went, which files it carried and which secrets were masked. So is every connection that a command makes from the sandbox."}
          </Empty>
        ) : (
          <>
            <Summary page={page} onOpen={open} />
            <Lists {...{ owner, page, working, shortPath, loadOlder }} onOpen={open} />
          </>
        )}
        <p className="pane-note">
          Not recorded here: what local MCP servers, plugins and your own terminals send, and commands that were given
          the whole network or ran outside the sandbox. A worker's requests are listed with its own conversation.
        </p>
      </div>
      {opened && (
        <Request
          {...opened}
          owner={owner}
          entry={page.entries.find(({ id }) => id === opened.id)}
          last={last ?? opened.id}
          {...neighboursOf(page, opened.id)}
          shortPath={shortPath}
          onOpen={(id) => setOpened({ ...opened, id })}
          onBack={() => setOpened(undefined)}
        />
      )}
    </>
  );
}
