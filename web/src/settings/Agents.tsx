// The agent types and skills that a session in the open folder would have, and the workers' model.

import type { ReactNode } from "react";
import { useCall, useHome } from "../state/connection.ts";
import { useOpenFolder } from "../state/sessions.ts";
import { EditorButton } from "../ui/EditorButton.tsx";
import { Failure } from "../ui/states.tsx";
import { Badge, Group, Row, Section } from "./layout.tsx";
import { RoleModel } from "./RoleModel.tsx";

export function Agents(): ReactNode {
  const home = useHome();
  const cwd = useOpenFolder() ?? home;
  const { data, error, reload } = useCall("agent.catalog", cwd ? { cwd } : null);
  return (
    <Section title="Agents and skills" about="A new one joins a session at its next turn.">
      {error && <Failure title="They could not be listed" error={error} onRetry={reload} />}
      {data && data.warnings.length > 0 && (
        <Failure title="Some cannot be used" error={data.warnings.join("\n")} onRetry={reload} />
      )}
      <Group title="Workers">
        <RoleModel job="worker" title="Worker model" otherwise="The session's" />
      </Group>
      <Group title="Agent types" about="Each agents/NAME.md in Horon's home is a type that a worker can have.">
        {data?.agents.map(({ name, description, model, tools }) => (
          <Row key={name} title={name} about={[description, tools && `Tools: ${tools.join(", ")}.`].join(" ").trim()}>
            {model && <Badge>{model}</Badge>}
          </Row>
        ))}
      </Group>
      <Group
        title="Skills"
        about="Folders with a SKILL.md, in skills/ in Horon's home or in the project's .agents/skills."
      >
        {data?.skills.length === 0 && <Row title="No skill yet" />}
        {data?.skills.map(({ name, description, path }) => (
          <Row key={name} title={name} about={description}>
            <EditorButton small path={path} text="Open" aria-label={`Open ${name}`} />
          </Row>
        ))}
      </Group>
    </Section>
  );
}
