// The question before a profile is removed. The profile leaves the config before its key leaves the keychain, so the
// dialog outlives the profile's row, and can still say that the key stayed.

import type { Profile } from "@horon/sdk";
import type { ReactNode } from "react";
import { heirOf, removeProfile } from "../setup/profiles.ts";
import { useConfig } from "../state/config.ts";
import { Confirm } from "./Confirm.tsx";

export interface Removal {
  profile: Profile;
  isDefault: boolean;
  keyStored: boolean;
}

export function RemoveProfile({
  profile,
  isDefault,
  keyStored,
  onClose,
}: Removal & { onClose: () => void }): ReactNode {
  const { name, local_model } = profile;
  const heir = useConfig(({ config }) => isDefault && config && heirOf(name, config));
  return (
    <Confirm
      title={`Remove ${name}?`}
      action="Remove"
      danger
      onConfirm={() => removeProfile(name, keyStored)}
      onClose={onClose}
    >
      <p>
        {local_model
          ? "Its part of the config is deleted, and the model's file stays."
          : "Its part of the config, with its address, headers and model settings, and its key in the keychain are deleted."}
      </p>
      <p>
        Its sessions stay. Each waits until you choose another model for it.
        {heir && ` New sessions will start with ${heir}.`}
      </p>
    </Confirm>
  );
}
