// One project's rules and trust, and whether commands can be sandboxed here.

import type { Rule, Trust } from "@horon/sdk";
import { Folder, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { TrustDialog } from "../approvals/TrustDialog.tsx";
import { useCall, useConnection, useHome } from "../state/connection.ts";
import { listed, useOpenFolder, useSessions } from "../state/sessions.ts";
import { showOverlay } from "../state/view.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, relativeTo, withTilde } from "../text/paths.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Form } from "../ui/Form.tsx";
import { Select } from "../ui/Menu.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { explainHostRule } from "./hosts.ts";
import { Badge, Group, Row, Section } from "./layout.tsx";
import { SandboxProblem } from "./SandboxProblem.tsx";

const EFFECTS = [
  { value: "allow", label: "Allow" },
  { value: "deny", label: "Deny" },
] as const;

const KINDS = [
  ["bash(git status)", "commands that begin so"],
  ["read(PATH)", "a file, a folder or a glob"],
  ["network(npm ci)", "the same, with all hosts"],
  ["write(PATH)", "the same, to change"],
  ["full(docker ps)", "the same, with no sandbox"],
  ["fetch(HOST)", "pages from a host"],
  ["host(NAME)", "a host, for commands"],
  ["tool(NAME)", "any other tool"],
  ["host(@registries)", "the package registries"],
] as const;

const SOURCES: Partial<Record<Rule["source"], string>> = {
  config: "config.toml, for every project",
  project: "the project's .horon folder",
  claude: "the project's .claude settings",
};

export function Permissions(): ReactNode {
  const home = useHome();
  const folder = useOpenFolder();
  const sessions = listed(useSessions((state) => state.byId));
  const projects = [...new Set([...(folder ? [folder] : []), ...sessions.map(({ project }) => project)])];
  const [chosen, setChosen] = useState<string>();
  const cwd = chosen ?? projects[0];
  // The list's order follows the sessions, and a rule that is being typed must not move to another project with it.
  if (chosen !== cwd) setChosen(cwd);
  const options = projects.map((value) => ({
    value,
    label: baseName(value),
    detail: withTilde(value, home),
    icon: Folder,
  }));
  return (
    <Section title="Permissions" about="What the agent may do without asking you, and what it may never do.">
      <SandboxProblem />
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
  const { call } = useConnection();
  const { data, error, reload } = useCall("rules.list", { cwd });
  const [rule, setRule] = useState("");
  const [effect, setEffect] = useState<"allow" | "deny">("allow");
  const task = useTask();
  if (error) return <Failure title="The rules could not be read" error={error} onRetry={reload} />;
  const add = () =>
    task.run(async () => {
      await call("rules.add", { cwd, rule: rule.trim(), deny: effect === "deny" });
      setRule("");
    });
  return (
    <Group
      title="Rules"
      about="Answering a question with Always adds a rule here. A rule that denies wins over one that allows. A host can have a port, or *. before it for its subdomains; one on this computer or a private network needs its exact name and port."
    >
      {data?.rules.map(({ rule, deny, source }) => (
        <div key={`${source} ${deny} ${rule}`} className="settings-rule" data-deny={deny}>
          <Badge>{deny ? "Deny" : "Allow"}</Badge>
          <span className="spacer">
            <code>{revealHidden(rule)}</code> <small>{explainHostRule(rule)}</small>
          </span>
          {source === "saved" ? (
            <IconButton
              small
              icon={Trash2}
              label={`Remove ${rule}`}
              onClick={() => call("rules.remove", { cwd, rule, deny }).catch(reportFailure)}
            />
          ) : (
            <small>From {SOURCES[source] ?? "elsewhere"}</small>
          )}
        </div>
      ))}
      <Form className="settings-new-rule" onSubmit={add}>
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
            task.clear();
          }}
        />
        <Button type="submit" disabled={!rule.trim()}>
          Add the rule
        </Button>
        {task.error !== undefined && <Failure title="The rule was not added" error={task.error} />}
        <dl>
          {KINDS.map(([example, meaning]) => (
            <div key={example}>
              <dt className="mono">{example}</dt>
              <dd>{meaning}</dd>
            </div>
          ))}
        </dl>
      </Form>
    </Group>
  );
}

function ProjectFiles({ cwd }: { cwd: string }): ReactNode {
  const { call } = useConnection();
  const { data, error, reload } = useCall("trust.get", { cwd });
  const [reviewed, setReviewed] = useState<Trust>();
  if (error) return <Failure title="The project's files could not be read" error={error} onRetry={reload} />;
  if (!data) return null;
  const names = data.files.map(({ path }) => revealHidden(relativeTo(data.project, path))).join(", ");
  return (
    <Group title="Trust">
      {data.files.length === 0 ? (
        <Row title="Nothing to trust" about="This project brings no Horon files of its own." />
      ) : (
        <Row title={data.trusted ? "You trust this project's files" : "This project's files are off"} about={names}>
          <Button onClick={() => call("trust.get", { cwd }).then(setReviewed, reportFailure)}>Review</Button>
        </Row>
      )}
      {reviewed && <TrustDialog cwd={cwd} trust={reviewed} onClose={() => setReviewed(undefined)} />}
    </Group>
  );
}
