// What all sessions have used in a period: the total, each day, and each model and project.

import type { UsageReport } from "@horon/sdk";
import { keepPreviousData } from "@tanstack/react-query";
import { ChartColumn, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeCached, formatDollars } from "../cost/words.ts";
import { useSeveralComputers } from "../state/computers.ts";
import { type Query, useCall, useComputerInWords, useHome } from "../state/connection.ts";
import { formatTokens } from "../text/format.ts";
import { baseName, withTilde } from "../text/paths.ts";
import { IconButton } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Segments } from "../ui/Segments.tsx";
import { Empty } from "../ui/states.tsx";
import { type Measure, modelAndEndpoint } from "./chart.ts";
import { DayChart } from "./DayChart.tsx";
import { Breakdown, DayTable } from "./Tables.tsx";
import "./usage.css";

const PERIODS = [
  { value: "7", label: "7 days" },
  { value: "30", label: "30 days" },
  { value: "90", label: "90 days" },
  { value: "365", label: "Year" },
];
const MEASURES = [
  { value: "cost", label: "Cost" },
  { value: "tokens", label: "Tokens" },
] as const;
const FORMS = [
  { value: "chart", label: "Chart" },
  { value: "table", label: "Table" },
] as const;

/** No event tells of midnight, or of each step of a session that is not open. */
const CURRENT = { placeholderData: keepPreviousData, refetchInterval: 10_000 };

export default function Usage({ onClose }: { onClose: () => void }): ReactNode {
  const [period, setPeriod] = useState("30");
  const { data, error, reload } = useReport(Number(period));
  const computer = useComputerInWords();
  const title = useSeveralComputers() ? `Usage on ${computer}` : "Usage";
  const isEmpty = data?.models.length === 0;
  return (
    <Dialog title={title} size="large" bare onClose={onClose}>
      <div className="usage-head">
        <p className="truncate" aria-hidden>
          {title}
        </p>
        <Segments small label="Period" options={PERIODS} value={period} onChange={setPeriod} />
        <IconButton icon={X} label="Close" keys="escape" onClick={onClose} />
      </div>
      {!data && <Awaited what="The usage" error={error} reload={reload} />}
      {isEmpty && (
        <Empty icon={ChartColumn} title={`Nothing was used in the last ${data.days.length} days`}>
          What your sessions cost will show here by day, model and project.
        </Empty>
      )}
      {data && !isEmpty && <Report {...data} />}
    </Dialog>
  );
}

function useReport(days: number): Query<"usage.get"> {
  const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zoned = useCall("usage.get", { days, time_zone }, CURRENT);
  // The daemon may not know the web view's name for the zone, and then counts the days in its own.
  const isUnknown = zoned.error?.code === "invalid_params";
  const plain = useCall("usage.get", isUnknown ? { days } : null, CURRENT);
  return isUnknown ? plain : zoned;
}

function Report({ total, days, models, projects }: UsageReport): ReactNode {
  const home = useHome();
  const [chosen, setChosen] = useState<Measure>("cost");
  const [form, setForm] = useState<"chart" | "table">("chart");
  const hasCost = total.known_cost_usd > 0;
  const measure = hasCost ? chosen : "tokens";
  const nameOfProject = (path: string): [string, string] => {
    const parent = path.replace(/[/\\][^/\\]*$/, "");
    return [baseName(path), parent && `in ${withTilde(parent, home)}`];
  };
  return (
    <div className="usage">
      <Totals total={total} />
      <div className="usage-by-day">
        <div className="usage-bar">
          <h3>{form === "table" ? "Usage" : measure === "cost" ? "Cost" : "Tokens"} by day</h3>
          {hasCost && form === "chart" && (
            <Segments small label="Measure" options={MEASURES} value={measure} onChange={setChosen} />
          )}
          <Segments small label="Form" options={FORMS} value={form} onChange={setForm} />
        </div>
        {form === "chart" ? <DayChart key={days.length} days={days} measure={measure} /> : <DayTable days={days} />}
      </div>
      <div className="usage-breakdowns">
        <Breakdown by="Model" rows={models} measure={measure} nameOf={modelAndEndpoint} />
        <Breakdown by="Project" rows={projects} measure={measure} nameOf={nameOfProject} />
      </div>
      <p className="usage-note">
        {total.cost_usd === null && (
          <>
            {hasCost ? "Some requests had" : "These requests had"} no known price. For later ones, add the model to{" "}
            <code>prices</code> in its profile.{" "}
          </>
        )}
        Deleted sessions do not count. Your bill may differ.
      </p>
    </div>
  );
}

function Totals({ total }: Pick<UsageReport, "total">): ReactNode {
  const isKnown = total.cost_usd !== null || total.known_cost_usd > 0;
  const figures = [
    ["Input tokens", formatTokens(total.input_tokens)],
    ["Output tokens", formatTokens(total.output_tokens)],
    ["Input read from the cache", describeCached(total)],
  ];
  return (
    <dl className="usage-totals">
      <div>
        <dt>Cost</dt>
        <dd data-cost={isKnown}>
          {isKnown && total.cost_usd === null && <small>at least </small>}
          {isKnown ? formatDollars(total.known_cost_usd) : "Unknown"}
        </dd>
      </div>
      {figures.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
