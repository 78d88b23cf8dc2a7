import { type ReactNode, useState } from "react";
import { editConfig, useConfig } from "../state/config.ts";
import { useConnection } from "../state/connection.ts";
import { Failure } from "../ui/states.tsx";
import { Row } from "./layout.tsx";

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
  if (!profile) return <Row title={title} about="It belongs to a provider. Choose a default one first." />;
  const saved = profile[`${job}_model`] ?? "";
  const save = (typed: string) => {
    const model = typed.trim();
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
      <input
        key={`${profile.name} ${saved}`}
        className="input"
        aria-label={title}
        placeholder={otherwise}
        spellCheck={false}
        defaultValue={saved}
        onBlur={({ currentTarget }) => save(currentTarget.value)}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && save(currentTarget.value)}
      />
    </Row>
  );
}
