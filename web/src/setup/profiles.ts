// Changes to the config's profiles, which keep `default_provider` and the keychain in step.

import type { Config, ConfigEdit, Profile, ProfileDraft } from "@horon/sdk";
import { editConfig, readConfig, useConfig } from "../state/config.ts";
import type { Connection } from "../state/connection.ts";

const DEFAULT = ["provider", "default_provider"];

/** A profile that has passed its test, and what will hinder it nonetheless. */
export interface Tested {
  profile: string;
  warnings: string[];
}

export function useProfiles(): Profile[] {
  return useConfig().data?.profiles ?? [];
}

export async function addProfile(connection: Connection, name: string, edits: ConfigEdit[]): Promise<void> {
  await editConfig(connection, ...edits, pinDefault(await readConfig(connection), name));
}

/** Keeps the model in the profile only if it answers a test and is still `wanted` then. Else it gives null. */
export async function tryLocalModel(
  connection: Connection,
  name: string,
  model: string,
  window: number,
  wanted: () => boolean,
): Promise<Tested | null> {
  const config = await readConfig(connection);
  const values = Object.entries({ local_model: model, context_window: window });
  const edits: ConfigEdit[] = values.map(([key, value]) => ({ key: ["providers", name, key], value }));
  if (!config.profiles.some((profile) => profile.name === name)) edits.push(pinDefault(config, name));
  const { warnings } = await connection.call("provider.test", { profile: name, draft: { edits } });
  if (!wanted()) return null;
  await editConfig(connection, ...edits);
  if (connection.preferences.getState().newSettings.profile === name) forgetChosenModel(connection);
  return { profile: name, warnings };
}

/** A sole profile is the default without being named so, and a second must not unseat it. */
function pinDefault({ default_provider, profiles }: Config, added: string): ConfigEdit {
  return { key: DEFAULT, value: default_provider ?? profiles[0]?.name ?? added };
}

/** Saves a model that has passed its test, along with the `draft` that it was tested with. */
export async function setModel(connection: Connection, profile: string, model: string, draft?: ProfileDraft) {
  // The key goes first: if the keychain refuses it, the profile must keep its old source.
  if (draft?.key) await connection.call("auth.set", { profile, key: draft.key, force: true });
  await editConfig(connection, ...(draft?.edits ?? []), { key: ["providers", profile, "default_model"], value: model });
  const { newSettings } = connection.preferences.getState();
  if (newSettings.profile === profile) forgetChosenModel(connection);
}

export async function makeDefault(connection: Connection, profile: string): Promise<void> {
  await editConfig(connection, { key: DEFAULT, value: profile });
  forgetChosenModel(connection);
}

/**
 * Removes its key too, which a later profile of the same name would otherwise send to its own address. The key goes
 * last, so that it stays if the config cannot be changed. A computer may have no keychain, so a failure there counts
 * only if a key is known to be stored.
 */
export async function removeProfile(connection: Connection, profile: string, keyStored: boolean): Promise<void> {
  const config = await readConfig(connection);
  const passed = config.default_provider === profile ? [{ key: DEFAULT, value: nextDefault(profile, config) }] : [];
  await editConfig(connection, { key: ["providers", profile], value: null }, ...passed);
  await connection.call("auth.remove", { profile }).catch((error) => {
    if (error.code === "not_found" || (error.code === "keychain" && !keyStored)) return;
    throw new Error(`The profile is removed, but its key is still in the keychain. ${error.message}`, { cause: error });
  });
}

/** The profile that becomes the default when the default one is removed. */
export function nextDefault(profile: string, { profiles }: Config): string | null {
  return profiles.find(({ name }) => name !== profile)?.name ?? null;
}

/** The composer's last choice would hide the new default from new sessions. */
function forgetChosenModel({ preferences }: Connection): void {
  preferences.setState(({ newSettings: { profile: _profile, model: _model, ...newSettings } }) => ({ newSettings }));
}
