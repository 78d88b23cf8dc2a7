// The bar under the composer's text: the session's choices, its meters, and send or stop.

import type { ContextUse } from "@horon/sdk";
import { ArrowUp, ArrowUpFromLine, ChevronDown, FoldVertical, Gauge, ImagePlus, Square } from "lucide-react";
import { memo, type ReactNode, useRef } from "react";
import { useLive } from "../conversation/live.ts";
import { turnsOf, useTurns } from "../conversation/turns.ts";
import { useActions } from "../state/actions.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { changeSettings, useModelChoice, useSettings } from "../state/settings.ts";
import { showOverlay, togglePane } from "../state/view.ts";
import { formatBytes, formatTokens } from "../text/format.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Menu, MenuItem, Select } from "../ui/Menu.tsx";
import { Spinner } from "../ui/states.tsx";
import { attachFiles, IMAGE_TYPES } from "./attach.ts";
import { focusComposer, refocusing } from "./drafts.ts";
import { MODES } from "./modes.ts";
import { sendDraft, useSending } from "./send.ts";

interface ControlsProps {
  session: string | null;
  empty: boolean;
  running: boolean;
}

const EFFORTS = [
  { value: "", label: "Auto", icon: Gauge, detail: "The endpoint decides how long to reason" },
  { value: "low", label: "Low", icon: Gauge },
  { value: "medium", label: "Medium", icon: Gauge },
  { value: "high", label: "High", icon: Gauge },
];

export const Controls = memo(function Controls({ session, empty, running }: ControlsProps): ReactNode {
  const connection = useConnection();
  const settings = useSettings();
  const { data: choice, error } = useModelChoice();
  const context = useLive(({ status }) => status.context);
  return (
    <div className="composer-controls">
      <Attach session={session} />
      <Button
        small
        variant="ghost"
        className="model"
        title="Model"
        aria-label={`Model: ${choice?.model ?? (error ? "none" : "loading")}`}
        onClick={() => showOverlay({ type: "model" })}
      >
        <span className="truncate">{choice?.model ?? (error ? "Choose a model" : "Model")}</span>
        <ChevronDown className="faint" />
      </Button>
      <Select
        small
        variant="ghost"
        label="Mode"
        options={MODES}
        value={settings.mode ?? "workspace"}
        onChange={(mode) => changeSettings(connection, { mode })}
      />
      <Select
        small
        variant="ghost"
        label="Effort"
        options={EFFORTS}
        value={settings.effort ?? ""}
        onChange={(effort) => changeSettings(connection, { effort })}
      />
      <span className="spacer" />
      {session && context && (empty || !running) && (
        <ContextMeter session={session} context={context} running={running} />
      )}
      {session && (empty || !running) && <BytesSent session={session} />}
      <SendButtons session={session} empty={empty} running={running} />
    </div>
  );
});

function Attach({ session }: { session: string | null }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const browse = () => input.current?.click();
  useActions([{ title: "Attach an image…", icon: ImagePlus, command: "image", run: browse }]);
  return (
    <>
      <IconButton small icon={ImagePlus} label="Attach an image" onClick={browse} />
      <input
        ref={input}
        type="file"
        hidden
        multiple
        accept={IMAGE_TYPES.join()}
        onChange={({ target }) => {
          attachFiles(session, target.files ?? []);
          target.value = "";
          focusComposer();
        }}
      />
    </>
  );
}

function ContextMeter(props: { session: string; context: ContextUse; running: boolean }): ReactNode {
  const { compact } = useTurns(props.session);
  const { tokens, window } = props.context;
  const percent = Math.min(100, Math.round((100 * tokens) / Math.max(window, 1)));
  const trigger = (
    <Button small variant="ghost" title="Context" aria-label={`Context: ${percent}% full`}>
      <svg className="ring" viewBox="0 0 16 16" aria-hidden>
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength="100" strokeDasharray={`${percent} 100`} />
      </svg>
      {percent}%
    </Button>
  );
  return (
    <Menu trigger={trigger} align="end">
      <MenuItem icon={FoldVertical} disabled={props.running} onSelect={compact}>
        Shorten the context now
        <small>
          {formatTokens(tokens)} of {formatTokens(window)} tokens in use
        </small>
      </MenuItem>
    </Menu>
  );
}

function BytesSent({ session }: { session: string }): ReactNode {
  const hosts = useCall("egress.list", { session, limit: 1 }).data?.hosts ?? [];
  if (hosts.length === 0) return null;
  return (
    <Button
      small
      variant="ghost"
      className="bytes-sent"
      icon={ArrowUpFromLine}
      title={`Sent to ${hosts.map(({ host }) => host).join(", ")}`}
      onClick={() => togglePane("sent")}
    >
      {formatBytes(hosts.reduce((sum, { bytes }) => sum + bytes, 0))} sent
    </Button>
  );
}

function SendButtons({ session, empty, running }: ControlsProps): ReactNode {
  const connection = useConnection();
  const { work } = useSending(session);
  const queue = refocusing(() => sendDraft(connection, "queue"));
  if (work) {
    return (
      <span className="sending" role="status" aria-label="Sending">
        {work === "worktree" && "Setting up the worktree…"}
        <Spinner />
      </span>
    );
  }
  if (!running || session === null) {
    return <IconButton variant="primary" icon={ArrowUp} label="Send" keys="enter" disabled={empty} onClick={queue} />;
  }
  if (empty) {
    const halt = refocusing(turnsOf(connection, session).stop);
    return <IconButton variant="plain" className="stop" icon={Square} label="Stop" keys="escape" onClick={halt} />;
  }
  return (
    <>
      <Button
        keys="mod+enter"
        title="Join this turn at its next step"
        onClick={refocusing(() => sendDraft(connection, "steer"))}
      >
        Steer
      </Button>
      <Button variant="primary" keys="enter" title="Send when this turn has finished" onClick={queue}>
        Queue
      </Button>
    </>
  );
}
