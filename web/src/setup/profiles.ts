// Changes to the config's profiles, which keep `default_provider` and the keychain in step.

import type { Config, ConfigEdit, Preset, Profile } from "@horon/sdk";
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
  const pinned = before ? [] : [pinDefault(await client.call("config.get", {}), connection.name)];
  await editConfig(...editsFor(connection, presets, before), ...pinned);
}

/** Keeps the model in the profile only if it answers a test and is still `wanted` then, and tells whether it did. */
export async function tryLocalModel(
  name: string,
  model: string,
  window: number,
  wanted: () => boolean,
): Promise<boolean> {
  const config = await client.call("config.get", {});
  const before = config.profiles.find((profile) => profile.name === name);
  const edits = (local_model: string | null, context_window: number | null) =>
    Object.entries({ local_model, context_window }).map(([key, value]) => ({ key: ["providers", name, key], value }));
  await editConfig(...edits(model, window), ...(before ? [] : [pinDefault(config, name)]));
  let kept = false;
  try {
    await client.call("provider.test", { profile: name });
    kept = wanted();
  } finally {
    if (!kept) await (before ? editConfig(...edits(before.local_model, before.context_window)) : dropProfile(name));
  }
  if (kept && usePreferences.getState().newSettings.profile === name) forgetChosenModel();
  return kept;
}

/** A sole profile is the default without being named so, and a second must not unseat it. */
function pinDefault({ default_provider, profiles }: Config, added: string): ConfigEdit {
  return { key: DEFAULT, value: default_provider ?? profiles[0]?.name ?? added };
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
  await dropProfile(profile);
}

async function dropProfile(profile: string): Promise<void> {
  const { default_provider, profiles } = await client.call("config.get", {});
  const heir = profiles.find(({ name }) => name !== profile)?.name ?? null;
  const passed = default_provider === profile ? [{ key: DEFAULT, value: heir }] : [];
  await editConfig({ key: ["providers", profile], value: null }, ...passed);
}

/** The composer's last choice would hide the new default from new sessions. */
function forgetChosenModel(): void {
  usePreferences.setState(({ newSettings: { profile: _profile, model: _model, ...newSettings } }) => ({ newSettings }));
}
