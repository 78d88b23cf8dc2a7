// A provider's failure, named so that a wrong key, a wrong address and a model without tools are told apart.

import type { HoronError } from "@horon/sdk";
import type { ReactNode } from "react";
import { titleFor } from "../conversation/Remedy.tsx";
import { messageOf } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";

type Code = HoronError["code"];

/** Where a set-up words a failure otherwise than a session does. */
const TITLES: Partial<Record<Code, string>> = {
  unreachable: "Nothing answered at that address",
  no_model: "No model is chosen",
  config: "The config cannot be saved",
};

const NEXT_STEPS: Partial<Record<Code, string>> = {
  auth: "Check the key, and that it belongs to this provider.",
  keychain: "Unlock it and try again, or take the key from a variable or a command.",
  unreachable: "Check the address, the network, and that the server is running.",
  wrong_path: "Check the address; for most servers it ends in /v1.",
  unknown_model: "Choose another model.",
  rate_limited: "Try again in a few minutes.",
  provider: "Try again, or choose another model.",
};

const ELSEWHERE = /`horon-agent |base_url|config\.toml|continue the session/;
const IN_SESSION = /`horon-agent |continue the session/;

export function codeOf(error: unknown): Code | undefined {
  return (error as HoronError | undefined)?.code;
}

/** The label of the button that leads back to the address and the key, if the fault lies there. */
export function connectionRemedy(error: unknown): string | undefined {
  const code = codeOf(error);
  if (code === "auth" || code === "keychain") return "Change the key";
  return code === "unreachable" || code === "wrong_path" ? "Change the address" : undefined;
}

interface DiagnosisProps {
  error: unknown;
  /** The variable that should hold the key, if one should. */
  variable?: string | null;
  onRetry?: () => void;
  children?: ReactNode;
}

export function Diagnosis({ error, variable, ...actions }: DiagnosisProps): ReactNode {
  if (error === undefined) return null;
  const code = codeOf(error);
  const checkVariable =
    code === "auth" && variable && `Check that your shell's profile exports the key as ${variable}.`;
  const message = reword(messageOf(error), checkVariable || (code && NEXT_STEPS[code]));
  return <Failure title={code && (TITLES[code] ?? titleFor(code))} error={message} {...actions} />;
}

/** For the router, whose address and token are found. The daemon's advice on it holds here too. */
export function RouterDiagnosis({ error, variable: _, ...actions }: DiagnosisProps): ReactNode {
  if (error === undefined) return null;
  const code = codeOf(error);
  const title = code === "unreachable" ? "The router did not answer" : code && (TITLES[code] ?? titleFor(code));
  return <Failure title={title} error={reword(messageOf(error), code && NEXT_STEPS[code], IN_SESSION)} {...actions} />;
}

/** For a model that Horon runs itself, which has no address or key to blame. */
export function LocalDiagnosis({ error, children }: Pick<DiagnosisProps, "error" | "children">): ReactNode {
  if (error === undefined) return null;
  const title = codeOf(error) === "no_tool_support" ? titleFor("no_tool_support") : "The model could not be run";
  return (
    <Failure title={title} error={error}>
      {children}
    </Failure>
  );
}

/** Puts `next` in the place of the daemon's advice, if that is for the terminal, the config file or a session. */
function reword(message: string, next: string | undefined, elsewhere = ELSEWHERE): string {
  const [cause, ...rest] = message.split(/(?<=[.!?…]) /);
  const kept = rest.filter((sentence) => !elsewhere.test(sentence));
  return next && kept.length < rest.length ? [cause, ...kept, next].join(" ") : message;
}
