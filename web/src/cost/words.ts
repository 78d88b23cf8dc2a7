// Costs and prices as the window words them. An unknown cost never reads as nothing.

import type { Price, Usage } from "@horon/sdk";
import { formatNumber, formatTokens } from "../text/format.ts";

/** To the cent, or to two digits where cents would say too little: $12.40, $0.042, $0.00031. */
export function formatDollars(usd: number): string {
  const isSmall = usd > 0 && Number(usd.toPrecision(2)) < 0.1;
  const digits = isSmall ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return `$${formatNumber(usd, digits)}`;
}

/** Null if nothing is known of the cost. */
export function describeCost({ cost_usd, known_cost_usd }: Usage): string | null {
  if (cost_usd !== null) return formatDollars(cost_usd);
  return known_cost_usd > 0 ? `at least ${formatDollars(known_cost_usd)}` : null;
}

/** The share of the input that came from the cache. It says 0% and 100% only where that is exact. */
export function describeCached({ input_tokens: input, cached_tokens: cached }: Usage): string {
  if (cached === 0) return "0%";
  if (cached >= input) return "100%";
  const percent = Math.min(Math.round((100 * cached) / input), 99);
  return percent === 0 ? "<1%" : `${percent}%`;
}

/** "$0.042 · 12k in, 85% cached · 340 out", without the parts of which there is nothing to say. */
export function describeUsage(usage: Usage): string {
  const cached = usage.cached_tokens > 0 ? `, ${describeCached(usage)} cached` : "";
  const tokens = `${formatTokens(usage.input_tokens)} in${cached} · ${formatTokens(usage.output_tokens)} out`;
  const cost = describeCost(usage);
  return cost ? `${cost} · ${tokens}` : tokens;
}

/** As a price list has it, with no idle zeros: $3, $2.50, $0.075. */
export function formatRate(usd: number): string {
  const rounded = Number(usd.toPrecision(4));
  const minimumFractionDigits = Number.isInteger(rounded) ? 0 : 2;
  return `$${formatNumber(rounded, { minimumFractionDigits, maximumFractionDigits: 9 })}`;
}

export function describePrice({ input, output }: Price): string {
  return input === 0 && output === 0 ? "free" : `${formatRate(input)} in, ${formatRate(output)} out`;
}

/** An amount above 0 as people type it, else undefined. "1,000" is refused, as countries differ on what it means. */
export function parseDollars(text: string): number | undefined {
  const digits = /^\$?\s*(\d+(,\d\d?)?|\d*\.\d+)$/.exec(text)?.[1];
  const usd = Number(digits?.replace(",", "."));
  return Number.isFinite(usd) && usd > 0 ? usd : undefined;
}
