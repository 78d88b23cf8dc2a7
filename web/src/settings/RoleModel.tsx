import { type ReactNode, useId, useState } from "react";
import { editConfig, useConfig } from "../state/config.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { Failure } from "../ui/states.tsx";
import { Row } from "./layout.tsx";
import { SavedInput } from "./SavedInput.tsx";

interface RoleModelProps {
  job: "worker" | "image";
  title: string;
  /** What holds while no model is named. */
  otherwise: string;
}

/** The default profile's model for one job. It is saved on Enter, or when the field is left. */
export function RoleModel({ job, title, otherwise }: RoleModelProps): ReactNode {
  const connection = useConnection();
  const config = useConfig().data;
  const profile = config?.profiles.find(({ name }) => name === config.default_provider);
  const [error, setError] = useState<unknown>();
  const list = useId();
  // The endpoint is asked only once the field is in use. Its usual list leaves out the models for images.
  const [visited, setVisited] = useState(false);
  const asked = visited && profile && !profile.local_model ? { profile: profile.name, all: job === "image" } : null;
  const models = useCall("provider.models", asked).data?.models;
  if (!profile) return <Row title={title} about="It belongs to a provider. Choose a default one first." />;
  const saved = profile[`${job}_model`] ?? "";
  // A worker's model may be another profile's, and a router's ACCOUNT:MODEL must not be taken for that.
  const isAmbiguous = (id: string) =>
    job === "worker" && config?.profiles.some(({ name }) => id.startsWith(`${name}:`));
  const save = (model: string) => {
    setError(undefined);
    if (model === saved) return;
    editConfig(connection, { key: ["providers", profile.name, "roles", job], value: model || null }).catch(setError);
  };
  return (
    <Row
      title={title}
      about={`From the profile “${profile.name}”.`}
      below={error !== undefined && <Failure error={error} />}
    >
      <SavedInput
        key={profile.name}
        label={title}
        placeholder={otherwise}
        list={list}
        saved={saved}
        onFocus={() => setVisited(true)}
        onSave={save}
      />
      <datalist id={list}>
        {models?.map(({ id }) => (
          <option key={id} value={isAmbiguous(id) ? `${profile.name}:${id}` : id} />
        ))}
      </datalist>
    </Row>
  );
}
