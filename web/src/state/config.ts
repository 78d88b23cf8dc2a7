// The daemon's config. So much is drawn from it that it is always kept, and read again only when it has changed.

import type { Config, ConfigEdit } from "@horon/sdk";
import { type Connection, type Query, useCall } from "./connection.ts";

const KEY = ["config.get", {}];

export function useConfig(options?: { refetchOnMount: "always" }): Query<"config.get"> {
  return useCall("config.get", {}, { staleTime: Infinity, gcTime: Infinity, ...options });
}

export async function readConfig({ call, queries }: Connection): Promise<Config> {
  const data = await call("config.get", {});
  queries.setQueryData(KEY, { data });
  return data;
}

export async function editConfig({ call, queries }: Connection, ...edits: ConfigEdit[]): Promise<void> {
  queries.setQueryData(KEY, { data: await call("config.edit", { edits }) });
}
