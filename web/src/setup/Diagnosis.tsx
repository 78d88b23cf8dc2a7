// A provider's failure, named so that a wrong key, a wrong address and a model without tools are told apart.

import type { HoronError } from "@horon/sdk";
import type { ReactNode } from "react";
import { titleFor } from "../conversation/Remedy.tsx";
import { codeOf, messageOf } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";

type Code = HoronError["code"];

/** Where a set-up words a failure otherwise than a session does. */
const TITLES: Partial<Record<Code, string>> = {
  unreachable: "Nothing answered at that address",
  no_model: "No model is chosen",
  config: "The config cannot be saved",
};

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
  let message = messageOf(error);
  if (code === "auth" && variable && !message.includes(variable)) message += ` Horon takes it from ${variable}.`;
  return <Failure title={code && (TITLES[code] ?? titleFor(code))} error={message} {...actions} />;
}

/** For the router, whose address and token are found. */
export function RouterDiagnosis({ error, variable: _, ...actions }: DiagnosisProps): ReactNode {
  if (error === undefined) return null;
  const code = codeOf(error);
  const title = code === "unreachable" ? "The router did not answer" : code && (TITLES[code] ?? titleFor(code));
  return <Failure title={title} error={error} {...actions} />;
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
