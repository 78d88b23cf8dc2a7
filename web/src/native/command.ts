import { invoke } from "@tauri-apps/api/core";

/** Calls one of the shell's commands, whose failures arrive as bare strings. */
export function command<Result>(name: string, parameters?: Record<string, unknown>): Promise<Result> {
  return invoke<Result>(name, parameters).catch((reason: unknown) => Promise.reject(new Error(String(reason))));
}
