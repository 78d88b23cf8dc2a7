// The question before a profile is removed. The profile leaves the config before its key leaves the keychain, so the
// dialog outlives the profile's row, and can still say that the key stayed.

import type { Profile } from "@horon/sdk";
import type { ReactNode } from "react";
import { nextDefault, removeProfile } from "../setup/profiles.ts";
import { useConfig } from "../state/config.ts";
import { useConnection } from "../state/connection.ts";
import { Confirm } from "../ui/Confirm.tsx";

export interface Removal {
  profile: Profile;
  isDefault: boolean;
  keyStored: boolean;
}

export function RemoveProfile(props: Removal & { onClose: () => void }): ReactNode {
  const { profile, isDefault, keyStored, onClose } = props;
  const connection = useConnection();
  const config = useConfig().data;
  const { name, local_model, router } = profile;
  const next = isDefault && config && nextDefault(name, config);
  return (
    <Confirm
      title={`Remove ${name}?`}
      action="Remove"
      danger
      onConfirm={() => removeProfile(connection, name, keyStored)}
      onClose={onClose}
    >
      <p>
        {local_model || router
          ? `Its part of the config is deleted, and ${router ? "the router's accounts stay" : "the model's file stays"}.`
          : "Its part of the config, with its address, headers and model settings, and its key in the keychain are deleted."}
      </p>
      <p>
        Its sessions stay. Each waits until you choose another model for it.
        {next && ` New sessions will start with ${next}.`}
      </p>
    </Confirm>
  );
}
