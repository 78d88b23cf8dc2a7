// A thin line for what is wrong with the whole app. It lies over the page, so that its coming moves nothing.

import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useConfig } from "../state/config.ts";
import { useComputer, useConnectionState } from "../state/connection.ts";
import { Button } from "../ui/Button.tsx";
import { EditorButton } from "../ui/EditorButton.tsx";
import { withCode } from "../ui/states.tsx";
import { useLasting } from "../ui/useLasting.ts";

/** A reload of the daemon is over sooner, and should pass unnoticed. */
const GRACE_MS = 800;

export function Banner(): ReactNode {
  const { kind, name, connection } = useComputer();
  const { status, error } = useConnectionState();
  const { data: config, error: unreadable, reload } = useConfig();
  const away = status !== "connected";
  const late = useLasting(away, GRACE_MS);

  const line = (text: string, button: ReactNode) => (
    <div className="banner" role="alert">
      <CircleAlert />
      <span className="spacer">{withCode(text)}</span>
      {button}
    </div>
  );
  const retry = (label: string) => (
    <Button small onClick={away ? connection.retry : reload}>
      {label}
    </Button>
  );
  if (status === "stopped") {
    const daemon = kind === "local" ? "The daemon" : `The daemon on ${name}`;
    // Nothing listens for a paired device while the daemon is stopped, so only the computer itself can start it.
    return line(`${daemon} was stopped. Your draft is kept.`, retry(kind === "paired" ? "Try now" : "Start it"));
  }
  const explained = away && error && connection.explain?.(error);
  if (explained) {
    const { text, action } = explained;
    return line(
      text,
      action ? (
        <Button small onClick={action.run}>
          {action.label}
        </Button>
      ) : (
        retry("Try now")
      ),
    );
  }
  if (away && (error || (late && status === "reconnecting"))) {
    const gone = kind === "local" ? "The daemon has gone." : `The connection to ${name} broke.`;
    // A cause that ends in the words of `ssh` has no full stop.
    const cause = error?.message.replace(/(?<![.!?…])$/, ".") ?? `${gone} Reconnecting…`;
    return line(`${cause} Your draft is kept.`, retry("Try now"));
  }
  if (unreadable?.code === "forbidden") return null;
  if (config?.error) return line(config.error, <EditorButton small path={config.path} text="Open the file" />);
  return !away && unreadable && line(unreadable.message, retry("Try again"));
}
