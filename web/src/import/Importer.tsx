// Copies another agent's set-up: a preview, then the copy, then what could not be carried over. First run and the
// settings both use it.

import type { FoundSetup, ImportItem } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { useCall, useConnection, useHome } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { withTilde } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Segments } from "../ui/Segments.tsx";
import { Failure, Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { Report } from "./Report.tsx";
import "./import.css";

interface ImporterProps {
  setups: FoundSetup[];
  /** Goes on to what follows, with or without a copy. */
  onLeave?: () => void;
}

export function Importer({ setups, onLeave }: ImporterProps): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const [copies, setCopies] = useState<Record<string, ImportItem[]>>({});
  const setup = setups.find(({ agent }) => agent === chosen) ?? setups[0];
  if (!setup) return null;
  const options = setups.map(({ agent, title }) => ({ value: agent, label: title }));
  return (
    <div className="import">
      {setups.length > 1 && <Segments label="Agent" options={options} value={setup.agent} onChange={setChosen} />}
      <FromSetup
        key={setup.agent}
        setup={setup}
        copied={copies[setup.agent]}
        onCopied={(items) => setCopies((copies) => ({ ...copies, [setup.agent]: items }))}
        leaveLabel={Object.keys(copies).length > 0 ? "Continue" : "Skip"}
        onLeave={onLeave}
      />
    </div>
  );
}

/** What would be copied, apart from sessions, which grow while the other agent is in use and grant nothing. */
function planOf(items: ImportItem[]): string {
  return JSON.stringify(items.filter(({ status, kind }) => status === "new" && kind !== "session"));
}

interface FromSetupProps extends Pick<ImporterProps, "onLeave"> {
  setup: FoundSetup;
  /** The report of the copy, once it is made. */
  copied: ImportItem[] | undefined;
  onCopied: (items: ImportItem[]) => void;
  leaveLabel: string;
}

function FromSetup({
  setup: { agent, title, path },
  copied,
  onCopied,
  leaveLabel,
  onLeave,
}: FromSetupProps): ReactNode {
  const { call, sessions } = useConnection();
  const home = useHome();
  const preview = useCall("import.preview", copied ? null : { agent });
  const task = useTask();
  const items = copied ?? preview.data?.items;
  const amount = items?.filter(({ status }) => status === (copied ? "copied" : "new")).length ?? 0;
  const offered = !copied && amount > 0;
  const copy = () =>
    task.run(async () => {
      try {
        if (planOf((await call("import.preview", { agent })).items) !== planOf(items ?? [])) {
          throw new Error(`${title}'s set-up has changed since it was listed. Look through the list again, then copy.`);
        }
        onCopied((await call("import.run", { agent })).items);
      } catch (error) {
        // Some of it may have been copied.
        preview.reload();
        throw error;
      } finally {
        void sessions.refresh();
      }
    });

  const waiting = task.busy ? "Copying…" : !items && !preview.error && "Reading the set-up…";
  const outcome = copied
    ? `Copied ${count(amount, "item")}.`
    : items && amount === 0 && "There is nothing new to copy.";
  return (
    <>
      <div className="import-head">
        <div className="spacer">
          <h3>{title}</h3>
          <p role="status">{waiting || outcome || `Found in ${withTilde(path, home)}`}</p>
        </div>
        {waiting && <Spinner />}
        {/* It takes the place of Copy, whose double click must not pass over the report. */}
        {onLeave && (
          <Button
            variant={copied || (items && !offered) ? "primary" : "plain"}
            onClick={({ detail: clicks }) => clicks < 2 && onLeave()}
          >
            {items && !offered ? "Continue" : leaveLabel}
          </Button>
        )}
        {offered && (
          <Button variant="primary" disabled={task.busy} onClick={copy}>
            Copy {count(amount, "item")}
          </Button>
        )}
      </div>
      {preview.error && <Failure title="The set-up could not be read" error={preview.error} onRetry={preview.reload} />}
      {task.error !== undefined && <Failure title="The copy did not finish" error={task.error} />}
      {items && <Report key={String(!copied)} items={items} done={copied !== undefined} />}
    </>
  );
}
