// First run: a provider, its key, a tested model, another agent's set-up if there is one, and a folder.

import { Check } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { Banner } from "../app/Banner.tsx";
import { Importer } from "../import/Importer.tsx";
import { FolderChooser } from "../palette/FolderChooser.tsx";
import { READ_ONCE, useCall } from "../state/connection.ts";
import { Button } from "../ui/Button.tsx";
import { Switch } from "../ui/Switch.tsx";
import { ProviderSteps, type Stage } from "./ProviderSteps.tsx";
import { type Tested, useProfiles } from "./profiles.ts";
import { Step } from "./Step.tsx";
import { useTelemetry } from "./telemetry.ts";
import { Warnings } from "./Warnings.tsx";

const STAGES = { provider: "Provider", connect: "Key", model: "Model", import: "Import", folder: "Folder" };

export default function Setup({ onDone }: { onDone: (folder?: string) => void }): ReactNode {
  const profiles = useProfiles();
  const [stage, setStage] = useState<Stage>("provider");
  const [tested, setTested] = useState<Tested>();
  const model = profiles.find(({ name }) => name === tested?.profile)?.default_model;
  const found = useCall("import.find", {}, READ_ONCE);
  const setups = found.data?.setups ?? [];
  const [offered, setOffered] = useState(false);
  // The import comes before the folder, so that the projects of imported sessions can be chosen.
  const now = !tested ? stage : setups.length > 0 && !offered ? "import" : "folder";
  const stages = Object.entries(STAGES).filter(([name]) => name !== "import" || setups.length > 0);
  const at = stages.findIndex(([name]) => name === now);
  return (
    <main className="setup">
      <Banner />
      <div className="setup-column">
        <header className="setup-head">
          <Logo />
          <h1>Set up Horon</h1>
          <ol aria-label="Steps">
            {stages.map(([, label], index) => (
              <li key={label} aria-current={index === at ? "step" : undefined}>
                <span aria-hidden>{index < at ? <Check /> : index + 1}</span>
                {label}
              </li>
            ))}
          </ol>
        </header>
        {now === "import" ? (
          <Step
            title="Bring your set-up along"
            lead="Nothing is copied until you say so. The other agent's files stay as they are, and no sign-in is taken."
          >
            <Importer setups={setups} onLeave={() => setOffered(true)} />
          </Step>
        ) : tested ? (
          <Step title="Choose a folder" lead={`${model} passed the test. Which project should it work in first?`}>
            <Warnings warnings={tested.warnings} />
            <div className="setup-picker">
              <FolderChooser onChoose={onDone} />
            </div>
          </Step>
        ) : (
          <ProviderSteps onStage={setStage} onDone={setTested} />
        )}
        <Footer onSkip={() => onDone()} />
      </div>
    </main>
  );
}

function Footer({ onSkip }: { onSkip: () => void }): ReactNode {
  const id = useId();
  const { control, destination, error } = useTelemetry();
  return (
    <footer className="setup-foot">
      <p>
        Your messages, and the files and output that the agent reads, go to the provider you choose, with secrets
        masked; the Sent pane shows each request.
      </p>
      <div className="switch-line">
        <Switch id={id} label="Share usage counts" {...control} />
        <p className="spacer">
          <label htmlFor={id}>Share usage counts,</label> never text. {error?.message ?? destination}
        </p>
        <Button small variant="ghost" onClick={onSkip}>
          Skip for now
        </Button>
      </div>
    </footer>
  );
}

function Logo(): ReactNode {
  return (
    <svg className="setup-logo" viewBox="0 0 64 64" aria-hidden="true">
      <rect width="64" height="64" rx="15" fill="var(--accent-fill)" />
      <path d="M20 12v40m0-12a12 12 0 0 1 24 0v12" fill="none" stroke="var(--on-accent)" strokeWidth="8" />
      <circle cx="32" cy="44" r="4.5" fill="var(--on-accent)" />
    </svg>
  );
}
