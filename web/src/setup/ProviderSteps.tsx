// From a choice of provider to a profile that has answered a test, which is the first thing to be saved. First run and
// the settings both use it.

import type { Preset } from "@horon/sdk";
import { type ReactNode, useEffect, useState } from "react";
import { useCall } from "../state/connection.ts";
import { Failure } from "../ui/states.tsx";
import { ChooseModel, type Listing } from "./ChooseModel.tsx";
import { ChooseProvider } from "./ChooseProvider.tsx";
import { Connect } from "./Connect.tsx";
import { evidentSource, formOf, newForm, type ProfileForm, presetAt, takenNames } from "./form.ts";
import { LocalModel } from "./LocalModel.tsx";
import { type Tested, useProfiles } from "./profiles.ts";
import { Step, StepActions } from "./Step.tsx";

export type Stage = "provider" | "connect" | "model";

interface ProviderStepsProps {
  /** The profile to change. Without one, a new one is made. */
  profile?: string;
  onStage?: (stage: Stage) => void;
  onDone: (tested: Tested) => void;
  onCancel?: () => void;
}

export function ProviderSteps(props: ProviderStepsProps): ReactNode {
  const profiles = useProfiles();
  const [profile] = useState(() => profiles.find(({ name }) => name === props.profile));
  const presets = useCall("provider.presets", {});
  const evident = profile && evidentSource(profile);
  // No key command is run for this, as one may take a minute.
  const asked = profile && !evident ? { profile: profile.name } : null;
  const keys = useCall("auth.status", asked);
  const cancel = () => props.onCancel?.();
  if (profile?.local_model) return <LocalModel profile={profile} onDone={props.onDone} onBack={cancel} />;
  if (!presets.data || (asked && !keys.data && !keys.error)) {
    const doing = presets.data ? "Waiting for the keychain, which may ask you to unlock it…" : "Loading…";
    return (
      <Step title={profile ? `Edit ${profile.name}` : "Choose a provider"} lead="">
        {presets.error && <Failure error={presets.error} onRetry={presets.reload} />}
        {props.onCancel && <StepActions onBack={cancel} doing={!presets.error && doing} />}
      </Step>
    );
  }
  const source = evident ?? keys.data?.profiles.find((status) => status.profile === profile?.name)?.source;
  const start = profile && formOf(profile, source, presets.data.presets);
  return <Steps {...props} presets={presets.data.presets} start={start} keyStored={source === "keychain"} />;
}

function Steps(props: ProviderStepsProps & { presets: Preset[]; start?: ProfileForm; keyStored: boolean }): ReactNode {
  const { presets, onStage } = props;
  const taken = takenNames(useProfiles());
  const [saved] = useState(props.start);
  const [form, setForm] = useState(saved);
  const [connected, setConnected] = useState<Listing>();
  const [local, setLocal] = useState(false);
  const stage = local || connected ? "model" : form ? "connect" : "provider";
  useEffect(() => onStage?.(stage), [onStage, stage]);

  const choose = (preset?: Preset) => {
    setLocal(false);
    setForm(newForm(preset, taken));
  };
  if (local) {
    const onOllama = () => choose(presets.find(({ name }) => name === "ollama"));
    return <LocalModel onDone={props.onDone} onOllama={onOllama} onBack={() => setLocal(false)} />;
  }
  if (!form) {
    return (
      <ChooseProvider presets={presets} onChoose={choose} onLocal={() => setLocal(true)} onBack={props.onCancel} />
    );
  }
  if (connected) {
    return (
      <ChooseModel
        {...connected}
        router={presetAt(form.url, presets)?.router ?? false}
        deployed={form.preset === "azure"}
        onChosen={props.onDone}
        onBack={() => setConnected(undefined)}
      />
    );
  }
  return (
    <Connect
      form={form}
      onChange={setForm}
      presets={presets}
      saved={saved}
      keyStored={props.keyStored}
      onConnected={setConnected}
      onBack={() => (saved ? props.onCancel?.() : setForm(undefined))}
    />
  );
}
