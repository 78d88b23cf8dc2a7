// The dialog that gives a profile another name.

import { type ReactNode, useId, useState } from "react";
import { nameError } from "../setup/form.ts";
import { renameProfile, useProfiles } from "../setup/profiles.ts";
import { useConnection } from "../state/connection.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Field } from "../ui/Field.tsx";
import { Form } from "../ui/Form.tsx";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";

export function RenameProfile({ profile, onClose }: { profile: string; onClose: () => void }): ReactNode {
  const connection = useConnection();
  const profiles = useProfiles();
  const form = useId();
  const [typed, setTyped] = useState(profile);
  const [error, setError] = useState<string>();
  const task = useTask();
  const rename = () => {
    const name = typed.trim();
    const found = nameError(name, profiles, profile);
    setError(found);
    if (name === profile) onClose();
    else if (!found) task.run(() => renameProfile(connection, profile, name).then(onClose));
  };
  const footer = (
    <Button variant="primary" type="submit" form={form} disabled={task.busy}>
      Rename
    </Button>
  );
  return (
    <Dialog title={`Rename ${profile}`} cancel="Cancel" footer={footer} onClose={onClose}>
      <Form id={form} onSubmit={rename}>
        <Field
          label="Name"
          name="name"
          autoFocus
          readOnly={task.busy}
          value={typed}
          error={error}
          hint="Its key, its settings and its sessions stay with it."
          onFocus={({ target }) => target.select()}
          onChange={({ target }) => {
            setTyped(target.value);
            setError(undefined);
          }}
        />
      </Form>
      {task.error !== undefined && <Failure title="It was not renamed" error={task.error} />}
    </Dialog>
  );
}
