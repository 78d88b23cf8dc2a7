// Chooses a profile's model, and keeps it only after a real request with a tool has worked.

import type { Model, ProfileDraft } from "@horon/sdk";
import { Box, Check, Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Choice, matching, Picker } from "../palette/Picker.tsx";
import { useConnection } from "../state/connection.ts";
import { formatTokens } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { useAttempt } from "../ui/useAttempt.ts";
import { codeOf, connectionRemedy, Diagnosis } from "./Diagnosis.tsx";
import { setModel, useProfiles } from "./profiles.ts";
import { Step, StepActions } from "./Step.tsx";

const MOST_SHOWN = 100;

interface ChooseModelProps {
  profile: string;
  models: Model[];
  /** Changes to the profile that are tested, and then saved, along with the model. */
  draft?: ProfileDraft;
  onChosen: () => void;
  onBack: () => void;
}

export function ChooseModel({ profile, models, draft, onChosen, onBack }: ChooseModelProps): ReactNode {
  const connection = useConnection();
  const current = useProfiles().find(({ name }) => name === profile)?.default_model;
  const [query, setQuery] = useState("");
  const [tried, setTried] = useState("");
  const attempt = useAttempt();
  const typed = query.trim();
  const windows = new Map(models.map(({ id, context_window }) => [id, context_window]));
  const known = [...new Set([...(current ? [current] : []), ...[...windows.keys()].sort()])];
  const found = matching(known, typed, (id) => id);
  const shown = found.slice(0, MOST_SHOWN);
  if (typed && !shown.includes(typed) && !/\s/.test(typed)) shown.push(typed);

  const choose = (model: string) =>
    attempt.run(async (wanted) => {
      setTried(model);
      await connection.call("provider.test", { profile, model, draft });
      if (!wanted()) return;
      await setModel(connection, profile, model, draft);
      onChosen();
    });
  const remedy = connectionRemedy(attempt.error);
  const modelsFault = ["no_tool_support", "unknown_model"].includes(codeOf(attempt.error) ?? "");
  const unsaved = draft?.key || draft?.edits?.length ? " Your changes are saved once it has passed." : "";
  let footer: string | undefined;
  if (found.length > MOST_SHOWN) footer = `${MOST_SHOWN} of ${found.length} models. Type to narrow the list.`;
  else if (shown.length === 0)
    footer = typed ? "No model matches." : "The endpoint lists no models. Type the name of one.";

  return (
    <Step
      title="Choose a model"
      lead={`Horon tests it with one small request, to see that it can call tools.${unsaved}`}
    >
      <div className="setup-picker">
        <Picker
          label="Models"
          placeholder="Find a model, or type its name"
          icon={Search}
          query={query}
          onQuery={setQuery}
          footer={footer}
        >
          {shown.map((id) => {
            const window = windows.get(id);
            return (
              <Choice
                key={id}
                id={id}
                icon={id === current ? <Check aria-label="In use" /> : <Box />}
                detail={!known.includes(id) && "as typed"}
                trailing={window ? <small>{formatTokens(window)} context</small> : undefined}
                onChoose={() => choose(id)}
              >
                {id}
              </Choice>
            );
          })}
        </Picker>
      </div>
      <Diagnosis error={attempt.error} onRetry={modelsFault ? undefined : () => choose(tried)}>
        {remedy && <Button onClick={onBack}>{remedy}</Button>}
      </Diagnosis>
      <StepActions onBack={onBack} doing={attempt.busy && `Testing ${tried}…`} />
    </Step>
  );
}
