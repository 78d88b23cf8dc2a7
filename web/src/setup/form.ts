// How a profile reaches its endpoint, as a form holds it: read from the config, checked, and turned into config edits.

import type { ConfigEdit, KeySource, Preset, Profile } from "@horon/sdk";

export type KeyPlace = "keychain" | "variable" | "command" | "none";

export interface ProfileForm {
  name: string;
  url: string;
  place: KeyPlace;
  /** Goes to the keychain, never into the config. */
  key: string;
  variable: string;
  command: string;
  /** Empty for `Authorization: Bearer`. */
  header: string;
}

export type FieldErrors = Partial<Record<keyof ProfileForm, string>>;

/** A new profile, from a preset or from nothing, under a name that is not `taken`. */
export function newForm(preset: Preset | undefined, taken: string[]): ProfileForm {
  const name = freeName(preset?.name.replace(/[^\w-]/g, "-") ?? "custom", taken);
  const place = preset?.key_in_env ? "variable" : preset && !preset.api_key_env ? "none" : "keychain";
  const variable = preset?.api_key_env ?? "";
  return { name, url: preset?.base_url ?? "", place, key: "", variable, command: "", header: "" };
}

export function freeName(stem: string, taken: string[]): string {
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = `${stem}-${number}`;
  return name;
}

export function formOf(profile: Profile, source: KeySource | undefined): ProfileForm {
  let place: KeyPlace = "keychain";
  if (profile.auth === "none" || source === "not_needed") place = "none";
  else if (source === "environment") place = "variable";
  else if (profile.api_key_command && source !== "keychain") place = "command";
  else if (profile.api_key_env && source !== "keychain") place = "variable";
  return {
    name: profile.name,
    url: profile.base_url,
    place,
    key: "",
    variable: profile.api_key_env ?? "",
    command: profile.api_key_command ?? "",
    header: profile.auth === "header" ? (profile.auth_header ?? "") : "",
  };
}

/** Undoes what pasting brings along: spaces, a `$`, and the route that documentation shows after the base URL. */
export function tidy(form: ProfileForm): ProfileForm {
  const { name, url, place, key, variable, command, header } = form;
  return {
    name: name.trim(),
    url: url.trim().replace(/(\/chat\/completions)?\/*(?=$|\?)/, ""),
    place,
    key: key.trim().replace(/^Bearer\s+/i, ""),
    variable: variable.trim().replace(/^\$/, ""),
    command: command.trim(),
    header: header.trim().replace(/:$/, ""),
  };
}

/** `taken` is null for a profile that has its name already. */
export function validate(form: ProfileForm, taken: string[] | null, keyStored: boolean): FieldErrors {
  const { name, url, place, key, variable, command, header } = form;
  const errors: FieldErrors = {};
  if (taken && !/^[\w-]+$/.test(name)) errors.name = "Use letters, digits, - and _ only.";
  if (taken?.includes(name)) errors.name = "Another provider has this name.";
  if (!/^https?:\/\/\S+$/i.test(url) || !URL.canParse(url)) {
    errors.url = "Give the whole address, starting with https:// or http://.";
  }
  if (place === "keychain" && !key && !keyStored) errors.key = "Paste the key, or choose another way to get it.";
  if (place === "keychain" && /[^ -~]/.test(key)) errors.key = "This has a character that no key has. Copy it again.";
  if (place === "variable" && !/^[A-Za-z_]\w*$/.test(variable)) {
    errors.variable = "Give the variable's name, such as MY_API_KEY, and not the key itself.";
  }
  if (place === "command" && !command) errors.command = "Give a command that prints the key.";
  if (place !== "none" && !/^[\w-]*$/.test(header)) errors.header = "Give only the header's name, such as api-key.";
  return errors;
}

/**
 * A new source for the key becomes the only one, so that no earlier one hides it. If the source is as it was `before`,
 * the profile stays as its owner wrote it, fallbacks included.
 */
export function editsFor(form: ProfileForm, presets: Preset[], before?: ProfileForm): ConfigEdit[] {
  const { name, url, place, variable, command, header } = form;
  const old = before && tidy(before);
  if (old?.place === place && old.variable === variable && old.command === command && old.header === header) {
    if (old.url === url) return [];
    // A preset's variable must not follow the profile to another address unseen.
    if (!presetAt(old.url, presets)) return [{ key: ["providers", name, "base_url"], value: url }];
  }
  const preset = presets.find((preset) => describes(preset, form));
  const auth = place === "none" ? "none" : header ? "header" : "bearer";
  const values = {
    preset: preset?.name ?? null,
    // The daemon shows an address without its credentials, so an unchanged one is not written back.
    ...((old?.url !== url || presetAt(url, presets)) && { base_url: preset ? null : url }),
    auth: preset ? null : auth,
    auth_header: auth === "header" ? header : null,
    api_key_env: !preset && place === "variable" ? variable : null,
    api_key_command: place === "command" ? command : null,
  };
  return Object.entries(values).map(([key, value]) => ({ key: ["providers", name, key], value }));
}

export function presetAt(url: string, presets: Preset[]): Preset | undefined {
  return presets.find(({ base_url }) => base_url.replace(/\/$/, "") === url.replace(/\/$/, ""));
}

export function hostOf(url: string): string {
  return URL.canParse(url) ? new URL(url).host : url;
}

function describes(preset: Preset, { url, place, variable, header }: ProfileForm): boolean {
  if (!presetAt(url, [preset])) return false;
  if (place === "none") return !preset.api_key_env;
  if (header || !preset.api_key_env) return false;
  return place === "variable" ? variable === preset.api_key_env : place === "keychain" && !preset.key_in_env;
}
