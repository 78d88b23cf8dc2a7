// The MCP servers of the config and of the open folder, and how each is doing.

import type { McpServerInfo, McpStatus } from "@horon/sdk";
import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { editConfig } from "../state/config.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { useOpenFolder } from "../state/sessions.ts";
import { openSettings } from "../state/view.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Failure, Spinner } from "../ui/states.tsx";
import { Badge, Group, Row, Section } from "./layout.tsx";
import { NewServer } from "./NewServer.tsx";
import "./servers.css";

const STATUSES: Record<McpStatus, string> = {
  stopped: "Starts when needed",
  starting: "Starting",
  running: "Running",
  failed: "Failed",
  untrusted: "Not trusted",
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
  const [adding, setAdding] = useState(false);
  const servers = data?.servers ?? [];
  const start = () => {
    call("mcp.list", { cwd, check: true }).then(reload, reportFailure);
    reload();
  };
  const buttons = (
    <div className="server-actions">
      {servers.some(({ status }) => status === "stopped" || status === "failed") && (
        <Button small onClick={start}>
          Start all
        </Button>
      )}
      <Button small icon={Plus} onClick={() => setAdding(true)}>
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
      {adding ? (
        <NewServer
          taken={servers.map(({ name }) => name)}
          onAdded={() => {
            setAdding(false);
            start();
          }}
          onCancel={() => setAdding(false)}
        />
      ) : (
        <Group title="Servers" beside={buttons} about="Sessions share a server. It stops by itself when it is idle.">
          {data && servers.length === 0 && <Row title="No server yet" about="Add a program or an address." />}
          {servers.map((server) => (
            <ServerRow key={`${server.source} ${server.name}`} server={server} />
          ))}
        </Group>
      )}
    </Section>
  );
}

function ServerRow({ server }: { server: McpServerInfo }): ReactNode {
  const connection = useConnection();
  const { source, target, status, error, tools } = server;
  const [removing, setRemoving] = useState(false);
  const name = revealHidden(server.name);
  const title = (
    <>
      {name} {source === "project" && <Badge>This project</Badge>}
    </>
  );
  const listing = tools.length > 0 && (
    <details className="server-tools">
      <summary>{count(tools.length, "tool")}</summary>
      <p className="mono">{tools.join("\n")}</p>
    </details>
  );
  const below = error ? <pre className="server-error">{error}</pre> : listing;
  return (
    <Row title={title} about={<span className="mono">{revealHidden(target)}</span>} below={below}>
      <span className="server-status" role="status" data-status={status}>
        {status === "starting" && <Spinner />}
        {STATUSES[status] ?? status}
      </span>
      {status === "untrusted" && <Button onClick={() => openSettings("permissions")}>Review</Button>}
      {source === "config" && (
        <IconButton small icon={Trash2} label={`Remove ${name}`} onClick={() => setRemoving(true)} />
      )}
      {removing && (
        <Confirm
          title={`Remove ${name}?`}
          action="Remove the server"
          danger
          onConfirm={() => editConfig(connection, { key: ["mcp", server.name], value: null })}
          onClose={() => setRemoving(false)}
        >
          <p>It leaves the config, with its variables and headers, and its tools leave your sessions.</p>
        </Confirm>
      )}
    </Row>
  );
}
