// From a choice of provider to a profile that has answered a test. First run and the settings both use it.

import type { Model, Preset, ProfileDraft } from "@horon/sdk";
import { type ReactNode, useEffect, useState } from "react";
import { useQuery } from "../state/client.ts";
import { reportFailure } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";
import { ChooseModel } from "./ChooseModel.tsx";
import { ChooseProvider } from "./ChooseProvider.tsx";
import { Connect } from "./Connect.tsx";
import { type Connection, connectionOf, newConnection } from "./connection.ts";
import { LocalModel } from "./LocalModel.tsx";
import { removeProfile, useProfiles } from "./profiles.ts";

export type Stage = "provider" | "connect" | "model";

interface ProviderStepsProps {
  /** A profile to start from, past the choice of provider. */
  profile?: string;
  /** Whether that profile was the person's before. Going back removes one that was not. */
  keep?: boolean;
  onStage?: (stage: Stage) => void;
  /** The profile is in the config, but has not passed its test. */
  onSaved?: (profile: string) => void;
  onDone: (profile: string) => void;
  onCancel?: () => void;
}

export function ProviderSteps(props: ProviderStepsProps): ReactNode {
  const [name] = useState(props.profile);
  const profile = useProfiles().find((profile) => profile.name === name);
  const presets = useQuery("provider.presets", {});
  const keys = useQuery("auth.status", name === undefined ? null : {});
  if (profile?.local_model)
    return <LocalModel profile={profile} onDone={props.onDone} onBack={() => props.onCancel?.()} />;
  if (presets.error) return <Failure error={presets.error} onRetry={presets.reload} />;
  if (!presets.data || (name !== undefined && !keys.data && !keys.error)) return null;
  const source = keys.data?.profiles.find((status) => status.profile === name)?.source;
  const start = profile && connectionOf(profile, source);
  return <Steps {...props} presets={presets.data.presets} start={start} stored={source === "keychain"} />;
}

function Steps(props: ProviderStepsProps & { presets: Preset[]; start?: Connection; stored: boolean }): ReactNode {
  const { presets, onStage } = props;
  const taken = useProfiles().map(({ name }) => name);
  const [connection, setConnection] = useState(props.start);
  const [saved, setSaved] = useState(props.start);
  const [keyStored, setKeyStored] = useState(props.stored);
  const [models, setModels] = useState<Model[]>();
  const [draft, setDraft] = useState<ProfileDraft>();
  const [local, setLocal] = useState(false);
  const stage = local || models ? "model" : connection ? "connect" : "provider";
  useEffect(() => onStage?.(stage), [onStage, stage]);

  const choose = (preset?: Preset) => {
    setLocal(false);
    setConnection(newConnection(preset, taken));
  };
  if (local) {
    const onOllama = () => choose(presets.find(({ name }) => name === "ollama"));
    return <LocalModel onDone={props.onDone} onOllama={onOllama} onBack={() => setLocal(false)} />;
  }
  if (!connection) {
    return (
      <ChooseProvider presets={presets} onChoose={choose} onLocal={() => setLocal(true)} onBack={props.onCancel} />
    );
  }
  if (models) {
    return (
      <ChooseModel
        profile={connection.name}
        models={models}
        draft={draft}
        onChosen={() => props.onDone(connection.name)}
        onBack={() => setModels(undefined)}
      />
    );
  }
  const startOver = async () => {
    if (saved) await removeProfile(connection.name, keyStored);
    setSaved(undefined);
    setKeyStored(false);
    setConnection(undefined);
  };
  return (
    <Connect
      connection={connection}
      onChange={setConnection}
      presets={presets}
      saved={saved}
      inUse={Boolean(props.keep)}
      keyStored={keyStored}
      onSaved={(saved) => {
        setSaved(saved);
        props.onSaved?.(saved.name);
      }}
      onKeyStored={() => setKeyStored(true)}
      onConnected={(models, draft) => {
        setModels(models);
        setDraft(draft);
      }}
      onBack={() => (props.keep ? props.onCancel?.() : startOver().catch(reportFailure))}
    />
  );
}
