// A model that Horon runs itself: what this computer lacks for it, which model, its download and its test.

import type { Download, Local, Profile } from "@horon/sdk";
import { useIsFetching } from "@tanstack/react-query";
import { type ComponentProps, type ReactNode, useState } from "react";
import { useCall, useComputerInWords, useConnection } from "../state/connection.ts";
import { formatBytes } from "../text/format.ts";
import { unquoted } from "../text/quoting.ts";
import { Button, CopyButton } from "../ui/Button.tsx";
import { Field } from "../ui/Field.tsx";
import { Form } from "../ui/Form.tsx";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { LocalDiagnosis } from "./Diagnosis.tsx";
import { freeName, takenNames } from "./form.ts";
import { type Tested, testAndSave, useProfiles } from "./profiles.ts";
import { Step, StepActions } from "./Step.tsx";

const POLL_MS = 200;

interface LocalModelProps {
  /** The profile to change. Without one, a new one is made. */
  profile?: Profile;
  onDone: (tested: Tested) => void;
  onOllama?: () => void;
  onBack: () => void;
}

export function LocalModel(props: LocalModelProps): ReactNode {
  const { onBack, onOllama } = props;
  const { data, error, reload } = useCall("local.get", {});
  const [checked, setChecked] = useState(false);
  const looking = useIsFetching({ queryKey: ["local.get"] }, useConnection().queries) > 0;
  if (error)
    return (
      <Failure error={error} onRetry={reload}>
        <Button onClick={onBack}>Back</Button>
      </Failure>
    );
  if (!data) {
    return (
      <LocalStep lead="It needs no account, and your code stays here.">
        <StepActions onBack={onBack} doing="Looking at this computer…" />
      </LocalStep>
    );
  }
  if (!data.problem) return <Choose {...props} machine={data} />;
  if (!data.install) {
    return (
      <LocalStep lead={data.problem}>
        <StepActions onBack={onBack}>
          {onOllama && (
            <Button variant="primary" autoFocus onClick={onOllama}>
              Connect to Ollama
            </Button>
          )}
        </StepActions>
      </LocalStep>
    );
  }
  const check = () => {
    setChecked(true);
    reload();
  };
  return (
    <LocalStep lead="Horon runs models with llama.cpp, which is not installed. Run this in a terminal:">
      <div className="setup-command">
        <code className="mono">{data.install}</code>
        <CopyButton text={data.install} label="Copy the command" />
      </div>
      <StepActions
        onBack={onBack}
        doing={checked && looking && "Looking…"}
        note={checked ? "llama-server was not found yet." : undefined}
      >
        <Button variant="primary" autoFocus onClick={check}>
          Check again
        </Button>
      </StepActions>
    </LocalStep>
  );
}

function Choose({ profile, machine, onDone, onBack }: LocalModelProps & { machine: Local }): ReactNode {
  const connection = useConnection();
  const taken = takenNames(useProfiles());
  const [typed, setTyped] = useState(profile?.local_model ?? machine.suggested);
  const [tokens, setTokens] = useState(String(profile?.context_window ?? machine.context_window));
  const [submitted, setSubmitted] = useState(false);
  const [progress, setProgress] = useState<Download>();
  const task = useTask();
  // File managers put quotes around a copied path.
  const model = unquoted(typed);
  const window = /^\d{1,8}$/.test(tokens.trim()) ? Number(tokens) : undefined;
  const suggested = model === machine.suggested;

  const start = () => {
    setSubmitted(true);
    if (!model || window === undefined) return;
    task.run(async (wanted) => {
      setProgress(undefined);
      // The daemon pauses a download that is no longer asked after.
      while (wanted()) {
        const progress = await connection.call("local.download", { model });
        setProgress(progress);
        if (progress.ready) break;
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
      if (!wanted()) return;
      const name = profile?.name ?? freeName("local", taken);
      const values = Object.entries({ local_model: model, context_window: window });
      const edits = values.map(([key, value]) => ({ key: ["providers", name, key], value }));
      const change = { profile: name, isNew: !profile, draft: { edits } };
      const tested = await testAndSave(connection, change, undefined, wanted);
      if (tested) onDone(tested);
    });
  };
  const measured = task.busy && progress && !progress.ready && progress.total_bytes > 0 ? progress : undefined;
  let doing = progress?.ready ? "Loading the model and testing it…" : "Looking for the model…";
  if (measured) doing = "Downloading…";
  const hint = suggested
    ? `Suggested for ${formatBytes(machine.memory_bytes)} of memory: about ${formatBytes(machine.suggested_bytes)} from Hugging Face. Or type another name, or the path of a GGUF file.`
    : "A name on Hugging Face, such as owner/model:Q4_K_M, or the whole path of a GGUF file.";

  return (
    <LocalStep lead="It needs no account, and your code stays here. Expect less of it than of a hosted model.">
      <Form className="setup-form" onSubmit={start}>
        <div className="setup-pair">
          <Field
            label="Model"
            name="model"
            className="mono"
            autoFocus
            readOnly={task.busy}
            placeholder={machine.suggested}
            value={typed}
            hint={hint}
            error={submitted && !model ? "Give a model's name or the path of its file." : undefined}
            onChange={({ target }) => setTyped(target.value)}
          />
          <Field
            label="Context"
            name="context"
            inputMode="numeric"
            readOnly={task.busy}
            value={tokens}
            hint="In tokens. More takes more memory."
            error={submitted && window === undefined ? "Give a number of tokens." : undefined}
            onChange={({ target }) => setTokens(target.value)}
          />
        </div>
        {measured && (
          <div className="setup-progress">
            <progress aria-label="Download" value={measured.done_bytes} max={measured.total_bytes} />
            <p>
              {formatBytes(measured.done_bytes)} of {formatBytes(measured.total_bytes)}. If you leave, it pauses and
              keeps what it has.
            </p>
          </div>
        )}
        <LocalDiagnosis error={task.error} />
        <StepActions onBack={onBack} doing={task.busy && doing}>
          <Button type="submit" variant="primary" keys="enter" disabled={task.busy}>
            {/^[/~]/.test(model) || model === profile?.local_model ? "Run it" : "Download and run"}
          </Button>
        </StepActions>
      </Form>
    </LocalStep>
  );
}

function LocalStep(step: Omit<ComponentProps<typeof Step>, "title">): ReactNode {
  return <Step title={`Run a model on ${useComputerInWords()}`} {...step} />;
}
