import { type ReactNode, useId, useState } from "react";
import { editConfig, useConfig } from "../state/config.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { messageOf, reportFailure } from "../ui/notices.ts";
import { Failure, Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { Row } from "./layout.tsx";
import { SavedInput } from "./SavedInput.tsx";

interface RoleModelProps {
  job: "worker" | "image";
  title: string;
  /** What holds while no model is named. */
  otherwise: string;
}

/**
 * The default profile's model for one job. It is saved on Enter, or when the field is left. A worker's must pass the
 * test first. An image model has none, as each of its requests draws a picture and costs as much.
 */
export function RoleModel({ job, title, otherwise }: RoleModelProps): ReactNode {
  const connection = useConnection();
  const config = useConfig().data;
  const profile = config?.profiles.find(({ name }) => name === config.default_provider);
  const task = useTask();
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
    if (model === saved) return task.clear();
    task.run(async (isShown) => {
      try {
        if (job === "worker" && model) await connection.call("provider.test", { profile: profile.name, model });
        await editConfig(connection, { key: ["providers", profile.name, "roles", job], value: model || null });
      } catch (error) {
        if (isShown()) throw error;
        reportFailure(`${model} was not saved. ${messageOf(error)}`);
      }
    });
  };
  return (
    <Row
      title={title}
      about={`From the profile “${profile.name}”.`}
      below={task.error !== undefined && <Failure title="It was not saved" error={task.error} />}
    >
      {task.busy && <Spinner />}
      <SavedInput
        key={profile.name}
        label={title}
        placeholder={otherwise}
        list={list}
        saved={saved}
        readOnly={task.busy}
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
