// Chooses among the models that each profile's endpoint lists, or takes a name that it does not.

import type { Settings as Chosen } from "@horon/sdk";
import { type UseQueryOptions, useQueries } from "@tanstack/react-query";
import { Box, Check, Settings } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useConfig } from "../state/config.ts";
import { type Answer, useConnection } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { changeSettings, useModelChoice, useSettings } from "../state/settings.ts";
import { closeOverlay, openSettings } from "../state/view.ts";
import { ModelFacts } from "./ModelFacts.tsx";
import { offerFor } from "./models.ts";
import { Choice, Choices, matching, Picker } from "./Picker.tsx";

const MOST_SHOWN = 60;

/** With `onChoose`, the choice goes there and the session keeps its model. */
export function ModelPicker({ onChoose }: { onChoose?: (settings: Chosen) => void }): ReactNode {
  const connection = useConnection();
  const [query, setQuery] = useState("");
  const { administer } = useRights();
  const config = useConfig().data;
  const current = useModelChoice().data;
  // A profile that has no model yet comes first all the same.
  const { profile: named } = useSettings();
  const first = current?.profile ?? named ?? config?.default_provider;
  const profiles = (config?.profiles ?? []).toSorted((a, b) => +(b.name === first) - +(a.name === first));
  const lists = profiles.map(
    ({ name }): UseQueryOptions<Answer<"provider.models">> => ({
      queryKey: ["provider.models", { profile: name }],
    }),
  );
  const results = useQueries({ queries: lists }, connection.queries);
  const answers = new Map(profiles.map(({ name }, index) => [name, results[index]?.data]));
  const listings = profiles.map(({ name, default_model }) => {
    const listed = answers.get(name)?.data?.models.map(({ id }) => id) ?? [];
    const known = new Set([name === current?.profile && current.model, default_model, ...listed]);
    return { profile: name, ids: [...known].flatMap((id) => id || []), pending: !answers.get(name) };
  });
  const { listed, typed } = offerFor(listings, query.trim(), (ids, name) => matching(ids, name, (id) => id));
  const ids = [
    ...listed.flatMap(({ profile, ids }) => ids.slice(0, 1).map((id) => `${profile}:${id}`)),
    ...(typed?.profiles.map((profile) => `${profile}:${typed.id}`) ?? []),
  ];
  const awaited = listings.filter(({ pending }) => pending).map(({ profile }) => profile);
  const isWaiting = ids.length === 0 && awaited.length > 0;

  const choose = (profile: string, id: string) => {
    // The daemon would read the start of such an id as another provider's name.
    const isAmbiguous = profiles.some(({ name }) => id.startsWith(`${name}:`));
    const settings = { profile, model: isAmbiguous ? `${profile}:${id}` : id, base_url: "" };
    if (onChoose) return onChoose(settings);
    changeSettings(connection, settings);
    closeOverlay();
  };
  const group = ({ profile, ids }: (typeof listed)[number]) => {
    const { data, error } = answers.get(profile) ?? {};
    const models = new Map(data?.models.map((model) => [model.id, model]));
    const state = error ? ` · no list: ${error.message}` : data ? "" : " · listing…";
    const hidden = ids.length > MOST_SHOWN ? ` · ${MOST_SHOWN} of ${ids.length}, type to narrow` : "";
    return (
      <Choices key={profile} heading={profile + state + hidden}>
        {ids.slice(0, MOST_SHOWN).map((id) => {
          const inUse = !onChoose && profile === current?.profile && id === current.model;
          return (
            <Choice
              key={id}
              id={`${profile}:${id}`}
              icon={inUse ? <Check aria-label="In use" /> : <Box />}
              trailing={<ModelFacts model={models.get(id)} />}
              onChoose={() => choose(profile, id)}
            >
              {id}
            </Choice>
          );
        })}
      </Choices>
    );
  };
  return (
    <Picker
      label="Models"
      placeholder="Find a model, or type its name"
      icon={Box}
      query={query}
      onQuery={setQuery}
      best={ids[0] ?? "providers"}
      footer={isWaiting && `Asking ${awaited.join(", ")} for models…`}
    >
      {listed.map(group)}
      {typed && (
        <Choices heading="Not listed">
          {typed.profiles.map((profile) => (
            <Choice
              key={profile}
              id={`${profile}:${typed.id}`}
              icon={<Box />}
              detail={`as typed, at ${profile}`}
              onChoose={() => choose(profile, typed.id)}
            >
              {typed.id}
            </Choice>
          ))}
        </Choices>
      )}
      {administer && !isWaiting && (
        <Choice id="providers" icon={<Settings />} onChoose={() => openSettings("providers")}>
          Manage providers…
        </Choice>
      )}
    </Picker>
  );
}
