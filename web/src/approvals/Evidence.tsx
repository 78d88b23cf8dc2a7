// Exactly what a question would allow.

import type { Subject } from "@horon/sdk";
import { type ReactNode, useMemo, useState } from "react";
import { Code } from "../code/Code.tsx";
import { Diff, DiffStat } from "../code/Diff.tsx";
import { useHome } from "../state/connection.ts";
import { revealAll } from "../text/blanks.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { withTilde } from "../text/paths.ts";

const REGISTRIES_AT_FIRST = 8;

/** With `typing`, a command is input for a job, in which it matters where Enter is pressed. */
export function Evidence({ subject, typing }: { subject: Subject; typing: boolean }): ReactNode {
  const home = useHome();
  const shown = (path: string) => revealHidden(withTilde(path, home));
  const diff = useMemo(() => {
    if (subject.type !== "write") return undefined;
    const { patch } = subject.diff;
    return { ...subject.diff, patch: patch && revealHidden(patch.replaceAll("\r\n", "\n")) };
  }, [subject]);
  if (diff) {
    return (
      <>
        <div className="card-bar">
          <span className="spacer">{shown(diff.path)}</span>
          <DiffStat added={diff.added} removed={diff.removed} />
        </div>
        <Diff diff={diff} />
      </>
    );
  }
  if (subject.type === "read") return <Code code={shown(subject.path)} language="" wrap />;
  if (subject.type === "fetch") return <Code code={revealHidden(subject.url)} language="" wrap />;
  if (subject.type === "host") {
    return (
      <>
        <Code code={revealAll(subject.command)} language="bash" wrap />
        {subject.registries.length > 0 && <Registries hosts={subject.registries} />}
      </>
    );
  }
  if (subject.type !== "command") {
    const details = subject.type === "tool" ? subject.arguments : subject;
    return <Code code={revealAll(JSON.stringify(details, null, 2))} language="json" wrap />;
  }
  return (
    <>
      {typing ? (
        <Code code={revealAll(subject.command).replaceAll("\n", "↵\n").replace(/\n$/, "")} language="" wrap />
      ) : (
        <Code code={revealAll(subject.command)} language="bash" wrap />
      )}
      <div className="card-bar">
        <span className="spacer">in {shown(subject.cwd)}</span>
        {subject.access !== "sandbox" && <span>Its connections will not be listed in Sent</span>}
      </div>
    </>
  );
}

function Registries({ hosts }: { hosts: string[] }): ReactNode {
  const [all, setAll] = useState(false);
  return (
    <div className="registries">
      <span>One answer covers {count(hosts.length, "host")}:</span>
      <ul aria-label="Package registries">
        {(all ? hosts : hosts.slice(0, REGISTRIES_AT_FIRST)).map((host) => (
          <li key={host}>{revealHidden(host)}</li>
        ))}
      </ul>{" "}
      {hosts.length > REGISTRIES_AT_FIRST && (
        <button type="button" aria-expanded={all} onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `and ${hosts.length - REGISTRIES_AT_FIRST} more`}
        </button>
      )}
    </div>
  );
}
