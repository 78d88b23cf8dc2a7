// The model, effort and mode of the open session, or of the one about to be made.

import type { Config, Settings } from "@horon/sdk";
import { reportFailure } from "../ui/notices.ts";
import { client } from "./client.ts";
import { useConfig } from "./config.ts";
import { usePreferences } from "./preferences.ts";
import { noteSession, useSession } from "./sessions.ts";
import { useView } from "./view.ts";

export function useSettings(): Settings {
  const session = useSession(useView((view) => view.session));
  const remembered = usePreferences((preferences) => preferences.newSettings);
  const config = useConfig((state) => state.config);
  if (!session) return usable(remembered, config);
  // A session stays with its provider, which the settings name only if the person chose it.
  return { ...session.settings, profile: session.provider ?? session.settings.profile };
}

export function newSessionSettings(): Settings {
  return usable(usePreferences.getState().newSettings, useConfig.getState().config);
}

/** Full mode is chosen for one session at a time. */
export function retractFullMode(): void {
  const { mode, ...newSettings } = usePreferences.getState().newSettings;
  if (mode === "full") usePreferences.setState({ newSettings });
}

export function changeSettings(settings: Settings): void {
  const { session } = useView.getState();
  if (session !== null) client.call("session.update", { session, settings }).then(noteSession, reportFailure);
  else usePreferences.setState(({ newSettings }) => ({ newSettings: { ...newSettings, ...settings } }));
}

/** The profile and the model that settings come to. */
export function modelOf(settings: Settings, config: Config | undefined): { profile?: string; model?: string } {
  if (settings.base_url && !settings.profile) return { model: settings.model ?? undefined };
  const profiles = config?.profiles ?? [];
  const name = settings.profile || config?.default_provider;
  const profile = name ? profiles.find((profile) => profile.name === name) : profiles[0];
  const prefix = `${profile?.name}:`;
  const model = settings.model?.startsWith(prefix) ? settings.model.slice(prefix.length) : settings.model;
  return { profile: profile?.name, model: model || profile?.default_model || undefined };
}

/** Leaves out a remembered model whose profile has since been removed. */
function usable(settings: Settings, config: Config | undefined): Settings {
  const gone = settings.profile && config && !config.profiles.some(({ name }) => name === settings.profile);
  return gone ? { ...settings, profile: undefined, model: undefined } : settings;
}
