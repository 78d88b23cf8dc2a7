// The two ceremonies with a passkey.

import { startAuthentication, startRegistration } from "@simplewebauthn/browser";
import { call } from "./api.ts";
import { describeClient } from "./clients.ts";

export async function addPasskey(): Promise<void> {
  const optionsJSON = await call<Options<typeof startRegistration>>("GET /api/auth/passkey/generate-register-options");
  const response = await startRegistration({ optionsJSON }).catch(explain);
  await call("POST /api/auth/passkey/verify-registration", { response, name: describeClient(navigator.userAgent) });
}

export async function signInWithPasskey(): Promise<void> {
  const route = "GET /api/auth/passkey/generate-authenticate-options";
  const optionsJSON = await call<Options<typeof startAuthentication>>(route);
  const response = await startAuthentication({ optionsJSON }).catch(explain);
  await call("POST /api/auth/passkey/verify-authentication", { response });
}

type Options<Start extends typeof startRegistration | typeof startAuthentication> = Parameters<Start>[0]["optionsJSON"];

function explain(error: Error): never {
  if (error.name === "NotAllowedError") throw new Error("No passkey was chosen, or the time ran out. Try again.");
  if (error.name === "InvalidStateError") throw new Error("This device already has a passkey for your account.");
  throw error;
}
