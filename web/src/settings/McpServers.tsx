// The MCP servers of the config and of the open folder, and how each is doing.

import type { McpServerInfo, McpStatus } from "@horon/sdk";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { editConfig } from "../state/config.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { useOpenFolder } from "../state/sessions.ts";
import { openSettings } from "../state/view.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button, CopyButton, IconButton } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { messageOf, reportFailure } from "../ui/notices.ts";
import { Failure, Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { Badge, Group, Row, Section } from "./layout.tsx";
import { ServerForm } from "./ServerForm.tsx";
import { useSignIn } from "./useSignIn.ts";
import "./servers.css";

const STATUSES: Record<McpStatus, string> = {
  stopped: "Starts when needed",
  starting: "Starting",
  running: "Running",
  failed: "Failed",
  untrusted: "Not trusted",
  needs_login: "Needs a sign-in",
};

/** No event tells that a server has started or stopped. */
const POLLED = { refetchInterval: 1000 };

export function McpServers(): ReactNode {
  const { call } = useConnection();
  const folder = useOpenFolder();
  const here = useCall("mcp.list", folder ? { cwd: folder } : null, POLLED);
  // A folder that has gone must not hide the config's servers.
  const cwd = here.error ? undefined : folder;
  const anywhere = useCall("mcp.list", cwd ? null : {}, POLLED);
  const { data, error, reload } = cwd ? here : anywhere;
  const [editing, setEditing] = useState<{ name?: string }>();
  const servers = data?.servers ?? [];
  const start = (only?: string) => {
    call("mcp.list", { cwd, check: true, only }).then(reload, reportFailure);
    reload();
  };
  const buttons = (
    <div className="server-actions">
      {servers.some(({ status }) => status === "stopped" || status === "failed") && (
        <Button small onClick={() => start()}>
          Start all
        </Button>
      )}
      <Button small icon={Plus} onClick={() => setEditing({})}>
        Add a server
      </Button>
    </div>
  );
  return (
    <Section
      title="MCP servers"
      about="More tools for the agent. A program runs with your rights, outside the sandbox."
    >
      {error && <Failure title="The servers could not be listed" error={error} onRetry={reload} />}
      {editing ? (
        <ServerForm
          name={editing.name}
          taken={servers.map(({ name }) => name)}
          cwd={cwd ?? undefined}
          onSaved={(name) => {
            setEditing(undefined);
            start(name);
          }}
          onCancel={() => setEditing(undefined)}
        />
      ) : (
        <Group title="Servers" beside={buttons} about="Sessions share a server. It stops by itself when it is idle.">
          {data && servers.length === 0 && <Row title="No server yet" about="Add a program or an address." />}
          {servers.map((server) => (
            <ServerRow
              key={`${server.source} ${server.name}`}
              server={server}
              cwd={cwd ?? undefined}
              onEdit={() => setEditing({ name: server.name })}
            />
          ))}
        </Group>
      )}
    </Section>
  );
}

function ServerRow({ server, cwd, onEdit }: { server: McpServerInfo; cwd?: string; onEdit: () => void }): ReactNode {
  const connection = useConnection();
  const { source, target, status, error, tools } = server;
  const [removing, setRemoving] = useState(false);
  const signIn = useSignIn(server, cwd);
  const leaving = useTask();
  const signOut = () => connection.call("mcp.logout", { name: server.name, cwd });
  const remove = async () => {
    await editConfig(connection, { key: ["mcp", server.name], value: null });
    if (!server.signed_in) return;
    // The sign-in goes last, so that it stays if the config cannot be changed. By then this row has gone.
    await connection.call("mcp.logout", { name: server.name }).catch((error) => {
      reportFailure(`${name} is removed, but its sign-in is still in the keychain. ${messageOf(error)}`);
    });
  };
  const name = revealHidden(server.name);
  const title = (
    <>
      {name} {source === "project" && <Badge>This project</Badge>}{" "}
      {server.signed_in && status !== "needs_login" && <Badge>Signed in</Badge>}
    </>
  );
  const listing = tools.length > 0 && (
    <details className="server-tools">
      <summary>{count(tools.length, "tool")}</summary>
      <p className="mono">{tools.join("\n")}</p>
    </details>
  );
  const waiting = signIn?.waiting && (
    <div className="server-sign-in" role="status">
      <Spinner /> Finish the sign-in in your browser.
      <CopyButton text={signIn.waiting.page} label="Copy the page's address" />
    </div>
  );
  const failure = leaving.error ?? signIn?.error;
  // The button says all that there is to say, unless an earlier sign-in falls short.
  const isPlain = signIn && status === "needs_login" && !server.signed_in;
  const cause = error && !isPlain && <pre className="server-error">{error}</pre>;
  const below = waiting || (failure !== undefined && <Failure error={failure} />) || cause || listing;
  return (
    <Row title={title} about={<span className="mono">{revealHidden(target)}</span>} below={below}>
      <span className="server-status" role="status" data-status={status}>
        {status === "starting" && <Spinner />}
        {STATUSES[status] ?? status}
      </span>
      {status === "untrusted" && <Button onClick={() => openSettings("permissions")}>Review</Button>}
      {signIn?.waiting && <Button onClick={signIn.waiting.cancel}>Cancel</Button>}
      {signIn && !signIn.waiting && status === "needs_login" && (
        <Button variant="primary" aria-label={`Sign in to ${name}`} disabled={signIn.busy} onClick={signIn.begin}>
          Sign in
        </Button>
      )}
      {signIn && !signIn.busy && server.signed_in && (
        <Button aria-label={`Sign out of ${name}`} disabled={leaving.busy} onClick={() => leaving.run(signOut)}>
          Sign out
        </Button>
      )}
      {source === "config" && (
        <>
          <IconButton small icon={Pencil} label={`Edit ${name}`} onClick={onEdit} />
          <IconButton small icon={Trash2} label={`Remove ${name}`} onClick={() => setRemoving(true)} />
        </>
      )}
      {removing && (
        <Confirm
          title={`Remove ${name}?`}
          action="Remove the server"
          danger
          onConfirm={remove}
          onClose={() => setRemoving(false)}
        >
          <p>It leaves the config, with its variables, headers and sign-in, and its tools leave your sessions.</p>
        </Confirm>
      )}
    </Row>
  );
}
