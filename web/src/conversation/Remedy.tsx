// For each way in which a turn or a prompt can fail: what to call it, and the button that mends it.

import type { HoronError } from "@horon/sdk";
import type { ReactNode } from "react";
import { useConfig } from "../state/config.ts";
import { useRights } from "../state/rights.ts";
import { useModelChoice } from "../state/settings.ts";
import { newSession, openSettings, showOverlay } from "../state/view.ts";
import { Button } from "../ui/Button.tsx";

interface Fix {
  label: string;
  run: () => void;
  /** Whether only a caller that may administer the computer can do it. */
  administer?: boolean;
}

const settings = (section: string, label: string): Fix => ({
  label,
  run: () => openSettings(section),
  administer: true,
});
const providers = (label: string): Fix => settings("providers", label);
const model: Fix = { label: "Choose a model", run: () => showOverlay({ type: "model" }) };
const fresh: Fix = { label: "New session", run: () => newSession() };
const logs = settings("logs", "Show the log");

const REMEDIES: Partial<Record<HoronError["code"], { title: string; fix: Fix }>> = {
  auth: { title: "The key is missing or was refused", fix: providers("Set the key") },
  keychain: { title: "The keychain is not available", fix: providers("Open providers") },
  unreachable: { title: "The endpoint did not answer", fix: providers("Check the address") },
  wrong_path: { title: "That address is not a chat endpoint", fix: providers("Check the address") },
  config: { title: "The config cannot be used", fix: providers("Open providers") },
  no_model: { title: "This session needs a model", fix: model },
  unknown_model: { title: "The endpoint does not know this model", fix: model },
  no_tool_support: { title: "This model does not take tools", fix: model },
  rate_limited: { title: "The endpoint asks for a pause", fix: model },
  quota: { title: "The account's quota is spent", fix: model },
  cost_limit: { title: "The limit on cost cannot be kept", fix: providers("Change the limit") },
  provider: { title: "The endpoint failed", fix: model },
  stuck: { title: "The model kept repeating itself", fix: model },
  output_schema: { title: "The answer did not fit the schema that was asked for", fix: model },
  context_overflow: { title: "The conversation is too long for this model", fix: fresh },
  hook: { title: "A hook stopped this turn", fix: settings("hooks", "Show the hooks") },
  storage: { title: "The disk refused", fix: logs },
  internal: { title: "Horon ran into a fault of its own", fix: logs },
};

/** With the router, these are mended at the router, as their messages say. */
const AT_ROUTER: (HoronError["code"] | undefined)[] = ["auth", "unreachable", "wrong_path"];

export function titleFor(code: HoronError["code"] | undefined): string | undefined {
  return code && REMEDIES[code]?.title;
}

export function Remedy({ code, small }: { code: HoronError["code"] | undefined; small?: boolean }): ReactNode {
  const profile = useModelChoice().data?.profile;
  const isRouter = useConfig().data?.profiles.some(({ name, router }) => router && name === profile);
  const { administer } = useRights();
  const fix = isRouter && AT_ROUTER.includes(code) ? model : code && REMEDIES[code]?.fix;
  return (
    fix &&
    (administer || !fix.administer) && (
      <Button small={small} onClick={fix.run}>
        {fix.label}
      </Button>
    )
  );
}
