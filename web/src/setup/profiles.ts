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

/** A profile as a form would leave it. Nothing of it is saved until it has passed its test. */
export interface ProfileChange {
  /** The name that the draft's edits use: the one that it has now, unless it is new. */
  profile: string;
  isNew: boolean;
  draft: ProfileDraft;
  rename?: string;
}

/** Saves the change only if it passes a test with `model` and is still `wanted` then. Else it gives null. */
export async function testAndSave(
  connection: Connection,
  change: ProfileChange,
  model: string | undefined,
  wanted: () => boolean,
): Promise<Tested | null> {
  const { profile, isNew, draft, rename } = change;
  const { warnings } = await connection.call("provider.test", { profile, model, draft });
  const config = await readConfig(connection);
  if (!wanted()) return null;
  if (isNew && config.profiles.some(({ name }) => name === profile)) {
    throw new Error(`A provider named ${profile} has been added meanwhile. Go back and choose another name.`);
  }
  const edits = [...(draft.edits ?? [])];
  if (model) edits.push({ key: ["providers", profile, "default_model"], value: model });
  if (isNew) edits.push(pinDefault(config, profile));
  await connection.call("provider.save", { profile, draft: { ...draft, edits }, rename });
  if (connection.preferences.getState().newSettings.profile === profile) forgetChosenModel(connection);
  await readSaved(connection);
  return { profile: rename ?? profile, warnings };
}

export async function renameProfile(connection: Connection, profile: string, rename: string): Promise<void> {
  await connection.call("provider.save", { profile, rename });
  const { newSettings } = connection.preferences.getState();
  if (newSettings.profile === profile) {
    connection.preferences.setState({ newSettings: { ...newSettings, profile: rename } });
  }
  await readSaved(connection);
}

/** A new key alone changes no file, so the daemon announces nothing. */
async function readSaved(connection: Connection): Promise<void> {
  void connection.queries.invalidateQueries({ queryKey: ["auth.status"] });
  await readConfig(connection);
}

/** A sole profile is the default without being named so, and a second must not unseat it unless it has no model. */
function pinDefault({ default_provider, profiles }: Config, added: string): ConfigEdit {
  const isUsable = profiles.some(({ name, default_model }) => name === default_provider && default_model);
  return { key: DEFAULT, value: isUsable ? default_provider : added };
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
