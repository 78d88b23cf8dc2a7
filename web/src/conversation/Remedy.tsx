// For each way in which a turn or a prompt can fail: what to call it, and the button that mends it.

import type { HoronError } from "@horon/sdk";
import type { ReactNode } from "react";
import { useConfig } from "../state/config.ts";
import { useRights } from "../state/rights.ts";
import { useModelChoice } from "../state/settings.ts";
import { newSession, openSettings, showOverlay } from "../state/view.ts";
import { Button } from "../ui/Button.tsx";

type Fix = [label: string, run: () => void, needs?: "administer"];

const providers = (label: string): Fix => [label, () => openSettings("providers"), "administer"];
const model: Fix = ["Choose a model", () => showOverlay({ type: "model" })];
const logs: Fix = ["Show the log", () => openSettings("logs"), "administer"];

const REMEDIES: Partial<Record<HoronError["code"], [title: string, fix?: Fix]>> = {
  auth: ["The key is missing or was refused", providers("Set the key")],
  keychain: ["The keychain is not available", providers("Open providers")],
  unreachable: ["The endpoint did not answer", providers("Check the address")],
  wrong_path: ["That address is not a chat endpoint", providers("Check the address")],
  config: ["The config cannot be used", providers("Open providers")],
  no_model: ["This session needs a model", model],
  unknown_model: ["The endpoint does not know this model", model],
  no_tool_support: ["This model does not take tools", model],
  rate_limited: ["The endpoint asks for a pause", model],
  quota: ["The account's quota is spent", model],
  cost_limit: ["The limit on cost cannot be kept", providers("Change the limit")],
  provider: ["The endpoint failed", model],
  stuck: ["The model kept repeating itself", model],
  output_schema: ["The answer did not fit the schema that was asked for", model],
  context_overflow: ["The conversation is too long for this model", ["New session", () => newSession()]],
  hook: ["A hook stopped this turn", ["Show the hooks", () => openSettings("hooks"), "administer"]],
  storage: ["The disk refused", logs],
  internal: ["Horon ran into a fault of its own", logs],
};

/** With the router, these are mended at the router, as their messages say. */
const AT_ROUTER: (HoronError["code"] | undefined)[] = ["auth", "unreachable", "wrong_path"];

export function titleFor(code: HoronError["code"] | undefined): string | undefined {
  return code && REMEDIES[code]?.[0];
}

export function Remedy({ code, small }: { code: HoronError["code"] | undefined; small?: boolean }): ReactNode {
  const profile = useModelChoice().data?.profile;
  const isRouter = useConfig().data?.profiles.some(({ name, router }) => router && name === profile);
  const { administer } = useRights();
  const fix = isRouter && AT_ROUTER.includes(code) ? model : code && REMEDIES[code]?.[1];
  return (
    fix &&
    (administer || !fix[2]) && (
      <Button small={small} onClick={fix[1]}>
        {fix[0]}
      </Button>
    )
  );
}
