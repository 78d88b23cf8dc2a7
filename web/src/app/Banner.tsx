// A thin line for what is wrong with the whole app. It lies over the page, so that its coming moves nothing.

import { CircleAlert } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useConfig } from "../state/config.ts";
import { useConnection, useConnectionState } from "../state/connection.ts";
import { Button } from "../ui/Button.tsx";
import { EditorButton } from "../ui/EditorButton.tsx";

/** A reload of the daemon is over sooner, and should pass unnoticed. */
const GRACE_MS = 800;

export function Banner(): ReactNode {
  const { client } = useConnection();
  const { status, error } = useConnectionState();
  const { data: config, error: unreadable, reload } = useConfig();
  const [late, setLate] = useState(false);
  const away = status !== "connected";
  useEffect(() => {
    setLate(false);
    const timer = away ? setTimeout(() => setLate(true), GRACE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [away]);

  const line = (text: string, button: ReactNode) => (
    <div className="banner" role="alert">
      <CircleAlert />
      <span className="spacer">{text}</span>
      {button}
    </div>
  );
  const retry = (label: string) => (
    <Button small onClick={away ? () => client.retryNow() : reload}>
      {label}
    </Button>
  );
  if (status === "stopped") return line("The daemon was stopped. Your draft is kept.", retry("Start it"));
  if (away && (error || (late && status === "reconnecting"))) {
    return line(`${error?.message ?? "The daemon has gone. Reconnecting…"} Your draft is kept.`, retry("Try now"));
  }
  if (config?.error) return line(config.error, <EditorButton small path={config.path} text="Open the file" />);
  return !away && unreadable && line(unreadable.message, retry("Try again"));
}
