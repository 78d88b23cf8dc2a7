// The computers whose sessions the page shows. An entry point adds them, through `app/computers.ts`.

import type { ConnectionState } from "@horon/sdk";
import { create } from "zustand";
import type { Connection } from "./connection.ts";

export interface Computer {
  /** It must stay the same from one start to the next, as what the page stores is kept under it. */
  id: string;
  /** Another computer's name may be its own words: show it as text. */
  name: string;
  /** `local` is the one that the window runs on. A `paired` one is reached through the relay, with a device's rights. */
  kind: "local" | "ssh" | "paired";
  connection: Connection;
}

/** The id of the computer that the window runs on. */
export const LOCAL = "local";

const SSH = "ssh:";

export const idOfHost = (host: string): string => SSH + host;

/** The host of a computer that is reached by SSH, and null for any other. */
export const hostOfId = (id: string): string | null => (id.startsWith(SSH) ? id.slice(SSH.length) : null);

/** In the sidebar's order. */
export const useComputers = create<Computer[]>(() => []);

export function findComputer(id: string): Computer | undefined {
  return useComputers.getState().find((computer) => computer.id === id);
}

/** With only one computer, nothing needs to say which is meant. */
export function useSeveralComputers(): boolean {
  return useComputers((computers) => computers.length > 1);
}

export type Presence = "Connected" | "Connecting" | "Reconnecting" | "Asleep" | "Offline" | "Unpaired" | "Stopped";

export function presenceOf({ connection }: Computer, { status, error }: ConnectionState): Presence {
  if (status === "connected") return "Connected";
  if (status === "stopped") return "Stopped";
  if (error) return connection.explain?.(error)?.presence ?? "Reconnecting";
  return status === "connecting" ? "Connecting" : "Reconnecting";
}
