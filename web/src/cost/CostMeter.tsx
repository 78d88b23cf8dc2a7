// What the open session has cost so far, with the details on demand.

import type { Usage } from "@horon/sdk";
import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import { ConfigHint } from "../composer/ConfigHint.tsx";
import { useLive } from "../conversation/live.ts";
import { useModelChoice } from "../state/settings.ts";
import { showOverlay } from "../state/view.ts";
import { formatNumber, formatTokens } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { Popover, PopoverAction } from "../ui/Popover.tsx";
import { isUsed, type Spending, tokensOf } from "./spending.ts";
import { describeCached, describeCost } from "./words.ts";

export function CostMeter(): ReactNode {
  const spending = useLive((live) => live.spending);
  const { session } = spending;
  if (!isUsed(session)) return null;
  const cost = describeCost(session);
  const tokens = `${formatTokens(tokensOf(session))} tokens`;
  const trigger = (
    <Button
      small
      variant="ghost"
      className="cost-meter"
      title="Cost of this session"
      aria-label={`Cost: ${cost ?? `unknown, ${tokens}`}`}
    >
      {cost ?? tokens}
    </Button>
  );
  return (
    <Popover title="This session" figure={cost ?? "Cost unknown"} trigger={trigger}>
      <Facts {...spending} />
      {session.cost_usd === null && <PriceHint usage={session} />}
      <PopoverAction icon={ChartColumn} onClick={() => showOverlay({ type: "usage" })}>
        Usage of all sessions
      </PopoverAction>
    </Popover>
  );
}

function Facts({ session, turn }: Spending): ReactNode {
  const facts = [
    [turn?.open ? "This turn" : "Last turn", turn && describeCost(turn.usage)],
    ["Input tokens", formatNumber(session.input_tokens)],
    ["Read from the cache", describeCached(session)],
    ["Output tokens", formatNumber(session.output_tokens)],
  ];
  return (
    <dl>
      {facts.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function PriceHint({ usage }: { usage: Usage }): ReactNode {
  const choice = useModelChoice().data;
  const line = `prices = { ${JSON.stringify(choice?.model ?? "MODEL")} = { input = 3, cached = 0.3, output = 15 } }`;
  return (
    <ConfigHint profile={choice?.profile} line={line}>
      {usage.known_cost_usd > 0 ? "Some requests had no known price." : "No price was known for these requests."} For
      later ones, add the model to the profile's <code>prices</code>, in dollars for a million tokens. For example:
    </ConfigHint>
  );
}
