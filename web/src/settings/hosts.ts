import { isLoopback } from "../text/urls.ts";

/** What a `host` rule covers, in words that serve for one that allows and one that denies. Undefined for other kinds. */
export function explainHostRule(rule: string): string | undefined {
  const match = /^host(?:\((.*)\))?$/.exec(rule);
  if (!match) return undefined;
  const pattern = match[1] ?? "";
  if (/[,\s]/.test(pattern)) return "Commands' connections to these hosts";
  const [, name = pattern, port] = /^(\[.*\]|[^:]*):(?:(\d+)|\*)$/.exec(pattern) ?? [];
  if (name === "@registries") return "Commands' connections to package registries and your mirrors";
  let place = "this host";
  if (name === "" || name === "*") place = "any host";
  else if (name.startsWith("*.")) place = "its subdomains";
  else if (isLoopback(name)) place = "your own computer";
  return `Commands' connections to ${port ? `port ${port} of ` : ""}${place}`;
}
