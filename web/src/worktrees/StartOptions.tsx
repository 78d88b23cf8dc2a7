// What the new-session screen offers once the work is to go into worktrees: each attempt's model, and where they start.

import type { Settings } from "@horon/sdk";
import { ChevronDown, Plus, X } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { ModelPicker } from "../palette/ModelPicker.tsx";
import { useCall } from "../state/connection.ts";
import { useSettings } from "../state/settings.ts";
import { count } from "../text/format.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Switch } from "../ui/Switch.tsx";
import { changePlan, usePlan } from "./plan.ts";
import "./worktrees.css";

const FEWEST = 2;
const MOST = 6;

export default function StartOptions({ folder }: { folder: string }): ReactNode {
  const id = useId();
  const { attempts, withChanges = false } = usePlan();
  const { data, error } = useCall("git.changes", { cwd: folder });
  const changed = data ? new Set(data.files.map(({ path }) => path)).size + data.unlisted : 0;
  const label = `Start from the uncommitted changes${changed > 0 ? ` to ${count(changed, "file")}` : ""}`;
  const isOffered = changed > 0 || withChanges || error !== undefined;
  if (!attempts && !isOffered) return null;
  return (
    <section className="start-options" aria-label="Worktree options">
      {attempts && <Models attempts={attempts} />}
      {isOffered && (
        <span className="switch-line" title="They are copied. The folder keeps them too">
          <Switch id={id} label={label} checked={withChanges} onChange={(withChanges) => changePlan({ withChanges })} />
          <label htmlFor={id}>{label}</label>
        </span>
      )}
    </section>
  );
}

function Models({ attempts }: { attempts: Settings[] }): ReactNode {
  const [choosing, choose] = useState<number>();
  const set = (attempts: Settings[]) => changePlan({ attempts });
  const onChoose = (model: Settings) => {
    set(attempts.map((own, index) => (index === choosing ? model : own)));
    choose(undefined);
  };
  return (
    <>
      <p className="faint">Your message goes to each of these, in a worktree of its own. You keep the best.</p>
      <ol>
        {attempts.map((own, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: an attempt is nothing but its place
          <li key={index}>
            <span className="faint">{index + 1}</span>
            <Model own={own} number={index + 1} onClick={() => choose(index)} />
            <IconButton
              small
              icon={X}
              label={`Remove attempt ${index + 1}`}
              disabled={attempts.length <= FEWEST}
              onClick={() => set(attempts.toSpliced(index, 1))}
            />
          </li>
        ))}
      </ol>
      <Button
        small
        variant="ghost"
        icon={Plus}
        disabled={attempts.length >= MOST}
        onClick={() => set([...attempts, attempts.at(-1) ?? {}])}
      >
        {attempts.length >= MOST ? `${MOST} at most` : "Add an attempt"}
      </Button>
      {choosing !== undefined && (
        <Dialog title={`The model of attempt ${choosing + 1}`} size="medium" bare onClose={() => choose(undefined)}>
          <ModelPicker onChoose={onChoose} />
        </Dialog>
      )}
    </>
  );
}

function Model({ own, number, onClick }: { own: Settings; number: number; onClick: () => void }): ReactNode {
  const { data, error } = useCall("provider.choose", { settings: { ...useSettings(), ...own } });
  const name = data?.model ?? (error ? "Choose a model" : "Model");
  return (
    <Button
      small
      variant="ghost"
      aria-label={`Attempt ${number}: ${name}`}
      title={data?.profile ?? undefined}
      onClick={onClick}
    >
      <span className="truncate spacer">{name}</span>
      <ChevronDown className="faint" />
    </Button>
  );
}
