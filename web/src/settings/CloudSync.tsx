// Where copies of the sessions go, and the button that copies them. Nothing is copied by itself.

import type { CloudAmount, CloudDestination, CloudSynced } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { useNative } from "../native/context.ts";
import { useCall, useConnection, useHome } from "../state/connection.ts";
import { count, formatBytes, formatWhen } from "../text/format.ts";
import { parseTypedPath, withTilde } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Field } from "../ui/Field.tsx";
import { Form } from "../ui/Form.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Segments } from "../ui/Segments.tsx";
import { Failure, Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { Group, Row } from "./layout.tsx";

const KINDS = [
  { value: "folder", label: "Folder" },
  { value: "s3", label: "S3 bucket" },
] as const;

const ABOUT = "Sessions are copied only when you ask, and are not encrypted. Nothing is removed from the copy.";

export function CloudSync(): ReactNode {
  const { call } = useConnection();
  const home = useHome();
  const { data, error, reload } = useCall("cloud.status", {});
  const [editing, setEditing] = useState(false);
  const [synced, setSynced] = useState<CloudSynced>();
  const task = useTask();
  const destination = data?.destination ?? undefined;
  const sync = () =>
    task.run(async () => {
      setSynced(undefined);
      setSynced(await call("cloud.sync", {}));
    });
  const edit = () => {
    setSynced(undefined);
    task.clear();
    setEditing(true);
  };
  let content: ReactNode;
  if (editing) content = <DestinationForm current={destination} onClose={() => setEditing(false)} />;
  else if (!data || !destination) {
    const failure = error && <Failure error={error} onRetry={reload} />;
    content = (
      <Row
        title="Copy sessions elsewhere"
        about="To an S3 bucket, or a folder that another program syncs."
        below={failure}
      >
        <Button onClick={edit}>Choose a destination</Button>
      </Row>
    );
  } else {
    const last = data.last_sync === null ? "Not synced yet." : `Last synced ${formatWhen(data.last_sync)}.`;
    const state = data.pending.files > 0 ? `To copy: ${describe(data.pending)}.` : "Nothing new to copy.";
    const copied = synced && synced.copied.files > 0 ? `Copied ${describe(synced.copied)}. ` : "";
    const problem = task.error ?? (synced?.problems.join("\n") || undefined);
    const title = task.error === undefined ? "Some sessions were left out" : "The sync failed";
    content = (
      <Row
        title={nameOf(destination, home)}
        about={<span role="status">{task.busy ? "Copying…" : `${copied}${last} ${state}`}</span>}
        below={problem !== undefined && <Failure title={title} error={problem} />}
      >
        {task.busy && <Spinner />}
        <Button onClick={sync}>Sync now</Button>
        <Button onClick={edit}>Change</Button>
      </Row>
    );
  }
  return (
    <Group title="Cloud sync" about={ABOUT}>
      {content}
    </Group>
  );
}

function DestinationForm({ current, onClose }: { current?: CloudDestination; onClose: () => void }): ReactNode {
  const { call } = useConnection();
  const { pickFolder } = useNative();
  const home = useHome();
  const s3 = current?.kind === "s3" ? current : undefined;
  const [kind, setKind] = useState<"folder" | "s3">(s3 ? "s3" : "folder");
  const [values, setValues] = useState({
    path: current?.kind === "folder" ? withTilde(current.path, home) : "",
    bucket: s3?.bucket ?? "",
    endpoint: s3?.endpoint ?? "",
    region: s3?.region ?? "",
    prefix: s3?.prefix ?? "",
  });
  const task = useTask();
  const field = (name: keyof typeof values) => ({
    name,
    value: values[name],
    readOnly: task.busy,
    onChange: ({ target }: { target: HTMLInputElement }) => setValues({ ...values, [name]: target.value }),
  });
  const configure = (destination: CloudDestination | null) =>
    task.run(async (wanted) => {
      if (destination) await call("cloud.configure", { destination, dry_run: true });
      if (wanted()) await call("cloud.configure", { destination }).then(onClose);
    });
  const save = () => {
    const given = (name: keyof typeof values) => values[name].trim() || null;
    if (kind === "folder") return configure({ kind, path: parseTypedPath(values.path, home) });
    const optional = { endpoint: given("endpoint"), region: given("region"), prefix: given("prefix") };
    configure({ kind, bucket: values.bucket.trim(), ...optional });
  };
  const browse = () =>
    pickFolder?.("Choose a folder for the copies").then(
      (path) => path && setValues({ ...values, path }),
      reportFailure,
    );
  return (
    <Form className="settings-form" onSubmit={save}>
      <Segments label="Kind of destination" options={KINDS} value={kind} onChange={setKind} />
      {kind === "folder" ? (
        <div className="settings-browse">
          <Field
            label="Folder"
            placeholder="~/Dropbox/Horon"
            autoFocus={!document.activeElement?.matches("[role=radio]")}
            {...field("path")}
          />
          {pickFolder && <Button onClick={browse}>Browse…</Button>}
        </div>
      ) : (
        <div className="settings-fields">
          <Field label="Bucket" {...field("bucket")} />
          <Field label="Folder in the bucket" placeholder="None" {...field("prefix")} />
          <Field label="Endpoint" placeholder="Amazon's" {...field("endpoint")} />
          <Field label="Region" placeholder="us-east-1" {...field("region")} />
          <p>
            The keys come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in your environment. Saving asks the bucket
            for its list of files, to see that they work.
          </p>
        </div>
      )}
      {task.error !== undefined && <Failure title="The destination was not saved" error={task.error} />}
      <div className="settings-controls">
        {current && <Button onClick={() => configure(null)}>Turn off</Button>}
        <span className="spacer" />
        {task.busy && <Spinner />}
        <Button onClick={onClose}>Cancel</Button>
        <Button type="submit" variant="primary">
          Save
        </Button>
      </div>
    </Form>
  );
}

function nameOf(destination: CloudDestination, home: string): string {
  if (destination.kind === "folder") return withTilde(destination.path, home);
  const { bucket, prefix, endpoint } = destination;
  return `s3://${bucket}/${prefix ?? ""}${endpoint ? ` at ${endpoint}` : ""}`;
}

function describe({ sessions, bytes }: CloudAmount): string {
  return `${count(sessions, "session")} (${formatBytes(bytes)})`;
}
