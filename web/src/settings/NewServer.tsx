// The form that adds an MCP server to the config.

import { Globe, Terminal } from "lucide-react";
import { type ChangeEvent, type ReactNode, useId, useState } from "react";
import { useComputer } from "../state/connection.ts";
import { Button } from "../ui/Button.tsx";
import { Field } from "../ui/Field.tsx";
import { Form } from "../ui/Form.tsx";
import { Segments } from "../ui/Segments.tsx";
import { Failure } from "../ui/states.tsx";
import { useAttempt } from "../ui/useAttempt.ts";
import { Group } from "./layout.tsx";
import { editsFor, type Typed } from "./servers.ts";

const KINDS = [
  { value: "program", label: "A program", icon: Terminal },
  { value: "address", label: "An address", icon: Globe },
] as const;

const WORDS = {
  program: { target: "Command", example: "npx -y some-mcp-server", pairs: "Variables", pair: "NAME=value" },
  address: { target: "URL", example: "https://example.com/mcp", pairs: "Headers", pair: "Name: value" },
};

interface NewServerProps {
  taken: string[];
  onAdded: () => void;
  onCancel: () => void;
}

export function NewServer({ taken, onAdded, onCancel }: NewServerProps): ReactNode {
  const {
    kind,
    name: computer,
    connection: { call },
  } = useComputer();
  const [typed, setTyped] = useState<Typed>({ name: "", kind: "program", target: "", pairs: "", tokenVariable: "" });
  const attempt = useAttempt();
  const id = useId();
  const change = (part: Partial<Typed>) => {
    setTyped({ ...typed, ...part });
    attempt.clear();
  };
  const bind = (name: Exclude<keyof Typed, "kind">) => ({
    name,
    value: typed[name],
    onChange: ({ target }: ChangeEvent<{ value: string }>) => change({ [name]: target.value }),
  });
  const add = () => attempt.run(async () => call("config.edit", { edits: editsFor(typed) }).then(onAdded));
  const words = WORDS[typed.kind];
  const clash = taken.includes(typed.name.trim()) ? "Another server has this name." : undefined;
  return (
    <Group title="New server">
      <Form className="settings-form" onSubmit={add}>
        <Segments label="Kind of server" options={KINDS} value={typed.kind} onChange={(kind) => change({ kind })} />
        <Field label="Name" autoFocus error={clash} {...bind("name")} />
        <Field label={words.target} className="mono" placeholder={words.example} {...bind("target")} />
        {typed.kind === "address" && (
          <Field label="Variable with the bearer token (optional)" className="mono" {...bind("tokenVariable")} />
        )}
        <div className="field">
          <label htmlFor={id}>{words.pairs} (optional)</label>
          <textarea id={id} className="input mono" spellCheck={false} placeholder={words.pair} {...bind("pairs")} />
          <p>
            One on a line. To keep a key out of the config, write $&#123;VARIABLE&#125; in its place.
            {kind !== "local" && ` All that you type here is sent to ${computer}, and saved in its config.`}
          </p>
        </div>
        {attempt.error !== undefined && <Failure title="The server was not added" error={attempt.error} />}
        <div className="server-actions">
          <Button onClick={onCancel}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={!typed.name.trim() || !typed.target.trim() || !!clash}>
            Add and start
          </Button>
        </div>
      </Form>
    </Group>
  );
}
