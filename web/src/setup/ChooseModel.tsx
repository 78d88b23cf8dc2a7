// Chooses a profile's model, and keeps it only after a real request with a tool has worked.

import type { Model } from "@horon/sdk";
import { Box, Check, Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ModelFacts } from "../palette/ModelFacts.tsx";
import { Choice, matching, Picker } from "../palette/Picker.tsx";
import { useConnection } from "../state/connection.ts";
import { Button } from "../ui/Button.tsx";
import { codeOf, messageOf } from "../ui/notices.ts";
import { useTask } from "../ui/useTask.ts";
import { connectionRemedy, Diagnosis, RouterDiagnosis } from "./Diagnosis.tsx";
import { type ProfileChange, type Tested, testAndSave, useProfiles } from "./profiles.ts";
import { Step, StepActions } from "./Step.tsx";
import { Warnings } from "./Warnings.tsx";

const MOST_SHOWN = 100;

export interface Listing {
  models: Model[];
  /** Why there is no list, if asking for it failed. */
  error?: unknown;
  /** It is tested, and then saved, along with the model. */
  change: ProfileChange;
}

interface ChooseModelProps extends Listing {
  router: boolean;
  /** Whether the provider knows a model by the name that its owner gave the deployment. */
  deployed: boolean;
  onChosen: (tested: Tested) => void;
  onBack: () => void;
}

export function ChooseModel(props: ChooseModelProps): ReactNode {
  const { models, error, change, router, deployed, onChosen, onBack } = props;
  const connection = useConnection();
  const current = useProfiles().find(({ name }) => name === change.profile)?.default_model;
  const [query, setQuery] = useState("");
  const [tried, setTried] = useState("");
  const task = useTask();
  const typed = query.trim();
  const byId = new Map(models.map((model) => [model.id, model]));
  const known = [...new Set([...(current ? [current] : []), ...[...byId.keys()].sort()])];
  const found = matching(known, typed, (id) => id);
  const shown = found.slice(0, MOST_SHOWN);
  if (typed && !shown.includes(typed) && !/\s/.test(typed)) shown.push(typed);

  const choose = (model: string) =>
    task.run(async (wanted) => {
      setTried(model);
      const tested = await testAndSave(connection, change, model, wanted);
      if (tested) onChosen(tested);
    });
  const remedy = !router && connectionRemedy(task.error);
  const Explanation = router ? RouterDiagnosis : Diagnosis;
  const modelsFault = ["no_tool_support", "unknown_model"].includes(codeOf(task.error) ?? "");
  let footer: string | undefined;
  if (found.length > MOST_SHOWN) footer = `${MOST_SHOWN} of ${found.length} models. Type to narrow the list.`;
  else if (shown.length === 0 && typed) footer = "No model matches.";
  else if (shown.length === 0 && deployed) footer = "Type the name that you gave the model's deployment.";
  else if (shown.length === 0 && router) footer = "The router lists no models. Type a route's name, or ACCOUNT:MODEL.";
  else if (shown.length === 0) footer = "There is no list of models. Type the name of one.";

  return (
    <Step
      title="Choose a model"
      lead="Horon tests it with one small request, to see that it can call tools. Nothing is saved until it has passed."
    >
      <div className="setup-picker">
        <Picker
          label="Models"
          placeholder={deployed ? "Your deployment's name" : "Find a model, or type its name"}
          icon={Search}
          query={query}
          onQuery={setQuery}
          footer={footer}
        >
          {shown.map((id) => (
            <Choice
              key={id}
              id={id}
              icon={id === current ? <Check aria-label="In use" /> : <Box />}
              detail={!known.includes(id) && "as typed"}
              trailing={<ModelFacts model={byId.get(id)} />}
              onChoose={() => choose(id)}
            >
              {id}
            </Choice>
          ))}
        </Picker>
      </div>
      {error !== undefined && !tried && <Warnings warnings={[`The models could not be listed. ${messageOf(error)}`]} />}
      <Explanation error={task.error} onRetry={modelsFault ? undefined : () => choose(tried)}>
        {remedy && <Button onClick={onBack}>{remedy}</Button>}
      </Explanation>
      <StepActions onBack={onBack} doing={task.busy && `Testing ${tried}…`} />
    </Step>
  );
}
