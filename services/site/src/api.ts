// Calls to the account service and the relay, and what the pages read from them.

import { useQuery } from "@tanstack/react-query";
import type { Account, Deployment } from "../../auth/src/shapes.ts";
import { signInAndReturn } from "./address.ts";
import { WORDS } from "./words.ts";

export class Refused extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Refused ? error.code : undefined;
}

/** `route` is a method and an address, such as "GET /api/account". */
export async function call<Answer = unknown>(route: string, body?: object, bearer?: string): Promise<Answer> {
  const [method, address = ""] = route.split(" ");
  const response = await fetch(address, {
    method,
    body: body && JSON.stringify(body),
    headers: {
      ...(body && { "content-type": "application/json" }),
      ...(bearer && { authorization: `Bearer ${bearer}` }),
    },
  }).catch(() => {
    throw new Error(`${new URL(address, location.href).host} cannot be reached. Check your connection and try again.`);
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok) return answer;
  // Better Auth and the relay name these `code` and `message`, and OAuth `error` and `error_description`.
  const code = answer?.code ?? answer?.error ?? "";
  const message = answer?.message ?? answer?.error_description ?? `The server answered ${response.status}. Try again.`;
  throw new Refused(code, WORDS[code] ?? message);
}

export function useDeployment() {
  return useQuery({ queryKey: ["deployment"], queryFn: () => call<Deployment>("GET /api/deployment") });
}

/** The account, for a page that needs one. Whoever is not signed in is sent to do that first. */
export function useAccount() {
  const queryFn = () =>
    call<Account>("GET /api/account").catch((error) => {
      if (codeOf(error) === "invalid_token") return leave(signInAndReturn());
      throw error;
    });
  return useQuery({ queryKey: ["account"], queryFn });
}

/** It never settles, so that what waits for it stays busy until the page has gone. */
export function leave(address: string): Promise<never> {
  location.replace(address);
  return new Promise(() => {});
}

export async function signOut(then: string): Promise<never> {
  await call("POST /api/auth/sign-out", {});
  return leave(then);
}

/** Goes to an OAuth provider. The page stays in the history, for whoever turns back there. */
export async function visitProvider(
  purpose: "sign-in/social" | "link-social",
  body: { provider: string; callbackURL: string; errorCallbackURL: string },
): Promise<void> {
  const { url } = await call<{ url: string }>(`POST /api/auth/${purpose}`, { ...body, disableRedirect: true });
  location.assign(url);
}
