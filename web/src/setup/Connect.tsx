// A profile's address and key. Connecting asks the endpoint for its models, and saves nothing.

import type { Preset, Profile } from "@horon/sdk";
import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from "react";
import { type Connection, useComputer } from "../state/connection.ts";
import { hostOf, isLoopback, parseUrl } from "../text/urls.ts";
import { Button } from "../ui/Button.tsx";
import { Field } from "../ui/Field.tsx";
import { Form } from "../ui/Form.tsx";
import { Select } from "../ui/Menu.tsx";
import { codeOf } from "../ui/notices.ts";
import { Segments } from "../ui/Segments.tsx";
import { useTask } from "../ui/useTask.ts";
import type { Listing } from "./ChooseModel.tsx";
import { connectionRemedy, Diagnosis, RouterDiagnosis } from "./Diagnosis.tsx";
import { editsFor } from "./edits.ts";
import {
  apiOf,
  type FieldErrors,
  headerOf,
  type KeyPlace,
  nameError,
  type ProfileForm,
  presetAt,
  tidy,
  validate,
} from "./form.ts";
import { KeyField } from "./KeyField.tsx";
import { type ProfileChange, useProfiles } from "./profiles.ts";
import { Step, StepActions } from "./Step.tsx";

const PLACES: { value: KeyPlace; label: string }[] = [
  { value: "keychain", label: "Paste a key" },
  { value: "variable", label: "From a variable" },
  { value: "command", label: "From a command" },
  { value: "none", label: "No key" },
];

const FORMATS = [
  { value: "chat", label: "Chat format", detail: "/chat/completions, which most servers speak" },
  { value: "responses", label: "Responses format", detail: "/responses, for OpenAI's reasoning models" },
  { value: "messages", label: "Messages format", detail: "/messages, for Claude with caching and thinking" },
];

interface ConnectProps {
  form: ProfileForm;
  onChange: (form: ProfileForm) => void;
  presets: Preset[];
  /** What the config has of this profile, if anything. */
  saved: ProfileForm | undefined;
  keyStored: boolean;
  onConnected: (listing: Listing) => void;
  onBack: () => void;
}

export function Connect(props: ConnectProps): ReactNode {
  const { kind, name: computer, connection } = useComputer();
  const { form, onChange, presets, saved, keyStored } = props;
  const { url, place } = form;
  const profiles = useProfiles();
  const preset = presets.find(({ name }) => name === form.preset);
  const [errors, setErrors] = useState<FieldErrors>({});
  const task = useTask();
  const code = codeOf(task.error);
  const element = useRef<HTMLFormElement>(null);

  useEffect(() => {
    const faulty = code === "auth" ? "key" : code === "unreachable" || code === "wrong_path" ? "url" : undefined;
    const input = element.current?.elements.namedItem(Object.keys(errors)[0] ?? faulty ?? "");
    if (!(input instanceof HTMLInputElement)) return;
    input.focus();
    if (input.name === "key") input.select();
  }, [errors, code]);

  const connect = (list: boolean) => {
    const next = tidy(form);
    const found = errorsIn(next, props, profiles);
    onChange(next);
    setErrors(found);
    if (Object.keys(found).length > 0) return task.clear();
    task.run(async (wanted) => {
      const change = changeOf(next, props);
      const { profile, draft, rename } = change;
      // A keychain that is not there is better met here, where another source can be chosen, than after the test.
      await connection.call("provider.save", { profile, draft, rename, dry_run: true });
      const listing = list && wanted() ? await listModels(connection, change) : { models: [] };
      if (wanted()) props.onConnected({ ...listing, change });
    });
  };
  const field = (
    name: Exclude<keyof ProfileForm, "place" | "preset" | "api">,
  ): Omit<ComponentProps<typeof Field>, "label"> => ({
    name,
    value: form[name],
    readOnly: task.busy,
    error: errors[name],
    onChange: ({ target }) => {
      onChange({ ...form, [name]: target.value });
      if (errors[name]) setErrors({});
    },
  });
  const choosePlace = (place: KeyPlace) => {
    if (task.busy) return;
    onChange({ ...form, place });
    setErrors({});
    task.clear();
  };
  const exposed = /^http:\/\/./i.test(url) && parseUrl(url) && !isLoopback(hostOf(url));
  const ownAddress = preset?.needs_base_url
    ? "Your resource's endpoint, as the provider's portal shows it."
    : undefined;
  const sendsKey = kind !== "local" && place === "keychain" && form.key !== "";
  const title = saved ? `Edit ${saved.name}` : `Connect to ${preset?.label ?? "an endpoint"}`;
  const doing = `${place === "command" ? "Running the command, then asking" : "Asking"} ${hostOf(url)}…`;

  if (preset?.router && presetAt(url, [preset])) {
    return (
      <Step
        title={title}
        lead="Horon finds the running router and its token by itself. Your requests go on from there, to the accounts that you gave it."
      >
        <Form ref={element} className="setup-form" noValidate onSubmit={() => connect(true)}>
          <Field label="Name" autoFocus {...field("name")} />
          <RouterDiagnosis error={task.error} />
          <StepActions onBack={props.onBack} doing={task.busy && "Asking the router…"}>
            <Button type="submit" variant="primary" keys="enter">
              Connect
            </Button>
          </StepActions>
        </Form>
      </Step>
    );
  }
  return (
    <Step title={title} lead="Connecting asks it for its models, and sends nothing but the key.">
      <Form ref={element} className="setup-form" noValidate onSubmit={() => connect(true)}>
        <div className="setup-pair">
          <Field
            label="Address"
            placeholder={preset?.needs_base_url ? preset.base_url : "https://llm.example.com/v1"}
            hint={exposed ? "With http://, your key and code cross the network unencrypted." : ownAddress}
            autoFocus={!url || place === "none"}
            {...field("url")}
          />
          <Field label="Name" {...field("name")} />
        </div>
        <div className="setup-choices">
          <Segments label="Where the key comes from" options={PLACES} value={place} onChange={choosePlace} />
          <Select
            label="Request format"
            options={FORMATS}
            value={apiOf(tidy(form), presets)}
            onChange={(api) => task.busy || onChange({ ...form, api })}
          />
        </div>
        {place !== "none" && (
          <div className="setup-pair">
            <KeyField key={place} {...{ form, preset, keyStored, field }} />
            {!preset && (
              <Field label="Header" placeholder={headerOf(tidy(form), presets)} hint="Optional" {...field("header")} />
            )}
          </div>
        )}
        <Diagnosis error={task.error} variable={place === "variable" ? form.variable : null}>
          {code === "keychain" ? (
            <>
              <Button onClick={() => choosePlace("variable")}>Use a variable</Button>
              <Button onClick={() => choosePlace("command")}>Use a command</Button>
            </>
          ) : (
            (code === "wrong_path" || code === "unreachable") && (
              <Button onClick={() => connect(false)}>Go on without a list of models</Button>
            )
          )}
        </Diagnosis>
        <StepActions onBack={props.onBack} doing={task.busy && doing}>
          <Button type="submit" variant="primary" keys="enter">
            {sendsKey ? `Send the key to ${computer}` : "Connect"}
          </Button>
        </StepActions>
      </Form>
    </Step>
  );
}

function errorsIn(form: ProfileForm, { saved, keyStored }: ConnectProps, profiles: Profile[]): FieldErrors {
  const errors = validate(form, keyStored);
  const name = nameError(form.name, profiles, saved?.name);
  if (name) errors.name = name;
  if (saved && form.url !== tidy(saved).url && form.url.includes("redacted")) {
    errors.url = "The secret in this address is hidden. To change the address, put the secret in again.";
  }
  return errors;
}

function changeOf(form: ProfileForm, { saved, presets }: ConnectProps): ProfileChange {
  const profile = saved?.name ?? form.name;
  const key = (form.place === "keychain" && form.key) || null;
  const draft = { edits: editsFor({ ...form, name: profile }, presets, saved), key };
  return { profile, isNew: !saved, draft, rename: form.name === profile ? undefined : form.name };
}

/** It throws if the fault is likely to be in one of this form's fields. After any other, the model can still be typed. */
async function listModels({ call }: Connection, { profile, draft }: ProfileChange): Promise<Omit<Listing, "change">> {
  try {
    return await call("provider.models", { profile, draft });
  } catch (error) {
    if (connectionRemedy(error)) throw error;
    return { models: [], error };
  }
}
