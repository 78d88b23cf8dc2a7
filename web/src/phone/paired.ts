// What this device remembers of its pairings. Its key and all that is large are in IndexedDB.

import { create } from "zustand";
import { persist } from "zustand/middleware";

export interface PairedComputer {
  id: string;
  /** In hexadecimal. */
  publicKey: string;
  name: string;
}

interface Paired {
  /** The id of the account that the computers were paired in. */
  account: string | null;
  /** What the computers call this device. */
  name: string;
  computers: PairedComputer[];
  /** The `time` of the latest letter. */
  lastLetter: number;
  /** Null until the person has chosen. */
  notifications: boolean | null;
}

function detect(): { platform: string; name: string } {
  const { userAgent, maxTouchPoints } = navigator;
  if (userAgent.includes("iPhone")) return { platform: "ios", name: "iPhone" };
  // An iPad says that it is a Mac.
  if (/iPad|Macintosh/.test(userAgent) && maxTouchPoints > 1) return { platform: "ios", name: "iPad" };
  return userAgent.includes("Android")
    ? { platform: "android", name: "Android" }
    : { platform: "web", name: "Browser" };
}

const detected = detect();
export const PLATFORM = detected.platform;

/** On iOS, only the installed app gets notifications, and it shares no storage with Safari. */
export const IN_SAFARI = PLATFORM === "ios" && !matchMedia("(display-mode: standalone)").matches;

export const usePaired = create<Paired>()(
  persist((): Paired => ({ account: null, name: detected.name, computers: [], lastLetter: 0, notifications: null }), {
    name: "paired",
  }),
);
