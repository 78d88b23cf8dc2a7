// The bar under the composer's text: the session's choices, its meters, and send or stop.

import type { Delivery } from "@horon/sdk";
import { ArrowUp, ChevronDown, Folders, ImagePlus, ListEnd, Square } from "lucide-react";
import { lazy, memo, type ReactNode, useRef } from "react";
import { useLive } from "../conversation/live.ts";
import { turnsOf } from "../conversation/turns.ts";
import { showFolders, useFolders } from "../folders/added.ts";
import { useActions } from "../state/actions.ts";
import { useComputer, useConnection } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { changeSettings, useModelChoice, useSettings } from "../state/settings.ts";
import { showOverlay } from "../state/view.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Select } from "../ui/Menu.tsx";
import { Boundary, Spinner } from "../ui/states.tsx";
import { attachFiles, IMAGE_TYPES } from "./attach.ts";
import { focusComposer, refocusing } from "./drafts.ts";
import { effortOptions } from "./efforts.ts";
import { modesFor } from "./modes.ts";
import { sendDraft, useSending } from "./send.ts";

const Meters = lazy(() => import("./Meters.tsx"));

interface ControlsProps {
  session: string | null;
  empty: boolean;
  running: boolean;
}

export const Controls = memo(function Controls({ session, empty, running }: ControlsProps): ReactNode {
  const connection = useConnection();
  const settings = useSettings();
  const { administer } = useRights();
  const { data: choice, error } = useModelChoice();
  // A phone may be offline and lack the meters' code, so there they wait until the session has been read.
  const { kind } = useComputer();
  const metered = useLive(({ ready }) => ready) || kind !== "paired";
  return (
    <div className="composer-controls">
      <Attach draftKey={connection.keyOf(session)} />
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
        options={modesFor(administer || settings.mode === "full")}
        value={settings.mode ?? "workspace"}
        onChange={(mode) => changeSettings(connection, { mode })}
      />
      {choice?.efforts.length !== 0 && (
        <Select
          small
          variant="ghost"
          label="Effort"
          options={effortOptions(choice?.efforts ?? [], settings.effort ?? "")}
          value={settings.effort ?? ""}
          onChange={(effort) => changeSettings(connection, { effort })}
        />
      )}
      {administer && <AddedFolders />}
      <span className="spacer" />
      <Boundary>{session && metered && (empty || !running) && <Meters session={session} />}</Boundary>
      <SendButtons session={session} empty={empty} running={running} />
    </div>
  );
});

function Attach({ draftKey }: { draftKey: string }): ReactNode {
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
          attachFiles(draftKey, target.files ?? []);
          target.value = "";
          focusComposer();
        }}
      />
    </>
  );
}

function AddedFolders(): ReactNode {
  const { length } = useFolders();
  useActions([{ title: "Add or remove other folders…", icon: Folders, command: "add-dir", run: showFolders }]);
  if (length === 0) return <IconButton small icon={Folders} label="Add a folder" onClick={showFolders} />;
  const label = `Added folders: ${length}`;
  return (
    <Button small variant="ghost" icon={Folders} title={label} aria-label={label} onClick={showFolders}>
      {length}
    </Button>
  );
}

/** Stop and Send each have a place of their own, so neither ever turns into the other under the pointer. */
function SendButtons({ session, empty, running }: ControlsProps): ReactNode {
  const connection = useConnection();
  const { work } = useSending(connection.keyOf(session));
  const send = (delivery: Delivery) => refocusing(() => sendDraft(connection, delivery));
  const stop = session !== null && running && refocusing(turnsOf(connection, session).stop);
  return (
    <>
      {stop && !empty && !work && (
        <Button className="steer" keys="mod+enter" title="Join this turn at its next step" onClick={send("steer")}>
          Steer
        </Button>
      )}
      {stop ? (
        <IconButton variant="plain" className="stop" icon={Square} label="Stop" keys="escape" onClick={stop} />
      ) : (
        <span className="stop-place" />
      )}
      {work ? (
        <span className="sending" role="status" aria-label="Sending">
          {work === "worktree" && "Setting up the worktree…"}
          <Spinner />
        </span>
      ) : (
        <IconButton
          variant="primary"
          icon={stop ? ListEnd : ArrowUp}
          label={stop ? "Queue for after this turn" : "Send"}
          keys="enter"
          disabled={empty}
          onClick={send("queue")}
        />
      )}
    </>
  );
}
