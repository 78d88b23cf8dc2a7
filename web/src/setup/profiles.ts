// Changes to the config's profiles, which keep `default_provider` and the keychain in step.

import type { ConfigEdit, Preset, Profile } from "@horon/sdk";
import { client } from "../state/client.ts";
import { useConfig } from "../state/config.ts";
import { usePreferences } from "../state/preferences.ts";
import { type Connection, editsFor } from "./connection.ts";

const DEFAULT = ["provider", "default_provider"];
const NONE: Profile[] = [];

export function useProfiles(): Profile[] {
  return useConfig(({ config }) => config?.profiles ?? NONE);
}

export async function editConfig(...edits: ConfigEdit[]): Promise<void> {
  useConfig.setState({ config: await client.call("config.edit", { edits }) });
}

export async function saveProfile(connection: Connection, presets: Preset[], before?: Connection): Promise<void> {
  const { default_provider, profiles } = await client.call("config.get", {});
  // A sole profile is the default without being named so, and a second must not unseat it.
  const pinned = before ? [] : [{ key: DEFAULT, value: default_provider ?? profiles[0]?.name ?? connection.name }];
  await editConfig(...editsFor(connection, presets, before), ...pinned);
}

export async function setModel(profile: string, model: string): Promise<void> {
  await editConfig({ key: ["providers", profile, "default_model"], value: model });
  const { newSettings } = usePreferences.getState();
  if (newSettings.profile === profile) forgetChosenModel();
}

export async function makeDefault(profile: string): Promise<void> {
  await editConfig({ key: DEFAULT, value: profile });
  forgetChosenModel();
}

/** Removes its key too, which a later profile of the same name would otherwise send to its own address. */
export async function removeProfile(profile: string): Promise<void> {
  await client.call("auth.remove", { profile }).catch((error) => {
    if (error.code !== "keychain" && error.code !== "not_found") throw error;
  });
  const { default_provider, profiles } = await client.call("config.get", {});
  const heir = profiles.find(({ name }) => name !== profile)?.name ?? null;
  const passed = default_provider === profile ? [{ key: DEFAULT, value: heir }] : [];
  await editConfig({ key: ["providers", profile], value: null }, ...passed);
}

/** The composer's last choice would hide the new default from new sessions. */
function forgetChosenModel(): void {
  usePreferences.setState(({ newSettings: { profile: _profile, model: _model, ...newSettings } }) => ({ newSettings }));
}
