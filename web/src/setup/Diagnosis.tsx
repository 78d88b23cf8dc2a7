// A provider's failure, named so that a wrong key, a wrong address and a model without tools are told apart.

import type { HoronError } from "@horon/sdk";
import type { ReactNode } from "react";
import { Failure } from "../ui/states.tsx";

type Code = HoronError["code"];

const TITLES: Partial<Record<Code, string>> = {
  auth: "The key is missing or was refused",
  keychain: "The keychain is not available",
  unreachable: "Nothing answered at that address",
  wrong_path: "That address is not a chat endpoint",
  unknown_model: "The endpoint does not know this model",
  no_tool_support: "This model does not take tools",
  no_model: "No model is chosen",
  rate_limited: "The endpoint asks for a pause",
  quota: "The account's quota is spent",
  provider: "The endpoint failed",
  config: "The config cannot be saved",
};

export function codeOf(error: unknown): Code | undefined {
  return (error as HoronError | undefined)?.code;
}

/** The label of the button that leads back to the address and the key, if the fault lies there. */
export function connectionRemedy(error: unknown): string | undefined {
  const code = codeOf(error);
  if (code === "auth" || code === "keychain") return "Change the key";
  return code === "unreachable" || code === "wrong_path" ? "Change the address" : undefined;
}

export function Diagnosis(props: { error: unknown; onRetry?: () => void; children?: ReactNode }): ReactNode {
  const code = codeOf(props.error);
  return props.error !== undefined && <Failure title={code && TITLES[code]} {...props} />;
}
