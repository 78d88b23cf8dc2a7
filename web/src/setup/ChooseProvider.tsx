// The presets, those with a key in the environment first. Servers on this computer are looked for only on request.

import type { Preset } from "@horon/sdk";
import { Check, Link, Radar } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useComputerInWords, useConnection } from "../state/connection.ts";
import { hostOf } from "../text/urls.ts";
import { Button } from "../ui/Button.tsx";
import { Failure, Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { Step, StepActions } from "./Step.tsx";

interface ChooseProviderProps {
  presets: Preset[];
  /** Without a preset for an address of the person's own. */
  onChoose: (preset?: Preset) => void;
  onLocal: () => void;
  onBack?: () => void;
}

export function ChooseProvider({ presets, onChoose, onLocal, onBack }: ChooseProviderProps): ReactNode {
  const { call } = useConnection();
  const computer = useComputerInWords();
  const [running, setRunning] = useState<Preset[]>();
  const search = useTask();
  const look = () => search.run(async () => setRunning((await call("provider.discover", {})).presets));
  const hosted = presets.filter(({ local }) => !local).sort((a, b) => +b.key_in_env - +a.key_in_env);
  // The router is found without a request, so it is known to run before any search.
  const router = presets.find(({ router }) => router);
  const routerRuns = running ? running.some(({ router }) => router) : router?.running;
  const tile = (usual: Preset) => {
    // A server may have answered at another address than its usual one.
    const answered = running?.find(({ name }) => name === usual.name);
    const preset = answered ?? usual;
    const host = hostOf(preset.base_url);
    const found = preset.key_in_env ? "Key found" : answered && `Running at ${host}`;
    return (
      <button key={preset.name} type="button" className="setup-tile" onClick={() => onChoose(preset)}>
        <strong>{preset.label}</strong>
        <small className="truncate" data-found={Boolean(found)}>
          {found && <Check />}
          {found || (preset.local ? host : host.split(".").slice(-2).join("."))}
        </small>
      </button>
    );
  };
  return (
    <Step title="Choose a provider" lead="Horon works with any endpoint that speaks OpenAI's or Anthropic's API.">
      <div className="setup-group">
        <h3>Hosted</h3>
        <div className="setup-tiles">
          {hosted.map(tile)}
          <button type="button" className="setup-tile" onClick={() => onChoose()}>
            <strong>Custom URL</strong>
            <small>
              <Link />
              Any other
            </small>
          </button>
        </div>
      </div>
      <div className="setup-group">
        <h3>On {computer}</h3>
        <Button small variant="ghost" icon={search.busy ? undefined : Radar} onClick={look}>
          {search.busy && <Spinner />}
          Look for a running server
        </Button>
        <div className="setup-tiles">
          <button type="button" className="setup-tile" data-wide onClick={onLocal}>
            <strong>Run a model on {computer}</strong>
            <small>No account. Horon downloads an open model that fits the memory, and starts it when needed.</small>
          </button>
          {presets.filter(({ local, router }) => local && !router).map(tile)}
          {router && (
            <button type="button" className="setup-tile" data-wide onClick={() => onChoose(router)}>
              <strong>{router.label}</strong>
              <small data-found={Boolean(routerRuns)}>
                {routerRuns && <Check />}
                {routerRuns && "Running. "}It passes requests on to your providers, and holds their keys.
              </small>
            </button>
          )}
        </div>
        {running?.every(({ router }) => router) && !search.busy && (
          <p role="status">
            None answered at these addresses. Start one and look again, or choose it and change its address.
          </p>
        )}
      </div>
      {search.error !== undefined && <Failure title="The search failed" error={search.error} onRetry={look} />}
      {onBack && <StepActions onBack={onBack} />}
    </Step>
  );
}
