// How a profile reaches its endpoint, as a form holds it: read from the config, tidied and checked.

import type { KeySource, Preset, Profile } from "@horon/sdk";
import { unquoted } from "../text/quoting.ts";
import { parseUrl } from "../text/urls.ts";

export type KeyPlace = "keychain" | "variable" | "command" | "none";

export interface ProfileForm {
  name: string;
  /** The name of the preset that it began from, if any. */
  preset: string;
  url: string;
  /** The format of its requests. Empty for that of the address. */
  api: string;
  place: KeyPlace;
  /** Goes to the keychain, never into the config. */
  key: string;
  variable: string;
  command: string;
  /** The header that carries the key. Empty for the usual one. */
  header: string;
}

export type FieldErrors = Partial<Record<keyof ProfileForm, string>>;

/** The one header in which a key follows the word "Bearer". */
export const BEARER = "Authorization";
const ROUTE = /(?:\/(chat)\/completions|\/(responses|messages))?\/*(?=$|\?)/;

/** A new profile, from a preset or from nothing, under a name that is not `taken`. */
export function newForm(preset: Preset | undefined, taken: string[]): ProfileForm {
  const name = freeName(preset?.name.replace(/[^\w-]/g, "-") ?? "custom", taken);
  const place = preset?.key_in_env ? "variable" : preset && !preset.api_key_env ? "none" : "keychain";
  const variable = preset?.api_key_env ?? "";
  const url = preset && !preset.needs_base_url ? preset.base_url : "";
  return {
    name,
    preset: preset?.name ?? "",
    url,
    api: preset?.api ?? "",
    place,
    key: "",
    variable,
    command: "",
    header: "",
  };
}

/** The names that `own`, or a new profile, cannot take. Earlier sessions still know a profile by those that it had. */
export function takenNames(profiles: Profile[], own?: string): string[] {
  return profiles.flatMap(({ name, former_names = [] }) => (name === own ? [] : [name, ...former_names]));
}

/** What is wrong with a name for `own`, or for a new profile. A name that a profile has already is never wrong. */
export function nameError(name: string, profiles: Profile[], own?: string): string | undefined {
  if (name === own) return undefined;
  if (!/^[\w-]{1,64}$/.test(name)) return "Use letters, digits, - and _ only, 64 at most.";
  const holder = profiles.find((profile) => takenNames([profile], own).includes(name))?.name;
  if (holder === undefined) return undefined;
  return holder === name ? "Another provider has this name." : `Earlier sessions know ${holder} by this name.`;
}

export function freeName(stem: string, taken: string[]): string {
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = `${stem}-${number}`;
  return name;
}

/** Where a profile's key comes from, if the config alone tells. Else the keychain has to be asked. */
export function evidentSource({ router, auth, key_in_env, api_key_command }: Profile): KeySource | undefined {
  if (router) return "router";
  if (auth === "none") return "not_needed";
  if (key_in_env) return "environment";
  return api_key_command ? "command" : undefined;
}

export function formOf(profile: Profile, source: KeySource | undefined, presets: Preset[]): ProfileForm {
  let place: KeyPlace = "keychain";
  if (profile.router || profile.auth === "none" || source === "not_needed") place = "none";
  else if (source === "environment") place = "variable";
  else if (profile.api_key_command && source !== "keychain") place = "command";
  else if (profile.api_key_env && source !== "keychain") place = "variable";
  const form: ProfileForm = {
    name: profile.name,
    preset: presetAt(profile.base_url, presets)?.name ?? profile.preset ?? "",
    url: profile.base_url,
    api: profile.api,
    place,
    key: "",
    variable: profile.api_key_env ?? "",
    command: profile.api_key_command ?? "",
    header: "",
  };
  const header = profile.auth === "header" ? (profile.auth_header ?? "") : BEARER;
  return profile.auth === "none" || header === headerOf(form, presets) ? form : { ...form, header };
}

/** Undoes what pasting brings along: spaces, quotes, a `$`, and the route that documentation shows after the base URL. */
export function tidy(form: ProfileForm): ProfileForm {
  const { name, preset, url, api, place, key, variable, command, header } = form;
  const [, chat, other] = ROUTE.exec(url.trim()) ?? [];
  return {
    name: name.trim(),
    preset,
    url: url.trim().replace(ROUTE, ""),
    api: api || chat || other || "",
    place,
    key: unquoted(key).replace(/^Bearer\s+/i, ""),
    variable: unquoted(variable).replace(/^\$\{?(\w+)\}?$/, "$1"),
    command: command.trim(),
    header: header.trim().replace(/:$/, ""),
  };
}

export function validate(form: ProfileForm, keyStored: boolean): FieldErrors {
  const { url, place, key, variable, command, header } = form;
  const errors: FieldErrors = {};
  if (!/^https?:\/\/\S+$/i.test(url) || !parseUrl(url)) {
    errors.url = "Give the whole address, starting with https:// or http://.";
  } else if (url.includes("//RESOURCE.")) errors.url = "Put your resource's name in the place of RESOURCE.";
  if (place === "keychain" && !key && !keyStored) errors.key = "Paste the key, or choose another way to get it.";
  if (place === "keychain" && /[^ -~]/.test(key)) errors.key = "This has a character that no key has. Copy it again.";
  if (place === "variable" && !/^[A-Za-z_]\w*$/.test(variable)) {
    errors.variable = "Give the variable's name, such as MY_API_KEY, and not the key itself.";
  }
  if (place === "command" && !command) errors.command = "Give a command that prints the key.";
  if (place !== "none" && !/^[\w-]*$/.test(header)) errors.header = "Give only the header's name, such as api-key.";
  return errors;
}

/** The preset whose usual address this is. */
export function presetAt(url: string, presets: Preset[]): Preset | undefined {
  const bare = (url: string) => url.replace(/\/$/, "");
  return presets.find(({ base_url, needs_base_url }) => !needs_base_url && bare(base_url) === bare(url));
}

/** The preset that a form stands for. One that has a fixed address no longer holds at another. */
export function presetOf({ url, preset }: Pick<ProfileForm, "url" | "preset">, presets: Preset[]): Preset | undefined {
  const isChosen = ({ name, local, needs_base_url }: Preset) => name === preset && (local || needs_base_url);
  return presetAt(url, presets) ?? presets.find(isChosen);
}

export function apiOf({ api, url }: ProfileForm, presets: Preset[]): string {
  return api || presetAt(url, presets)?.api || "chat";
}

/** The header that carries the key. Left to itself, the daemon chooses the same one. */
export function headerOf(form: ProfileForm, presets: Preset[]): string {
  if (form.header) return form.header.toLowerCase() === BEARER.toLowerCase() ? BEARER : form.header;
  const preset = presetOf(form, presets)?.name;
  if (apiOf(form, presets) === "messages" && [undefined, "anthropic", "azure"].includes(preset)) return "x-api-key";
  return preset === "azure" ? "api-key" : BEARER;
}
