// The form that adds an MCP server to the config, or changes one. It saves once the server has started.

import type { McpDefinition, SaveMcpServer } from "@horon/sdk";
import { Globe, Terminal } from "lucide-react";
import { type ChangeEvent, type ClipboardEvent, type ReactNode, useId, useState } from "react";
import { useCall, useComputer } from "../state/connection.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { Field } from "../ui/Field.tsx";
import { Form } from "../ui/Form.tsx";
import { codeOf } from "../ui/notices.ts";
import { Segments } from "../ui/Segments.tsx";
import { Failure, Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { Group } from "./layout.tsx";
import { formOfPasted } from "./pasted.ts";
import { definitionOf, EMPTY, type Typed, typedOf } from "./servers.ts";

const KINDS = [
  { value: "program", label: "A program", icon: Terminal },
  { value: "address", label: "An address", icon: Globe },
] as const;

const WORDS = {
  program: { target: "Command", example: "npx -y some-mcp-server", pairs: "Variables", pair: "NAME=value" },
  address: { target: "URL", example: "https://example.com/mcp", pairs: "Headers", pair: "Name: value" },
};

const MASK = "••••••";

interface ServerFormProps {
  /** The server to change. Without one, a new one is added. */
  name?: string;
  taken: string[];
  /** The folder for which it is started. */
  cwd?: string;
  onSaved: (name: string) => void;
  onCancel: () => void;
}

export function ServerForm(props: ServerFormProps): ReactNode {
  const { name, onCancel } = props;
  // An answer from an earlier visit would put back what has been changed since.
  const { data, error, reload } = useCall("mcp.get", name === undefined ? null : { name }, { gcTime: 0 });
  const [saved, setSaved] = useState<McpDefinition>();
  if (data && !saved) setSaved(data);
  return (
    <Group title={name === undefined ? "New server" : `Edit ${revealHidden(name)}`}>
      {name === undefined || saved ? (
        <Fields {...props} saved={saved} />
      ) : (
        <div className="settings-form">
          {error && <Failure title="The server could not be read" error={error} onRetry={reload} />}
          <div className="server-actions">
            <Button onClick={onCancel}>Cancel</Button>
          </div>
        </div>
      )}
    </Group>
  );
}

function Fields(props: ServerFormProps & { saved?: McpDefinition }): ReactNode {
  const { name, saved, taken, cwd, onSaved, onCancel } = props;
  const { kind, name: computer, connection } = useComputer();
  const [typed, setTyped] = useState(saved ? typedOf(name ?? "", saved) : EMPTY);
  const task = useTask();
  const id = useId();
  const change = (part: Partial<Typed>) => {
    if (task.busy) return;
    setTyped({ ...typed, ...part });
    task.clear();
  };
  const bind = (name: Exclude<keyof Typed, "kind">) => ({
    name,
    value: typed[name],
    readOnly: task.busy,
    onChange: ({ target }: ChangeEvent<{ value: string }>) => change({ [name]: target.value }),
  });
  const paste = (event: ClipboardEvent) => {
    const pasted = formOfPasted(event.clipboardData.getData("text/plain"));
    if (!pasted || event.target instanceof HTMLTextAreaElement || (saved && pasted.kind !== typed.kind)) return;
    event.preventDefault();
    change({ ...pasted, name: typed.name || pasted.name });
  };
  const save = (isTested: boolean) =>
    task.run(async (wanted) => {
      const definition = definitionOf(typed, saved);
      const server: SaveMcpServer = { name: name ?? typed.name.trim(), definition, replace: Boolean(saved) };
      if (isTested) await connection.call("mcp.test", { server, cwd });
      if (!wanted()) return;
      await connection.call("mcp.save", server);
      onSaved(server.name);
    });
  const words = WORDS[typed.kind];
  const clash = !saved && !task.busy && taken.includes(typed.name.trim());
  const ready = typed.name.trim() !== "" && typed.target.trim() !== "" && !clash;
  const moves = saved?.url && typed.kind === "address" && typed.target.trim() !== saved.url;
  let hint = saved ? undefined : "Or paste the JSON or the “mcp add” command from its README.";
  if (moves) hint = "A sign-in at the earlier address ends when you save.";
  const hasSecret = Object.values(typed).some((text) => text.includes(MASK));
  return (
    <Form className="settings-form" onSubmit={() => ready && save(true)} onPaste={paste}>
      {!saved && (
        <>
          <Segments label="Kind of server" options={KINDS} value={typed.kind} onChange={(kind) => change({ kind })} />
          <Field label="Name" autoFocus error={clash ? "Another server has this name." : undefined} {...bind("name")} />
        </>
      )}
      <Field
        label={words.target}
        className="mono"
        placeholder={words.example}
        hint={hint}
        autoFocus={Boolean(saved)}
        {...bind("target")}
      />
      {typed.kind === "address" && (
        <Field label="Variable with the bearer token (optional)" className="mono" {...bind("tokenVariable")} />
      )}
      <div className="field">
        <label htmlFor={id}>{words.pairs} (optional)</label>
        <textarea
          id={id}
          className="input mono"
          rows={4}
          spellCheck={false}
          placeholder={words.pair}
          {...bind(typed.kind === "program" ? "variables" : "headers")}
        />
        <p>
          One on a line. To keep a key out of the config, write $&#123;VARIABLE&#125; in its place.
          {hasSecret && ` ${MASK} stands for a saved secret, which stays unless you replace it.`}
          {kind !== "local" && ` All that you type here is sent to ${computer}, and saved in its config.`}
        </p>
      </div>
      {task.error !== undefined && (
        <Failure title={saved ? "Nothing was changed" : "The server was not added"} error={task.error}>
          {codeOf(task.error) === "unreachable" && <Button onClick={() => save(false)}>Save it anyway</Button>}
        </Failure>
      )}
      <div className="server-actions">
        <p className="server-waiting spacer" role="status">
          {task.busy && <Spinner />}
          {task.busy && "Starting it. It is saved once it has answered."}
        </p>
        <Button onClick={onCancel}>Cancel</Button>
        <Button type="submit" variant="primary" disabled={!ready}>
          {saved ? "Save and start" : "Add and start"}
        </Button>
      </div>
    </Form>
  );
}
