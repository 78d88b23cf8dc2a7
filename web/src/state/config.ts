// The daemon's config, kept current.

import type { Config } from "@horon/sdk";
import { create } from "zustand";
import { client } from "./client.ts";

/** `config` is undefined until the daemon has answered; `error` says why it could not. */
export const useConfig = create<{ config?: Config; error?: unknown }>(() => ({}));

export function refreshConfig(): Promise<void> {
  return client.call("config.get", {}).then(
    (config) => useConfig.setState({ config, error: undefined }),
    (error: unknown) => useConfig.setState({ error }),
  );
}
