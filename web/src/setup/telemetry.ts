// The telemetry switch's state, and the words for it.

import type { Telemetry } from "@horon/sdk";
import { useCall, useConnection } from "../state/connection.ts";
import { hostOf } from "../text/urls.ts";
import { reportFailure } from "../ui/notices.ts";

const OPT_OUT_FILE = "no_telemetry";

export function useTelemetry() {
  const { call } = useConnection();
  const query = useCall("telemetry.get", {});
  const { data } = query;
  const control = {
    checked: data?.disabled_by.length === 0,
    disabled: !data || variablesIn(data).length > 0,
    onChange: (enabled: boolean) => call("telemetry.set", { enabled }).catch(reportFailure),
  };
  return { ...query, control, destination: data && destinationOf(data) };
}

function variablesIn({ disabled_by }: Telemetry): string[] {
  return disabled_by.filter((name) => name !== OPT_OUT_FILE);
}

function destinationOf(telemetry: Telemetry): string {
  const variables = variablesIn(telemetry);
  if (variables.length > 0) return `Turned off by ${variables.join(" and ")} in your environment.`;
  if (telemetry.disabled_by.length > 0) return "Nothing is counted or sent.";
  return telemetry.endpoint ? `They go to ${hostOf(telemetry.endpoint)}.` : "No endpoint is set, so none are sent.";
}
