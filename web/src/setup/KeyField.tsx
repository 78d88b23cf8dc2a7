// The field for a profile's key, or for the variable or the command that gives it.

import type { Preset } from "@horon/sdk";
import type { ComponentProps, ReactNode } from "react";
import { useComputer } from "../state/connection.ts";
import { Field } from "../ui/Field.tsx";
import type { ProfileForm } from "./form.ts";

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

interface KeyFieldProps {
  form: ProfileForm;
  preset: Preset | undefined;
  keyStored: boolean;
  /** Gives the properties that tie a field to its part of the form. */
  field: (name: "key" | "variable" | "command") => Omit<ComponentProps<typeof Field>, "label">;
}

export function KeyField({ form, preset, keyStored, field }: KeyFieldProps): ReactNode {
  const { kind, name: computer } = useComputer();
  const hints = kind === "local" ? HINTS : hintsOn(computer);
  // Arrow keys move through the choices of a key's source, so a field that one reveals must not take the focus.
  const autoFocus = Boolean(form.url) && !document.activeElement?.matches("[role=radio]");
  if (form.place === "keychain") {
    const placeholder = keyStored ? "Leave empty to keep the stored key" : undefined;
    return (
      <Field label="API key" type="password" hint={hints.keychain} {...{ placeholder, autoFocus }} {...field("key")} />
    );
  }
  const shared = { className: "mono", autoFocus };
  if (form.place === "variable") {
    const hint = preset?.key_in_env && form.variable === preset.api_key_env ? hints.found : hints.variable;
    return <Field label="Variable" placeholder="MY_API_KEY" hint={hint} {...shared} {...field("variable")} />;
  }
  return (
    <Field label="Command" placeholder="pass show llm/key" hint={hints.command} {...shared} {...field("command")} />
  );
}
