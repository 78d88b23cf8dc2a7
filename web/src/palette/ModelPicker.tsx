// Chooses among the models that each profile's endpoint lists, or takes a name that it does not.

import type { HoronError, Model } from "@horon/sdk";
import { Box, Check, Settings } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { client } from "../state/client.ts";
import { useConfig } from "../state/config.ts";
import { changeSettings, modelOf, useSettings } from "../state/settings.ts";
import { closeOverlay, openSettings } from "../state/view.ts";
import { formatTokens } from "../text/format.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { offerFor } from "./models.ts";
import { Choice, Choices, matching, Picker } from "./Picker.tsx";

const MOST_SHOWN = 60;

type Answer = { models?: Model[]; error?: HoronError };

export function ModelPicker(): ReactNode {
  const [query, setQuery] = useState("");
  const config = useConfig((state) => state.config);
  const current = modelOf(useSettings(), config);
  const profiles = (config?.profiles ?? []).toSorted(
    (a, b) => +(b.name === current.profile) - +(a.name === current.profile),
  );
  const answers = useModelLists();
  const listings = profiles.map(({ name, default_model }) => {
    const listed = answers.get(name)?.models?.map(({ id }) => id) ?? [];
    const known = new Set([name === current.profile && current.model, default_model, ...listed]);
    return { profile: name, ids: [...known].flatMap((id) => id || []), pending: !answers.has(name) };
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
    changeSettings({ profile, model: isAmbiguous ? `${profile}:${id}` : id, base_url: "" });
    closeOverlay();
  };
  const group = ({ profile, ids }: (typeof listed)[number]) => {
    const { models, error } = answers.get(profile) ?? {};
    const windows = new Map(models?.map(({ id, context_window }) => [id, context_window]));
    const state = error ? ` · no list: ${error.message}` : models ? "" : " · listing…";
    const hidden = ids.length > MOST_SHOWN ? ` · ${MOST_SHOWN} of ${ids.length}, type to narrow` : "";
    return (
      <Choices key={profile} heading={profile + state + hidden}>
        {ids.slice(0, MOST_SHOWN).map((id) => {
          const window = windows.get(id);
          const inUse = profile === current.profile && id === current.model;
          return (
            <Choice
              key={id}
              id={`${profile}:${id}`}
              icon={inUse ? <Check aria-label="In use" /> : <Box />}
              trailing={window ? <small>{formatTokens(window)} context</small> : undefined}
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
    <Dialog title="Choose a model" size="medium" bare onClose={closeOverlay}>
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
        {!isWaiting && (
          <Choice id="providers" icon={<Settings />} onChoose={() => openSettings("providers")}>
            Manage providers…
          </Choice>
        )}
      </Picker>
    </Dialog>
  );
}

/** Each profile's answer, from when it arrives. */
function useModelLists(): Map<string, Answer> {
  const profiles = useConfig((state) => state.config?.profiles);
  const [answers, setAnswers] = useState(new Map<string, Answer>());
  useEffect(() => {
    for (const { name } of profiles ?? []) {
      const note = (answer: Answer) => setAnswers((known) => new Map(known).set(name, answer));
      client.call("provider.models", { profile: name }).then(note, (error: HoronError) => note({ error }));
    }
  }, [profiles]);
  return answers;
}
