// How much room Horon's home takes on the disk, and where it is.

import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { useCall, useHome } from "../state/connection.ts";
import { showOverlay } from "../state/view.ts";
import { formatBytes } from "../text/format.ts";
import { withTilde } from "../text/paths.ts";
import { Button, CopyButton } from "../ui/Button.tsx";
import { Failure } from "../ui/states.tsx";
import { Group, Row, Section } from "./layout.tsx";

export function Storage(): ReactNode {
  const home = useHome();
  const { data, error, reload } = useCall("daemon.info", {});
  const size = (bytes?: number) => (
    <span className="settings-size">{bytes === undefined ? "…" : formatBytes(bytes)}</span>
  );
  const measure = (
    <Button small variant="ghost" icon={RefreshCw} onClick={reload}>
      Measure again
    </Button>
  );
  const total = data ? `${formatBytes(data.session_bytes + data.cache_bytes + data.log_bytes)} in all` : "Measuring…";
  return (
    <Section title="Disk use" about="Horon never deletes a session by itself.">
      {error ? (
        <Failure title="The disk use could not be measured" error={error} onRetry={reload} />
      ) : (
        <Group title={total} beside={measure}>
          <Row title="Sessions" about="Conversations, images and the record of what was sent.">
            <Button small onClick={() => showOverlay({ type: "archive" })}>
              Show the archive
            </Button>
            {size(data?.session_bytes)}
          </Row>
          <Row title="Cache" about="Safe to delete at any time: Horon builds it again.">
            {size(data?.cache_bytes)}
          </Row>
          <Row title="Logs" about="What the daemon did, for finding faults.">
            {size(data?.log_bytes)}
          </Row>
        </Group>
      )}
      {data && (
        <Group title="Location">
          <Row title={withTilde(data.home, home)} about="Set HORON_AGENT_HOME to keep it all somewhere else.">
            <CopyButton text={data.home} label="Copy the path" />
          </Row>
        </Group>
      )}
    </Section>
  );
}
