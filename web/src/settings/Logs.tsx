// The end of the daemon's log.

import { RefreshCw } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { useCall, useHome } from "../state/connection.ts";
import { withTilde } from "../text/paths.ts";
import { CopyButton, IconButton } from "../ui/Button.tsx";
import { Failure } from "../ui/states.tsx";
import { Section } from "./layout.tsx";

export function Logs(): ReactNode {
  const home = useHome();
  const { data, error, reload } = useCall("daemon.info", {});
  const tail = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    if (data) tail.current?.scrollTo(0, tail.current.scrollHeight);
  }, [data]);
  return (
    <Section
      title="Logs"
      about="The end of the daemon's log. It names folders and hosts, so read it before you share it."
    >
      {error && <Failure title="The log could not be read" error={error} onRetry={reload} />}
      {data && (
        <div className="card settings-log">
          <div className="card-bar">
            <span className="truncate spacer">{withTilde(data.logs, home)}</span>
            <span>Horon {data.version}</span>
            <IconButton small icon={RefreshCw} label="Read again" onClick={reload} />
            <CopyButton text={`Horon ${data.version}\n${data.log_tail}`} label="Copy the log" />
          </div>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
          <pre ref={tail} tabIndex={0}>
            {data.log_tail || "The log is empty."}
          </pre>
        </div>
      )}
    </Section>
  );
}
