// A thin line for what is wrong with the whole app. It lies over the page, so that its coming moves nothing.

import { CircleAlert } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { openInEditor } from "../native/index.ts";
import { client, useConnection } from "../state/client.ts";
import { refreshConfig, useConfig } from "../state/config.ts";
import { Button } from "../ui/Button.tsx";
import { messageOf, reportFailure } from "../ui/notices.ts";

/** A reload of the daemon is over sooner, and should pass unnoticed. */
const GRACE_MS = 800;

export function Banner(): ReactNode {
  const { status, error } = useConnection();
  const { config, error: unreadable } = useConfig();
  const [late, setLate] = useState(false);
  const away = status !== "connected";
  useEffect(() => {
    setLate(false);
    const timer = away ? setTimeout(() => setLate(true), GRACE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [away]);

  if (status === "stopped") {
    return (
      <Line text="The daemon was stopped. Your draft is kept." action="Start it" onAct={() => client.retryNow()} />
    );
  }
  if (away && (error || (late && status === "reconnecting"))) {
    const text = error ? error.message : "The daemon has gone. Reconnecting…";
    return <Line text={`${text} Your draft is kept.`} action="Try now" onAct={() => client.retryNow()} />;
  }
  if (config?.error) {
    const open = () => openInEditor(config.path).catch(reportFailure);
    return <Line text={config.error} action="Open the file" onAct={open} />;
  }
  return (
    !away && unreadable !== undefined && <Line text={messageOf(unreadable)} action="Try again" onAct={refreshConfig} />
  );
}

function Line({ text, action, onAct }: { text: string; action: string; onAct: () => void }): ReactNode {
  return (
    <div className="banner" role="alert">
      <CircleAlert />
      <span className="spacer">{text}</span>
      <Button small onClick={onAct}>
        {action}
      </Button>
    </div>
  );
}
