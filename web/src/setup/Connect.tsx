// A profile's address and key. Connecting asks the endpoint for its models. A new profile is saved then; one that
// is in use stays as it is until the changes have passed a test.

import type { Preset, ProfileDraft } from "@horon/sdk";
import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from "react";
import { isLoopback } from "../sent/ledger.ts";
import { editConfig } from "../state/config.ts";
import { useComputer } from "../state/connection.ts";
import { Button } from "../ui/Button.tsx";
import { Field } from "../ui/Field.tsx";
import { Form } from "../ui/Form.tsx";
import { Select } from "../ui/Menu.tsx";
import { Segments } from "../ui/Segments.tsx";
import { useAttempt } from "../ui/useAttempt.ts";
import type { Listing } from "./ChooseModel.tsx";
import { codeOf, connectionRemedy, Diagnosis, RouterDiagnosis } from "./Diagnosis.tsx";
import { editsFor } from "./edits.ts";
import {
  apiOf,
  type FieldErrors,
  headerOf,
  hostOf,
  type KeyPlace,
  type ProfileForm,
  presetAt,
  tidy,
  validate,
} from "./form.ts";
import { addProfile, useProfiles } from "./profiles.ts";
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

const HINTS = {
  keychain: "Kept in the system's keychain, never in a file of Horon's.",
  found: "Found in your environment.",
  variable: "Export it in your shell's profile, then start Horon again.",
  command: "Horon runs it, and uses what it prints as the key.",
};

const hintsOn = (computer: string): typeof HINTS => ({
  keychain: `The key is sent to ${computer}, encrypted on the way, and kept in that computer's keychain.`,
  found: `Found in the environment on ${computer}.`,
  variable: `Export it in your shell's profile on ${computer}, then restart the daemon there.`,
  command: `Horon runs it on ${computer}, and uses what it prints as the key.`,
});

interface ConnectProps {
  form: ProfileForm;
  onChange: (form: ProfileForm) => void;
  presets: Preset[];
  /** What the config has of this profile, if anything. Once it has, the name is fixed. */
  saved: ProfileForm | undefined;
  /** Whether the saved profile is in use, so that changes are only a draft. */
  inUse: boolean;
  keyStored: boolean;
  onSaved: (form: ProfileForm) => void;
  onKeyStored: () => void;
  onConnected: (listing: Listing) => void;
  onBack: () => void;
}

export function Connect(props: ConnectProps): ReactNode {
  const { kind, name: computer, connection } = useComputer();
  const { form, onChange, presets, saved, keyStored } = props;
  const { url, place } = form;
  const taken = useProfiles().map(({ name }) => name);
  const preset = presets.find(({ name }) => name === form.preset);
  const [errors, setErrors] = useState<FieldErrors>({});
  const attempt = useAttempt();
  const code = codeOf(attempt.error);
  const element = useRef<HTMLFormElement>(null);

  useEffect(() => {
    const faulty = code === "auth" ? "key" : code === "unreachable" || code === "wrong_path" ? "url" : undefined;
    const input = element.current?.elements.namedItem(Object.keys(errors)[0] ?? faulty ?? "");
    if (!(input instanceof HTMLInputElement)) return;
    input.focus();
    if (input.name === "key") input.select();
  }, [errors, code]);

  const draftOf = (next: ProfileForm): ProfileDraft | undefined => {
    const key = (next.place === "keychain" && next.key) || null;
    return props.inUse ? { edits: editsFor(next, presets, saved), key } : undefined;
  };
  const save = async (next: ProfileForm) => {
    const edits = editsFor(next, presets, saved);
    await (saved ? editConfig(connection, ...edits) : addProfile(connection, next.name, edits));
    props.onSaved(next);
    if (next.place !== "keychain" || !next.key) return;
    await connection.call("auth.set", { profile: next.name, key: next.key });
    props.onKeyStored();
  };
  const connect = (list: boolean) => {
    const next = tidy(form);
    const found = validate(next, saved ? null : taken, keyStored);
    if (saved && next.url !== tidy(saved).url && next.url.includes("redacted")) {
      found.url = "The secret in this address is hidden. To change the address, put the secret in again.";
    }
    onChange(next);
    setErrors(found);
    if (Object.keys(found).length > 0) return attempt.clear();
    attempt.run(async (wanted) => {
      const draft = draftOf(next);
      if (!draft) await save(next);
      if (!list) return props.onConnected({ models: [], draft });
      const listing = await connection.call("provider.models", { profile: next.name, draft }).catch((error) => {
        // The fault is likely to be in one of this form's fields. After any other, the model can still be typed.
        if (connectionRemedy(error)) throw error;
        return { models: [], error };
      });
      if (wanted()) props.onConnected({ ...listing, draft });
    });
  };
  const field = (
    name: Exclude<keyof ProfileForm, "place" | "preset" | "api">,
  ): Omit<ComponentProps<typeof Field>, "label"> => ({
    name,
    value: form[name],
    error: errors[name],
    onChange: ({ target }) => {
      onChange({ ...form, [name]: target.value });
      if (errors[name]) setErrors({});
    },
  });
  const choosePlace = (place: KeyPlace) => {
    onChange({ ...form, place });
    setErrors({});
    attempt.clear();
  };
  // Arrow keys move through the choices of a key's source, so a field that one reveals must not take the focus.
  const keyFirst = Boolean(url) && !document.activeElement?.matches("[role=radio]");
  const exposed = /^http:\/\/./i.test(url) && URL.canParse(url) && !isLoopback(hostOf(url));
  const ownAddress = preset?.needs_base_url
    ? "Your resource's endpoint, as the provider's portal shows it."
    : undefined;
  const inEnvironment = preset?.key_in_env && form.variable === preset.api_key_env;
  const hints = kind === "local" ? HINTS : hintsOn(computer);
  const sendsKey = kind !== "local" && place === "keychain" && form.key !== "";
  const keyFields = {
    keychain: {
      ...field("key"),
      label: "API key",
      type: "password",
      placeholder: keyStored ? "Leave empty to keep the stored key" : undefined,
      hint: hints.keychain,
    },
    variable: {
      ...field("variable"),
      label: "Variable",
      className: "mono",
      placeholder: "MY_API_KEY",
      hint: inEnvironment ? hints.found : hints.variable,
    },
    command: {
      ...field("command"),
      label: "Command",
      className: "mono",
      placeholder: "pass show llm/key",
      hint: hints.command,
    },
  };

  if (preset?.router && presetAt(url, [preset])) {
    return (
      <Step
        title={`Connect to ${preset.label}`}
        lead="Horon finds the running router and its token by itself. Your requests go on from there, to the accounts that you gave it."
      >
        <Form ref={element} className="setup-form" noValidate onSubmit={() => connect(true)}>
          <Field label="Name" autoFocus disabled={saved !== undefined} {...field("name")} />
          <RouterDiagnosis error={attempt.error} />
          <StepActions onBack={props.onBack} doing={attempt.busy && "Asking the router…"}>
            <Button type="submit" variant="primary" keys="enter" autoFocus={saved !== undefined}>
              Connect
            </Button>
          </StepActions>
        </Form>
      </Step>
    );
  }
  return (
    <Step
      title={`Connect to ${preset?.label ?? "an endpoint"}`}
      lead="Connecting asks it for its models, and sends nothing but the key."
    >
      <Form ref={element} className="setup-form" noValidate onSubmit={() => connect(true)}>
        <div className="setup-pair">
          <Field
            label="Address"
            placeholder={preset?.needs_base_url ? preset.base_url : "https://llm.example.com/v1"}
            hint={exposed ? "With http://, your key and code cross the network unencrypted." : ownAddress}
            autoFocus={!url || place === "none"}
            {...field("url")}
          />
          <Field label="Name" disabled={saved !== undefined} {...field("name")} />
        </div>
        <div className="setup-choices">
          <Segments label="Where the key comes from" options={PLACES} value={place} onChange={choosePlace} />
          <Select
            label="Request format"
            options={FORMATS}
            value={apiOf(tidy(form), presets)}
            onChange={(api) => onChange({ ...form, api })}
          />
        </div>
        {place !== "none" && (
          <div className="setup-pair">
            <Field key={place} autoFocus={keyFirst} {...keyFields[place]} />
            {!preset && (
              <Field label="Header" placeholder={headerOf(tidy(form), presets)} hint="Optional" {...field("header")} />
            )}
          </div>
        )}
        <Diagnosis error={attempt.error} variable={place === "variable" ? form.variable : null}>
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
        <StepActions onBack={props.onBack} doing={attempt.busy && `Asking ${hostOf(url)}…`}>
          <Button type="submit" variant="primary" keys="enter">
            {sendsKey ? `Send the key to ${computer}` : "Connect"}
          </Button>
        </StepActions>
      </Form>
    </Step>
  );
}
