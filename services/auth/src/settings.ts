// The worker's variables and secrets, checked. Nothing has a default that could stand in for a missing secret.

import { Refusal } from "./refusal.ts";

type Name =
  | "PUBLIC_URL"
  | "AUTH_SECRET"
  | "RELAY_URL"
  | "DOWNLOAD_URL"
  | `MAIL_${"URL" | "TOKEN" | "FROM"}`
  | `OIDC_${"ISSUER" | "NAME"}`
  | `${"GITHUB" | "GOOGLE" | "OIDC"}_CLIENT_${"ID" | "SECRET"}`;

export type Env = { DB: D1Database; ASSETS: Fetcher } & Partial<Record<Name, string>>;

interface Client {
  clientId: string;
  clientSecret: string;
}

export interface Settings {
  /** The deployment's origin, which is also the issuer. */
  url: string;
  secret: string;
  mail: { url: string; token: string; from: string };
  /** Without a slash at its end. */
  relay?: string;
  download?: string;
  github?: Client;
  google?: Client;
  oidc?: Client & { issuer: string; name: string };
}

const SHORTEST_SECRET = 32;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** Refuses with all that is wrong at once, by name and never by value. */
export function readSettings(env: Env): Settings {
  const problems: string[] = [];
  const text = (name: Name): string => {
    if (!env[name]) problems.push(`${name} is not set`);
    return env[name] ?? "";
  };
  const address = (name: Name): string => {
    const value = text(name);
    const url = URL.canParse(value) ? new URL(value) : undefined;
    const safe = url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.includes(url.hostname));
    if (value && !safe) problems.push(`${name} must be an https URL`);
    return url?.href ?? "";
  };
  const base = (name: Name) => address(name).replace(/\/$/, "");
  const client = (provider: "GITHUB" | "GOOGLE" | "OIDC"): Client | undefined => {
    if (!Object.entries(env).some(([name, value]) => name.startsWith(`${provider}_`) && value)) return undefined;
    return { clientId: text(`${provider}_CLIENT_ID`), clientSecret: text(`${provider}_CLIENT_SECRET`) };
  };

  const oidc = client("OIDC");
  const settings: Settings = {
    url: base("PUBLIC_URL"),
    secret: text("AUTH_SECRET"),
    mail: { url: address("MAIL_URL"), token: text("MAIL_TOKEN"), from: text("MAIL_FROM") },
    relay: env.RELAY_URL ? base("RELAY_URL") : undefined,
    download: env.DOWNLOAD_URL ? address("DOWNLOAD_URL") : undefined,
    github: client("GITHUB"),
    google: client("GOOGLE"),
    oidc: oidc && { ...oidc, issuer: base("OIDC_ISSUER"), name: env.OIDC_NAME || "SSO" },
  };
  if (settings.url && new URL(settings.url).origin !== settings.url) problems.push("PUBLIC_URL must have no path");
  if (settings.secret && settings.secret.length < SHORTEST_SECRET) {
    problems.push(`AUTH_SECRET must have at least ${SHORTEST_SECRET} characters`);
  }
  if (problems.length > 0) throw notSetUp(problems.join("; "));
  return settings;
}

export function notSetUp(cause: string): Refusal {
  return new Refusal(503, "not_set_up", `This service is not set up: ${cause}. See Horon's docs/hosting.md.`);
}
