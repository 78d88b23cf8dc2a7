// Chooses among the models that each profile's endpoint lists, or takes a name that it does not.

import type { Profile } from "@horon/sdk";
import { Box, Check, Settings } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useQuery } from "../state/client.ts";
import { useConfig } from "../state/config.ts";
import { changeSettings, modelOf, useSettings } from "../state/settings.ts";
import { closeOverlay, openSettings } from "../state/view.ts";
import { formatTokens } from "../text/format.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { Choice, Choices, matching, Picker } from "./Picker.tsx";

const MOST_SHOWN = 60;

export function ModelPicker(): ReactNode {
  const [query, setQuery] = useState("");
  const config = useConfig((state) => state.config);
  const current = modelOf(useSettings(), config);
  const profiles = config?.profiles.toSorted((a, b) => +(b.name === current.profile) - +(a.name === current.profile));
  return (
    <Dialog title="Choose a model" size="medium" bare onClose={closeOverlay}>
      <Picker label="Models" placeholder="Find a model, or type its name" icon={Box} query={query} onQuery={setQuery}>
        {profiles?.map((profile) => (
          <ProfileModels
            key={profile.name}
            profile={profile}
            query={query.trim()}
            chosen={profile.name === current.profile ? current.model : undefined}
          />
        ))}
        <Choice id="providers" icon={<Settings />} onChoose={() => openSettings("providers")}>
          Manage providers…
        </Choice>
      </Picker>
    </Dialog>
  );
}

function ProfileModels({ profile, query, chosen }: { profile: Profile; query: string; chosen?: string }): ReactNode {
  const { data, error } = useQuery("provider.models", { profile: profile.name });
  const windows = new Map(data?.models.map(({ id, context_window }) => [id, context_window]));
  const known = [...new Set([chosen, profile.default_model, ...windows.keys()])].flatMap((id) => id || []);
  const found = matching(known, query, (id) => id);
  const ids =
    query && !found.includes(query) && !/\s/.test(query)
      ? [...found.slice(0, MOST_SHOWN), query]
      : found.slice(0, MOST_SHOWN);
  const choose = (model: string) => {
    changeSettings({ profile: profile.name, model, base_url: "" });
    closeOverlay();
  };
  const state = error ? ` · no list: ${error.message}` : data ? "" : " · listing…";
  const hidden = found.length > MOST_SHOWN ? ` · ${MOST_SHOWN} of ${found.length}, type to narrow` : "";
  return (
    <Choices heading={profile.name + state + hidden}>
      {ids.map((id) => {
        const window = windows.get(id);
        return (
          <Choice
            key={id}
            id={`${profile.name}:${id}`}
            icon={id === chosen ? <Check aria-label="In use" /> : <Box />}
            detail={!known.includes(id) && "as typed"}
            trailing={window ? <small>{formatTokens(window)} context</small> : undefined}
            onChoose={() => choose(id)}
          >
            {id}
          </Choice>
        );
      })}
    </Choices>
  );
}
