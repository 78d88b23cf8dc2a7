// The model, effort and mode of the open session, or of the one about to be made.

import type { Config, Settings } from "@horon/sdk";
import { keepPreviousData } from "@tanstack/react-query";
import { reportFailure } from "../ui/notices.ts";
import { useComputers } from "./computers.ts";
import { readConfig, useConfig } from "./config.ts";
import { type Answer, type Connection, useCall, useComputerPreferences } from "./connection.ts";
import { useSession } from "./sessions.ts";
import { useView } from "./view.ts";

export function useSettings(): Settings {
  const session = useSession(useView((view) => view.session));
  const remembered = useComputerPreferences((preferences) => preferences.newSettings);
  const config = useConfig().data;
  return session?.settings ?? usable(remembered, config);
}

/** The profile and the model that the next turn would use. The last answer stays until the next has come. */
export function useModelChoice(): Answer<"provider.choose"> {
  const session = useView((view) => view.session);
  const settings = useSettings();
  const params = session === null ? { settings } : { session };
  return useCall("provider.choose", params, { placeholderData: keepPreviousData });
}

export async function newSessionSettings(connection: Connection): Promise<Settings> {
  return usable(connection.preferences.getState().newSettings, await readConfig(connection));
}

/** Full mode is chosen for one session at a time. */
export function retractFullMode(): void {
  for (const { connection } of useComputers.getState()) {
    const { mode, ...newSettings } = connection.preferences.getState().newSettings;
    if (mode === "full") connection.preferences.setState({ newSettings });
  }
}

export function changeSettings({ call, sessions, preferences }: Connection, settings: Settings): void {
  const { session } = useView.getState();
  if (session !== null) call("session.update", { session, settings }).then(sessions.note, reportFailure);
  else preferences.setState(({ newSettings }) => ({ newSettings: { ...newSettings, ...settings } }));
}

/** Leaves out a remembered model whose profile has since been removed. */
function usable(settings: Settings, config: Config | undefined): Settings {
  const gone = settings.profile && config && !config.profiles.some(({ name }) => name === settings.profile);
  return gone ? { ...settings, profile: undefined, model: undefined } : settings;
}
