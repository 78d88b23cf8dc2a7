// Usage as tables: the chart's days, and the breakdowns by model and by project.

import type { Usage, UsageRow } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { isUsed, tokensOf } from "../cost/spending.ts";
import { describeCached, describeCost } from "../cost/words.ts";
import { formatNumber, formatTokens } from "../text/format.ts";
import { amountOf, formatDay, type Measure } from "./chart.ts";

const ROWS_AT_FIRST = 5;

/** The days on which something was used, the latest first. */
export function DayTable({ days }: { days: UsageRow[] }): ReactNode {
  const used = days.filter(({ usage }) => isUsed(usage)).toReversed();
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <section className="usage-days" aria-label="Usage by day" tabIndex={0}>
      <table className="usage-table">
        <Head titles={["Day", "Input", "Cached", "Output", "Cost"]} />
        <tbody>
          {used.map(({ name, usage }) => (
            <tr key={name}>
              <th scope="row">{formatDay(name, true)}</th>
              <td>{formatNumber(usage.input_tokens)}</td>
              <td>{describeCached(usage)}</td>
              <td>{formatNumber(usage.output_tokens)}</td>
              <Cost usage={usage} />
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

interface BreakdownProps {
  by: "Model" | "Project";
  rows: UsageRow[];
  measure: Measure;
  nameOf: (name: string) => [name: string, detail: string];
}

export function Breakdown({ by, rows, measure, nameOf }: BreakdownProps): ReactNode {
  const [all, setAll] = useState(false);
  const sorted = rows.toSorted((a, b) => amountOf(b.usage, measure) - amountOf(a.usage, measure));
  const total = rows.reduce((sum, { usage }) => sum + amountOf(usage, measure), 0);
  return (
    <div className="usage-breakdown">
      <table className="usage-table" aria-label={`Usage by ${by.toLowerCase()}`}>
        <Head titles={[by, "Tokens", "Cached", "Cost"]} />
        <tbody>
          {(all ? sorted : sorted.slice(0, ROWS_AT_FIRST)).map(({ name, usage }) => {
            const [short, detail] = nameOf(name);
            return (
              <tr key={name}>
                <th scope="row" title={name}>
                  <div className="truncate">
                    {short} <small>{detail}</small>
                  </div>
                  <div className="usage-share" aria-hidden>
                    <span style={{ width: `${(100 * amountOf(usage, measure)) / (total || 1)}%` }} />
                  </div>
                </th>
                <td>{formatTokens(tokensOf(usage))}</td>
                <td>{describeCached(usage)}</td>
                <Cost usage={usage} />
              </tr>
            );
          })}
        </tbody>
      </table>
      {rows.length > ROWS_AT_FIRST && (
        <button type="button" aria-expanded={all} onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${rows.length}`}
        </button>
      )}
    </div>
  );
}

function Head({ titles }: { titles: string[] }): ReactNode {
  return (
    <thead>
      <tr>
        {titles.map((title) => (
          <th key={title} scope="col">
            {title}
          </th>
        ))}
      </tr>
    </thead>
  );
}

function Cost({ usage }: { usage: Usage }): ReactNode {
  const cost = describeCost(usage);
  return <td data-cost={cost !== null}>{cost ?? "no price"}</td>;
}
