// A profile's address and key. Connecting asks the endpoint for its models. A new profile is saved then; one that
// is in use stays as it is until the changes have passed a test.

import type { Model, Preset, ProfileDraft } from "@horon/sdk";
import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from "react";
import { client } from "../state/client.ts";
import { Button } from "../ui/Button.tsx";
import { Field } from "../ui/Field.tsx";
import { Segments } from "../ui/Segments.tsx";
import { useAttempt } from "../ui/useAttempt.ts";
import {
  type Connection,
  editsFor,
  hostOf,
  isOnThisComputer,
  type KeyPlace,
  type Mistakes,
  mistakesIn,
  presetAt,
  tidy,
} from "./connection.ts";
import { codeOf, Diagnosis } from "./Diagnosis.tsx";
import { saveProfile, useProfiles } from "./profiles.ts";
import { Step, StepActions } from "./Step.tsx";

const PLACES: { value: KeyPlace; label: string }[] = [
  { value: "keychain", label: "Paste a key" },
  { value: "variable", label: "From a variable" },
  { value: "command", label: "From a command" },
  { value: "none", label: "No key" },
];

interface ConnectProps {
  connection: Connection;
  onChange: (connection: Connection) => void;
  presets: Preset[];
  /** What the config has of this profile, if anything. Once it has, the name is fixed. */
  saved: Connection | undefined;
  /** Whether the saved profile is in use, so that changes are only a draft. */
  inUse: boolean;
  keyStored: boolean;
  onSaved: (connection: Connection) => void;
  onKeyStored: () => void;
  onConnected: (models: Model[], draft?: ProfileDraft) => void;
  onBack: () => void;
}

export function Connect(props: ConnectProps): ReactNode {
  const { connection, onChange, presets, saved, keyStored } = props;
  const { url, place } = connection;
  const taken = useProfiles().map(({ name }) => name);
  const [preset] = useState(presetAt(url, presets));
  const [mistakes, setMistakes] = useState<Mistakes>({});
  const attempt = useAttempt();
  const code = codeOf(attempt.error);
  const form = useRef<HTMLFormElement>(null);

  useEffect(() => {
    const faulty = code === "auth" ? "key" : code === "unreachable" || code === "wrong_path" ? "url" : undefined;
    const input = form.current?.elements.namedItem(Object.keys(mistakes)[0] ?? faulty ?? "");
    if (!(input instanceof HTMLInputElement)) return;
    input.focus();
    if (input.name === "key") input.select();
  }, [mistakes, code]);

  const draftOf = (next: Connection): ProfileDraft | undefined => {
    const key = (next.place === "keychain" && next.key) || null;
    return props.inUse ? { edits: editsFor(next, presets, saved), key } : undefined;
  };
  const save = async (next: Connection) => {
    await saveProfile(next, presets, saved);
    props.onSaved(next);
    if (next.place !== "keychain" || !next.key) return;
    await client.call("auth.set", { profile: next.name, key: next.key });
    props.onKeyStored();
  };
  const connect = () => {
    const next = tidy(connection);
    const found = mistakesIn(next, saved ? null : taken, keyStored);
    if (saved && next.url !== tidy(saved).url && next.url.includes("redacted")) {
      found.url = "The secret in this address is hidden. To change the address, put the secret in again.";
    }
    onChange(next);
    setMistakes(found);
    if (Object.keys(found).length > 0) return attempt.clear();
    attempt.run(async (wanted) => {
      const draft = draftOf(next);
      if (!draft) await save(next);
      const { models } = await client.call("provider.models", { profile: next.name, draft });
      if (wanted()) props.onConnected(models, draft);
    });
  };
  const field = (name: Exclude<keyof Connection, "place">): Omit<ComponentProps<typeof Field>, "label"> => ({
    name,
    value: connection[name],
    error: mistakes[name],
    onChange: ({ target }) => {
      onChange({ ...connection, [name]: target.value });
      if (mistakes[name]) setMistakes({});
    },
  });
  const choosePlace = (place: KeyPlace) => {
    onChange({ ...connection, place });
    setMistakes({});
    attempt.clear();
  };
  // Arrow keys move through the choices of a key's source, so a field that one reveals must not take the focus.
  const keyFirst = Boolean(url) && !document.activeElement?.matches("[role=radio]");
  const exposed = /^http:\/\/./i.test(url) && URL.canParse(url) && !isOnThisComputer(url);
  const inEnvironment = preset?.key_in_env && connection.variable === preset.api_key_env;

  return (
    <Step
      title={`Connect to ${preset?.label ?? "an endpoint"}`}
      lead="Connecting asks it for its models, and sends nothing but the key."
    >
      <form
        ref={form}
        className="setup-form"
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          connect();
        }}
      >
        <div className="setup-pair">
          <Field
            label="Address"
            placeholder="https://llm.example.com/v1"
            hint={exposed ? "With http://, your key and code cross the network unencrypted." : undefined}
            autoFocus={!url || place === "none"}
            {...field("url")}
          />
          <Field label="Name" disabled={saved !== undefined} {...field("name")} />
        </div>
        <Segments label="Where the key comes from" options={PLACES} value={place} onChange={choosePlace} />
        {place !== "none" && (
          <div className="setup-pair">
            {place === "keychain" && (
              <Field
                label="API key"
                type="password"
                placeholder={keyStored ? "Leave empty to keep the stored key" : undefined}
                hint="Kept in the system's keychain, never in a file of Horon's."
                autoFocus={keyFirst}
                {...field("key")}
              />
            )}
            {place === "variable" && (
              <Field
                label="Variable"
                className="mono"
                placeholder="MY_API_KEY"
                hint={
                  inEnvironment
                    ? "Found in your environment."
                    : "Export it in your shell's profile, then start Horon again."
                }
                autoFocus={keyFirst}
                {...field("variable")}
              />
            )}
            {place === "command" && (
              <Field
                label="Command"
                className="mono"
                placeholder="pass show llm/key"
                hint="Horon runs it, and uses what it prints as the key."
                autoFocus={keyFirst}
                {...field("command")}
              />
            )}
            {!preset && <Field label="Header" placeholder="Authorization" hint="Optional" {...field("header")} />}
          </div>
        )}
        <Diagnosis error={attempt.error} variable={place === "variable" ? connection.variable : null}>
          {code === "keychain" ? (
            <>
              <Button onClick={() => choosePlace("variable")}>Use a variable</Button>
              <Button onClick={() => choosePlace("command")}>Use a command</Button>
            </>
          ) : (
            (code === "wrong_path" || code === "provider" || code === "unknown_model") && (
              <Button onClick={() => props.onConnected([], draftOf(tidy(connection)))}>
                Go on without a list of models
              </Button>
            )
          )}
        </Diagnosis>
        <StepActions onBack={props.onBack} doing={attempt.busy && `Asking ${hostOf(url)}…`}>
          <Button type="submit" variant="primary" keys="enter">
            Connect
          </Button>
        </StepActions>
      </form>
    </Step>
  );
}
