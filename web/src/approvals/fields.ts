// Between an MCP server's form and what the person enters: what a field starts with, and the value that it gives.
// Whether a value fits is for the daemon to say.

import type { FormChoice, FormField } from "@horon/sdk";

/** Text as it was typed, or the values that are chosen. */
export type Entry = string | string[];

const YES_OR_NO: FormChoice[] = [
  { value: "true", label: "Yes" },
  { value: "false", label: "No" },
];
const FORMATS = new Map([
  ["email", "an e-mail address"],
  ["uri", "an address, such as https://example.com"],
  ["date", "a date, such as 2030-12-31"],
  ["date-time", "a time, such as 2030-12-31T09:00:00Z"],
]);
const SECRET = /pass|secret|token|key|credential|pin\b|otp|cv[cv]/i;
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

export function titleOf({ title, name }: FormField): string {
  return title || name;
}

/** Servers are not meant to ask for secrets in a form, but some do. */
export function mayBeSecret({ name, title }: FormField): boolean {
  return SECRET.test(`${name} ${title ?? ""}`);
}

/** Undefined for a field that is typed into. */
export function choicesOf({ kind, choices }: FormField): FormChoice[] | undefined {
  if (kind === "boolean") return YES_OR_NO;
  return kind === "choice" || kind === "choices" ? choices : undefined;
}

function isNumeric({ kind }: FormField): boolean {
  return kind === "number" || kind === "integer";
}

export function defaultEntry(field: FormField): Entry {
  const values = [field.default ?? []].flat().map(String);
  return choicesOf(field) ? values : (values[0] ?? "");
}

/** Null leaves the field empty, also if it has a default. */
export function answerFor(field: FormField, entry: Entry): unknown {
  const isEmpty = typeof entry === "string" ? entry.trim() === "" : entry.length === 0;
  if (isEmpty) return null;
  if (typeof entry !== "string") {
    if (field.kind === "choices") return entry;
    return field.kind === "boolean" ? entry[0] === "true" : entry[0];
  }
  if (!isNumeric(field)) return field.format ? entry.trim() : entry;
  // What is no number, or would be rounded on its way, goes as text, which the daemon refuses by name.
  const number = DECIMAL.test(entry.trim()) ? Number(entry) : Number.NaN;
  const isExact = field.kind === "integer" ? Math.abs(number) <= Number.MAX_SAFE_INTEGER : Number.isFinite(number);
  return isExact ? number : entry;
}

export function isMissing(field: FormField, entry: Entry): boolean {
  return field.required && answerFor(field, entry) === null;
}

/** Such as "required · a whole number · 1 to 100". */
export function describeField(field: FormField): string {
  const { kind, required, format, minimum, maximum } = field;
  const sort = kind === "integer" ? "a whole number" : kind === "number" ? "a number" : FORMATS.get(format ?? "");
  const range = describeRange(minimum, maximum);
  const limits =
    kind === "choices" ? `choose ${range ?? "any"}` : range && (isNumeric(field) ? range : `${range} characters`);
  return [required && "required", sort, limits].filter(Boolean).join(" · ");
}

function describeRange(minimum: number | null, maximum: number | null): string | undefined {
  if (minimum === null) return maximum === null ? undefined : `at most ${maximum}`;
  if (maximum === null) return `at least ${minimum}`;
  return minimum === maximum ? `${minimum}` : `${minimum} to ${maximum}`;
}
