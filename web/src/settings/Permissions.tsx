// One project's rules and trust, and whether commands can be sandboxed here.

import type { Rule, Trust } from "@horon/sdk";
import { Folder, Trash2 } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { Code } from "../code/Code.tsx";
import { client, useQuery } from "../state/client.ts";
import { useConfig } from "../state/config.ts";
import { useHome } from "../state/home.ts";
import { raise, useRevisions } from "../state/revisions.ts";
import { listed, useSessions } from "../state/sessions.ts";
import { showOverlay, useView } from "../state/view.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, relativeTo, withTilde } from "../text/paths.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Select } from "../ui/Menu.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";
import { useAttempt } from "../ui/useAttempt.ts";
import { Confirm } from "./Confirm.tsx";
import { Badge, Group, Row, Section } from "./layout.tsx";

const EFFECTS = [
  { value: "allow", label: "Allow" },
  { value: "deny", label: "Deny" },
] as const;

const KINDS = [
  ["bash(git status)", "commands that begin so"],
  ["read(PATH)", "a file, a folder or a glob"],
  ["network(npm ci)", "the same, with the network"],
  ["write(PATH)", "the same, to change"],
  ["full(docker ps)", "the same, with no sandbox"],
  ["fetch(HOST)", "pages from a host"],
  ["tool(NAME)", "any other tool"],
] as const;

const SOURCES: Partial<Record<Rule["source"], string>> = {
  config: "config.toml, for every project",
  project: "the project's .horon folder",
  claude: "the project's .claude settings",
};

export function Permissions(): ReactNode {
  const home = useHome();
  const folder = useView((view) => view.folder);
  const sessions = listed(useSessions((state) => state.byId));
  const projects = [...new Set([...(folder ? [folder] : []), ...sessions.map(({ project }) => project)])];
  const [chosen, setChosen] = useState<string>();
  const cwd = chosen ?? projects[0];
  const options = projects.map((value) => ({
    value,
    label: baseName(value),
    detail: withTilde(value, home),
    icon: Folder,
  }));
  const sandbox = useQuery("daemon.info", {}).data?.sandbox_problem;
  return (
    <Section title="Permissions" about="What the agent may do without asking you, and what it may never do.">
      {sandbox && <Failure title="Commands cannot be sandboxed here, so they ask first" error={sandbox} />}
      <Group>
        {cwd === undefined ? (
          <Row title="No project yet" about="Rules and trust belong to a project.">
            <Button onClick={() => showOverlay({ type: "folder" })}>Open a folder</Button>
          </Row>
        ) : (
          <Row title="Project" about={withTilde(cwd, home)}>
            <Select label="Project" options={options} value={cwd} onChange={setChosen} />
          </Row>
        )}
      </Group>
      {cwd !== undefined && <Rules key={cwd} cwd={cwd} />}
      {cwd !== undefined && <ProjectFiles key={`trust ${cwd}`} cwd={cwd} />}
    </Section>
  );
}

function Rules({ cwd }: { cwd: string }): ReactNode {
  const config = useConfig((state) => state.config);
  const files = useRevisions((revisions) => revisions.files);
  const revision = useMemo(() => [config, files], [config, files]);
  const { data, error, reload } = useQuery("rules.list", { cwd }, revision);
  const [rule, setRule] = useState("");
  const [effect, setEffect] = useState<"allow" | "deny">("allow");
  const attempt = useAttempt();
  if (error) return <Failure title="The rules could not be read" error={error} onRetry={reload} />;
  const add = () =>
    attempt.run(async () => {
      await client.call("rules.add", { cwd, rule: rule.trim(), deny: effect === "deny" });
      setRule("");
      reload();
    });
  return (
    <Group
      title="Rules"
      about="Answering a question with Always adds a rule here. A rule that denies wins over one that allows."
    >
      {data?.rules.map(({ rule, deny, source }) => (
        <div key={`${source} ${deny} ${rule}`} className="settings-rule" data-deny={deny}>
          <Badge>{deny ? "Deny" : "Allow"}</Badge>
          <code className="spacer">{revealHidden(rule)}</code>
          {source === "saved" ? (
            <IconButton
              small
              icon={Trash2}
              label={`Remove ${rule}`}
              onClick={() => client.call("rules.remove", { cwd, rule, deny }).then(reload, reportFailure)}
            />
          ) : (
            <small>From {SOURCES[source] ?? "elsewhere"}</small>
          )}
        </div>
      ))}
      <form
        className="settings-new-rule"
        onSubmit={(event) => {
          event.preventDefault();
          add();
        }}
      >
        <Select label="Effect" options={EFFECTS} value={effect} onChange={setEffect} />
        <input
          className="input mono"
          aria-label="New rule"
          placeholder="bash(cargo test)"
          spellCheck={false}
          autoComplete="off"
          value={rule}
          onChange={({ target }) => {
            setRule(target.value);
            attempt.clear();
          }}
        />
        <Button type="submit" disabled={!rule.trim()}>
          Add the rule
        </Button>
        {attempt.error !== undefined && <Failure title="The rule was not added" error={attempt.error} />}
        <dl>
          {KINDS.map(([example, meaning]) => (
            <div key={example}>
              <dt className="mono">{example}</dt>
              <dd>{meaning}</dd>
            </div>
          ))}
        </dl>
      </form>
    </Group>
  );
}

function ProjectFiles({ cwd }: { cwd: string }): ReactNode {
  const { data, error, reload } = useQuery(
    "trust.get",
    { cwd },
    useRevisions((revisions) => revisions.files),
  );
  // What is reviewed stays as it was opened, so that a later change cannot be trusted unseen.
  const [reviewed, setReviewed] = useState<Trust>();
  if (error) return <Failure title="The project's files could not be read" error={error} onRetry={reload} />;
  if (!data) return null;
  const names = data.files.map(({ path }) => revealHidden(relativeTo(data.project, path))).join(", ");
  const close = () => {
    setReviewed(undefined);
    raise("files");
  };
  return (
    <Group title="Trust">
      {data.files.length === 0 ? (
        <Row title="Nothing to trust" about="This project brings no Horon files of its own." />
      ) : (
        <Row title={data.trusted ? "You trust this project's files" : "This project's files are off"} about={names}>
          <Button onClick={() => client.call("trust.get", { cwd }).then(setReviewed, reportFailure)}>Review</Button>
        </Row>
      )}
      {reviewed && (
        <Confirm
          title={
            reviewed.trusted
              ? `What you trust in ${baseName(reviewed.project)}`
              : `Trust ${baseName(reviewed.project)}?`
          }
          size="medium"
          action={reviewed.trusted ? "Withdraw the trust" : "Trust these files"}
          danger={reviewed.trusted}
          onConfirm={() => client.call("trust.set", { cwd, digest: reviewed.trusted ? null : reviewed.digest })}
          onClose={close}
        >
          <p className="faint">
            These files can allow commands and start programs as you. Your trust covers exactly this content: if it
            changes, you are asked again.
          </p>
          {reviewed.files.map(({ path, text }) => (
            <div key={path} className="card">
              <div className="card-bar">{revealHidden(relativeTo(reviewed.project, path))}</div>
              <Code wrap code={revealHidden(text.replaceAll("\r\n", "\n").trimEnd())} language={path} />
            </div>
          ))}
        </Confirm>
      )}
    </Group>
  );
}
