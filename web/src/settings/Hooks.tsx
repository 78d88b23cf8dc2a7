// The hooks of a session in the open folder: those that run, those that wait for trust, and those that never will.

import type { Hook, Trust } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { TrustDialog } from "../approvals/TrustDialog.tsx";
import { useCall, useConnection } from "../state/connection.ts";
import { useOpenFolder } from "../state/sessions.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Awaited } from "../ui/Pane.tsx";
import { LeftOutListing, type Listed, Listing } from "./Listing.tsx";
import { Badge, Group, Row, Section } from "./layout.tsx";

export function Hooks(): ReactNode {
  const cwd = useOpenFolder();
  const { data, error, reload } = useCall("hooks.list", { cwd });
  const hooks = data?.hooks ?? [];
  const waiting = hooks.filter(({ untrusted }) => untrusted).length;
  return (
    <Section title="Hooks" about="Your own commands, which run around messages, tool calls and turns.">
      {!data && <Awaited what="The hooks" error={error} reload={reload} />}
      {cwd !== null && waiting > 0 && <AwaitingTrust cwd={cwd} hooks={waiting} />}
      {data && <LeftOutListing items={data.left_out} />}
      {data && (
        <Listing
          title="In every project"
          about="From hooks.json in Horon's home, in Claude Code's shape."
          empty="No hook yet"
          items={hooks.filter(({ of_project }) => !of_project).map(describe)}
        />
      )}
      {data && cwd !== null && (
        <Listing
          title={`In ${baseName(cwd)}`}
          about="From the project's .horon/hooks.json, once you trust it."
          empty="No hook yet"
          items={hooks.filter(({ of_project }) => of_project).map(describe)}
        />
      )}
    </Section>
  );
}

function describe({ event, matcher, command, timeout_seconds: seconds, path, untrusted, sandboxed }: Hook): Listed {
  return {
    name: event,
    beside: (
      <>
        <span className="settings-aside">
          {matcher && `for ${revealHidden(matcher)} · `}up to {seconds} s · {sandboxed ? "in" : "outside"} the sandbox
        </span>
        {untrusted && <Badge>Awaits trust</Badge>}
      </>
    ),
    about: <code className="settings-command">{revealHidden(command)}</code>,
    path,
    pathUnsaid: true,
  };
}

function AwaitingTrust({ cwd, hooks }: { cwd: string; hooks: number }): ReactNode {
  const { call } = useConnection();
  const [reviewed, setReviewed] = useState<Trust>();
  return (
    <Group>
      <Row
        title={`${baseName(cwd)} brings ${count(hooks, "hook")}`}
        about="None runs until you trust the project's files."
      >
        <Button onClick={() => call("trust.get", { cwd }).then(setReviewed, reportFailure)}>Review</Button>
      </Row>
      {reviewed && <TrustDialog cwd={cwd} trust={reviewed} onClose={() => setReviewed(undefined)} />}
    </Group>
  );
}
